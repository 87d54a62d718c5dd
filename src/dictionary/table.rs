//! Tables of names: the user's own, and those of CTD, HGNC and NCBI Gene, which are known by their headers.

use std::path::Path;

use super::entry::{Entry, Sink, is_within};
use super::table_relations::{EMPTY_CELLS, RelationColumns};
use super::{DictionarySource, bare_id};
use crate::error::{Error, Result};
use crate::formats::tabular::{Table, Use, column, is_titled};
use crate::progress;

/// The column titles of one kind of table. For `id` and `name`, the first title that the header has is used.
struct Layout {
    id: &'static [&'static str],
    name: &'static [&'static str],
    /// The columns that hold lists of synonyms. All that the header has are used.
    synonyms: &'static [&'static str],
    /// What to put before each id, for tables that publish bare ids.
    prefix: &'static str,
    separator: &'static str,
}

const PLAIN: Layout = Layout {
    id: &["id", "concept_id", "cui", "curie", "identifier", "code"],
    name: &["name", "term", "preferred_name", "concept_name", "label"],
    synonyms: &["synonyms", "synonym", "aliases", "alias"],
    prefix: "",
    separator: "|",
};
const PUBLISHED: [Layout; 6] = [
    Layout {
        id: &["DiseaseID"],
        name: &["DiseaseName"],
        synonyms: &["Synonyms", "MESHSynonyms", "CTDCuratedSynonyms"],
        ..PLAIN
    },
    Layout {
        id: &["ChemicalID"],
        name: &["ChemicalName"],
        synonyms: &["Synonyms", "MESHSynonyms", "CTDCuratedSynonyms"],
        ..PLAIN
    },
    Layout {
        id: &["GeneID"],
        name: &["GeneSymbol"],
        synonyms: &["GeneName", "Synonyms"],
        prefix: "NCBIGene:",
        ..PLAIN
    },
    Layout {
        id: &["hgnc_id"],
        name: &["symbol"],
        synonyms: &["name", "alias_symbol", "alias_name", "prev_symbol", "prev_name"],
        ..PLAIN
    },
    // HGNC's custom downloads put commas between symbols.
    Layout {
        id: &["HGNC ID"],
        name: &["Approved symbol"],
        synonyms: &["Alias symbols", "Previous symbols"],
        separator: ", ",
        ..PLAIN
    },
    Layout {
        id: &["GeneID"],
        name: &["Symbol"],
        synonyms: &["Synonyms", "description", "Other_designations"],
        prefix: "NCBIGene:",
        ..PLAIN
    },
];

/// The columns of HGNC's custom downloads that hold lists of names, each in quotation marks.
const HGNC_NAMES: [&str; 3] = ["Alias names", "Previous name", "Previous names"];

struct Positions {
    id: usize,
    name: usize,
    layout: &'static Layout,
}

fn positions(header: &[String], source: &DictionarySource) -> Option<Positions> {
    let find = |given: &Option<String>, usual: &[&str]| {
        given.as_ref().map_or_else(|| column(header, usual), |title| column(header, &[title]))
    };
    let columns = source.columns.clone().unwrap_or_default();
    let layouts = PUBLISHED.iter().filter(|_| source.columns.is_none()).chain([&PLAIN]);
    layouts.into_iter().find_map(|layout| {
        let name = find(&columns.name, layout.name)?;
        let is_alone = header.iter().filter(|title| !title.is_empty()).count() == 1 && columns.id.is_none();
        Some(Positions { id: find(&columns.id, layout.id).or(is_alone.then_some(name))?, name, layout })
    })
}

/// For a header that lacks the usual titles: a column such as `Drug name` or `MeSH ID` is taken if it is the only one of
/// its kind. Without a column of ids, each row is a concept.
fn guessed_positions(header: &[String], source: &DictionarySource) -> Option<Positions> {
    let columns = source.columns.clone().unwrap_or_default();
    let ending_in = |endings: &[&str]| -> Vec<usize> {
        let last_word = |title: &str| title.rsplit([' ', '_', '-', '.']).next().unwrap_or_default().to_lowercase();
        (0..header.len()).filter(|&at| endings.contains(&&*last_word(&header[at]))).collect()
    };
    let only = |found: &[usize]| if let [at] = *found { Some(at) } else { None };
    let name = match &columns.name {
        Some(title) => column(header, &[title])?,
        None => column(header, PLAIN.name).or_else(|| only(&ending_in(&["name", "term"])))?,
    };
    let ids = ending_in(PLAIN.id);
    let id = match &columns.id {
        Some(title) => column(header, &[title])?,
        None if ids.is_empty() => name,
        None => column(header, PLAIN.id).or(only(&ids))?,
    };
    Some(Positions { id, name, layout: &PLAIN })
}

