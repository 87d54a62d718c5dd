//! Ontologies in the OBO format.

use foldhash::{HashMap, HashSet};

use super::entry::{Entry, Sink};
use super::settings::Scope;
use super::{DictionarySource, table};
use crate::error::{Error, Result};
use crate::formats::Input;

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
    let (terms, origin) = (terms(source)?, table::stem(&source.path));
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
    for term in terms.iter().filter(|term| !term.is_obsolete && (source.roots.is_empty() || kept.contains(&*term.id))) {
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

fn terms(source: &DictionarySource) -> Result<Vec<Term>> {
    let scopes = source.synonym_scopes.as_deref().unwrap_or(&[Scope::Exact]);
    let (mut input, mut bytes, mut terms, mut is_in_term) = (Input::open(&source.path)?, Vec::new(), Vec::new(), false);
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        let line = line.trim();
        if line.starts_with('[') {
            is_in_term = line == "[Term]";
            terms.extend(is_in_term.then(Term::default));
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
                term.synonyms.extend(scopes.contains(&scope).then_some(name));
            }
            _ => {}
        }
    }
    Ok(terms)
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
