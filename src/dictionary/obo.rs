//! Ontologies in the OBO format.

use foldhash::{HashMap, HashSet};

use super::entry::{Entry, Sink};
use super::settings::Scope;
use super::taxonomy::CommonNames;
use super::{DictionarySource, table};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::progress;

const TAXONOMY: &str = "ncbitaxon";
/// These ontologies mark most of their usual names as related.
const WITH_RELATED: [&str; 2] = ["chebi", TAXONOMY];
/// Their types of synonym that are no names.
const NO_NAMES: [&str; 8] =
    ["FORMULA", "SMILES", "InChI", "InChIKey", "authority", "in_part", "includes", "type_material"];

#[derive(Default)]
struct Term {
    id: String,
    name: Option<String>,
    synonyms: Vec<String>,
    parents: Vec<String>,
    xrefs: Vec<String>,
    is_obsolete: bool,
}

pub(super) fn is_obo(head: &str) -> bool {
    head.lines().any(|line| line.starts_with("format-version:") || line.trim() == "[Term]")
}

pub(super) fn read(source: &DictionarySource, sink: &mut Sink) -> Result<()> {
    let ((ontology, mut terms), origin) = (terms(source)?, table::stem(&source.path));
    if ontology == TAXONOMY {
        leave_common_names_to_species(&mut terms);
    }
    let mut children: HashMap<&str, Vec<&str>> = HashMap::default();
    for term in &terms {
        term.parents.iter().for_each(|parent| children.entry(parent).or_default().push(&term.id));
        term.parents.iter().for_each(|parent| sink.parent(&term.id, parent));
    }
    if let Some(root) = source.roots.iter().find(|&root| terms.iter().all(|term| term.id != *root)) {
        return Err(Error::file(&source.path, format_args!("it has no term {root}, which `roots` names")));
    }
    let (mut kept, mut waiting) = (HashSet::default(), source.roots.iter().map(String::as_str).collect::<Vec<_>>());
    while let Some(id) = waiting.pop() {
        if kept.insert(id) {
            waiting.extend(children.get(id).into_iter().flatten());
        }
    }
    let is_own =
        |term: &Term| term.id.split_once(':').is_some_and(|(prefix, _)| prefix.eq_ignore_ascii_case(&ontology));
    let keeps_all = source.imported_terms || !source.roots.is_empty() || !terms.iter().any(is_own);
    let wanted = terms.iter().filter(|term| !term.is_obsolete && (source.roots.is_empty() || kept.contains(&*term.id)));
    if let imported @ 1.. = wanted.clone().filter(|term| !keeps_all && !is_own(term)).count() {
        let path = source.path.display();
        progress::note(format_args!(
            "{path}: {imported} terms of other ontologies are left out; `imported_terms: true` keeps them"
        ));
    }
    for term in wanted.filter(|term| keeps_all || is_own(term)) {
        term.xrefs.iter().for_each(|xref| sink.xref(&term.id, xref));
        for name in term.name.iter().chain(&term.synonyms).filter(|name| !name.is_empty()) {
            sink.name(Entry {
                taxon: None,
                id: term.id.clone(),
                name: name.clone(),
                preferred: false,
                source: origin.clone(),
            });
        }
    }
    Ok(())
}

fn leave_common_names_to_species(terms: &mut [Term]) {
    let (is_species, mut of_species) =
        (|term: &Term| term.name.iter().any(|name| name.contains(' ')), CommonNames::default());
    terms.iter().filter(|term| is_species(term)).flat_map(|term| &term.synonyms).for_each(|name| of_species.add(name));
    terms
        .iter_mut()
        .filter(|term| !is_species(term))
        .for_each(|term| term.synonyms.retain(|name| !of_species.has(name)));
}

/// Whether a synonym of this scope and type is one of the ontology's usual names.
fn is_usual(ontology: &str, scope: Scope, kind: &str) -> bool {
    scope == Scope::Exact
        || WITH_RELATED.contains(&ontology)
            && (scope == Scope::Related || kind == "acronym")
            && !NO_NAMES.contains(&kind)
}

/// The ontology's own short name, in lower case, and its terms.
fn terms(source: &DictionarySource) -> Result<(String, Vec<Term>)> {
    let mut ontology = String::new();
    let (mut input, mut bytes, mut terms, mut is_in_term) = (Input::open(&source.path)?, Vec::new(), Vec::new(), false);
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        let line = line.trim();
        if line.starts_with('[') {
            is_in_term = line == "[Term]";
            terms.extend(is_in_term.then(Term::default));
        }
        if let Some(name) = line.strip_prefix("ontology:").filter(|_| terms.is_empty()) {
            // It may be written `hp.obo` or `uberon/basic`.
            ontology = name.trim().split(['.', '/']).next().unwrap_or_default().to_lowercase();
        }
        let (Some(term), Some((tag, value))) = (terms.last_mut().filter(|_| is_in_term), line.split_once(':')) else {
            continue;
        };
        let first_word = || value.split_whitespace().next().unwrap_or_default().to_owned();
        match tag {
            "id" => term.id = first_word(),
            _ if term.id.is_empty() => return Err(input.error("a term must start with its id")),
            "name" => {
                term.name = Some(
                    unescape(value, |rest| rest.starts_with(" !") || rest.starts_with(" {") && rest.contains("=\"")).0,
                )
            }
            "is_a" => term.parents.push(first_word()),
            "xref" | "xref_analog" => term.xrefs.push(first_word().replace('\\', "")),
            "is_obsolete" => term.is_obsolete = first_word() == "true",
            _ if tag.ends_with("synonym") => {
                let quoted = value.trim().strip_prefix('"').map(|value| unescape(value, |rest| rest.starts_with('"')));
                let Some((name, Some(rest))) = quoted else {
                    return Err(input.error("a synonym must be in quotation marks"));
                };
                // Old files have tags such as `exact_synonym`.
                let scope = tag.strip_suffix("_synonym").or(rest[1..].split_whitespace().next()).unwrap_or_default();
                let scope = serde_json::from_value(scope.to_lowercase().into()).unwrap_or(Scope::Related);
                let kind = rest[1..].split_whitespace().nth(1).unwrap_or_default();
                let is_kept = source
                    .synonym_scopes
                    .as_ref()
                    .map_or_else(|| is_usual(&ontology, scope, kind), |all| all.contains(&scope));
                term.synonyms.extend(is_kept.then_some(name));
            }
            _ => {}
        }
    }
    Ok((ontology, terms))
}

/// Undoes backslash escapes until `ends` accepts the remaining text, which is not tried inside an escape. Returns the
/// unescaped part, and the remainder if `ends` ever accepted it.
fn unescape(value: &str, ends: impl Fn(&str) -> bool) -> (String, Option<&str>) {
    let (mut text, mut chars) = (String::new(), value.chars());
    while !ends(chars.as_str()) {
        match chars.next() {
            Some('\\') => text.extend(chars.next().map(|c| if matches!(c, 'n' | 't' | 'W') { ' ' } else { c })),
            Some(c) => text.push(c),
            None => return (text.trim().to_owned(), None),
        }
    }
    (text.trim().to_owned(), Some(chars.as_str()))
}