/// Passes each name in the table to `sink`, and returns `None`. If no header is found, it reads no names and returns
/// the first row, so that the caller can try the file as a plain list, and then with `guesses`.
pub(super) fn read(source: &DictionarySource, guesses: bool, sink: &mut Sink) -> Result<Option<Vec<String>>> {
    let positions = if guesses { guessed_positions } else { positions };
    let mut table = match Table::open(&source.path, source.sheet.as_deref(), |header| {
        positions(header, source).map_or(0, |_| header.iter().filter(|title| !title.is_empty()).count())
    })? {
        Ok(table) => table,
        Err(first_row) => return Ok(Some(first_row)),
    };
    let Positions { id, name, layout } = positions(&table.header, source).expect("the header was accepted");
    let (header, columns) = (table.header.clone(), source.columns.clone().unwrap_or_default());
    if guesses {
        let ids = if id == name { "no column has ids".into() } else { format!("the ids from `{}`", header[id]) };
        progress::note(format_args!("{}: the names come from `{}`, and {ids}", source.path.display(), header[name]));
    }
    let needed = |title: &str| {
        column(&header, &[title]).ok_or_else(|| table.error(format_args!("the header has no column `{title}`")))
    };
    let synonyms: Vec<_> = match &columns.synonyms[..] {
        [] => {
            let is_synonyms = |cell: &str| {
                layout.synonyms.iter().any(|title| is_titled(cell.trim_end_matches(char::is_numeric), title))
            };
            (0..header.len()).filter(|&at| at != name && is_synonyms(&header[at])).collect()
        }
        given => given.iter().map(|title| needed(title)).collect::<Result<_>>()?,
    };
    let trees = source.filters_by_tree().then(|| needed("TreeNumbers")).transpose()?;
    let taxa = match column(&header, &["tax_id", "taxon"]) {
        None if !source.taxa.is_empty() => Some(needed("tax_id")?),
        found => found,
    };
    let [status, whole_name, kind] = ["status", "Approved name", "entity_type"].map(|title| column(&header, &[title]));
    let separator = source.separator.as_deref().unwrap_or(layout.separator);
    let (origin, is_published) = (stem(&source.path), layout.id != PLAIN.id);
    let prefix = if id == name { format!("{origin}:") } else { layout.prefix.to_owned() };
    let relations = RelationColumns::find(&header, [id, name], &prefix, source.separator.as_deref());
    let quoted_lists: Vec<_> =
        HGNC_NAMES.iter().filter(|_| is_published).filter_map(|title| column(&header, &[title])).collect();
    let single = [Some(id), Some(name), trees, taxa, status, whole_name, kind];
    let is_used =
        |at| single.contains(&Some(at)) || synonyms.contains(&at) || quoted_lists.contains(&at) || relations.uses(at);
    table.select(|at| if is_used(at) { Use::Values } else { Use::Nothing });
    let (has_semicolons, mut with_comma, mut is_separated) = (!is_published && source.separator.is_none(), None, false);
    while let Some(row) = table.next_row()? {
        if row.iter().all(String::is_empty) {
            continue;
        }
        table.check_cells([id, name].into_iter().chain(synonyms.iter().copied()))?;
        if let Some((_, what)) = [(id, "id"), (name, "name")].into_iter().find(|&(at, _)| row[at].is_empty()) {
            return Err(table.error(format_args!("the row has no {what}")));
        }
        // A column of that title may also hold something else, such as organisms' names.
        let taxon = taxa.and_then(|at| bare_id(&row[at]).parse::<u32>().ok());
        let is_other_type = kind.is_some_and(|at| !row[at].eq_ignore_ascii_case(sink.entity_type));
        let is_left_out = is_published && matches!(&*row[id], "MESH:C" | "MESH:D")
            || row[name] == "NEWENTRY"
            || status.is_some_and(|at| is_published && row[at].to_lowercase().contains("withdrawn"))
            || is_other_type
            || trees.is_some_and(|at| !is_within(row[at].split('|'), source))
            || !source.taxa.is_empty() && !source.taxa.iter().any(|&wanted| Some(wanted) == taxon.map(u64::from));
        let id = format!("{prefix}{}", row[id]);
        if !is_other_type {
            relations.read_parents(&id, &row, sink);
        }
        if is_left_out {
            continue;
        }
        relations.read_xrefs(&id, &row, sink);
        let cells = synonyms.iter().map(|&at| &*row[at]).filter(|cell| is_published || !EMPTY_CELLS.contains(cell));
        for cell in cells.clone().filter(|_| has_semicolons) {
            is_separated |= cell.contains(['|', ';']);
            with_comma = with_comma.or_else(|| cell.contains(',').then(|| (table.place(), cell.to_owned())));
        }
        let quoted = quoted_lists.iter().flat_map(|&at| row[at].split("\", \"")).map(|name| name.trim_matches('"'));
        let others = cells
            .flat_map(|cell| cell.split(separator))
            .flat_map(|part| part.split(|c| c == '\n' || c == ';' && has_semicolons));
        let names = [row[name].as_str()]
            .into_iter()
            .chain(whole_name.map(|at| &*row[at]))
            .chain(others)
            .chain(quoted)
            .map(str::trim);
        for name in names.filter(|name| !matches!(*name, "" | "-")) {
            sink.name(Entry { id: id.clone(), name: name.into(), preferred: false, source: origin.clone(), taxon });
        }
    }
    if let Some((place, cell)) = with_comma.filter(|_| !is_separated) {
        progress::warn(format_args!(
            "{place}: {cell:?} is read as one name. If commas stand between your synonyms, set `separator: \",\"`. \
             If they do not, `separator: \"|\"` ends this warning"
        ));
    }
    Ok(None)
}

pub(super) fn has_id(header: &[String]) -> bool {
    column(header, PLAIN.id).is_some()
}

pub(super) fn no_header(source: &DictionarySource, first_row: &[String]) -> Error {
    let columns = source.columns.clone().unwrap_or_default();
    let (id, name) = (columns.id.as_deref().unwrap_or("id"), columns.name.as_deref().unwrap_or("name"));
    let found: String = first_row.join(" | ").chars().take(200).collect();
    let remedy = "Name the columns under `columns`, or set `list: true` for one name on each line";
    Error::line(
        &source.path,
        1,
        format_args!("no header with the columns `{id}` and `{name}` was found; the first row is {found:?}. {remedy}"),
    )
}

/// The file's name up to its first full stop.
pub(super) fn stem(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
}
