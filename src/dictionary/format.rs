//! Tells dictionary formats apart by their content, and hands each file to its reader.

use std::path::{Path, PathBuf};

use super::entry::{Entry, Sink};
use super::{DictionarySource, list, mesh, obo, table, taxonomy, umls};
use crate::error::{Error, Result};
use crate::formats::{Input, tabular, xml};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Umls,
    Descriptors,
    Supplements,
    Obo,
    Taxonomy,
    /// A table, or a plain list of names, which is treated as a table without a header.
    Table,
}

impl Format {
    fn of(source: &DictionarySource) -> Result<Self> {
        let path = &source.path;
        if !path.exists() {
            return Err(Error::file(path, "there is no such dictionary file or folder"));
        } else if umls::is_umls(path) {
            return Ok(Self::Umls);
        } else if source.list || tabular::is_binary(path) {
            return Ok(Self::Table);
        }
        let Input { head, is_tar, .. } = Input::open(path)?;
        match xml::root_name(&head).as_deref() {
            _ if is_tar => Ok(Self::Taxonomy),
            _ if ["<!doctype html", "<html"]
                .iter()
                .any(|start| head.trim_start().to_lowercase().starts_with(start)) =>
            {
                Err(Error::file(path, "this is a web page, and no dictionary"))
            }
            Some(mesh::DESCRIPTORS) => Ok(Self::Descriptors),
            Some(mesh::SUPPLEMENTS) => Ok(Self::Supplements),
            Some(root) => Err(Error::file(
                path,
                format_args!("the root element is <{root}>, but the only XML dictionary is MeSH"),
            )),
            None if head.trim_start().starts_with('{') || head.contains("{\"") => {
                Err(Error::file(path, "this is JSON: give a table, a list of names, or the OBO form of an ontology"))
            }
            None if head.contains('\0') => {
                Err(Error::file(path, "this is no text: save a spreadsheet as .xlsx or CSV"))
            }
            None if head.trim().is_empty() => Err(Error::file(path, "the file is empty")),
            None if obo::is_obo(&head) => Ok(Self::Obo),
            None if taxonomy::is_taxonomy(&head) => Ok(Self::Taxonomy),
            None => Ok(Self::Table),
        }
    }

    /// Fails if the source has a setting that this format would ignore, such as `trees` for an OBO file.
    fn check(self, source: &DictionarySource) -> Result<Self> {
        let has_trees = source.filters_by_tree();
        let is_for_table =
            source.columns.is_some() || source.separator.is_some() || source.sheet.is_some() || !source.taxa.is_empty();
        let unfit = [
            (source.has_umls_settings(), &[Self::Umls][..], "a UMLS folder", "UMLS filters"),
            (has_trees, &[Self::Descriptors, Self::Supplements, Self::Table], "MeSH or CTD", "`trees`"),
            (
                !source.roots.is_empty() || source.synonym_scopes.is_some() || source.imported_terms,
                &[Self::Obo],
                "OBO",
                "`roots`, `synonym_scopes` or `imported_terms`",
            ),
            (!source.ranks.is_empty(), &[Self::Taxonomy], "the NCBI Taxonomy", "`ranks`"),
            (is_for_table, &[Self::Table], "a table", "`columns`, `separator`, `sheet` or `taxa`"),
        ];
        match unfit.into_iter().find(|(is_set, formats, ..)| *is_set && !formats.contains(&self)) {
            Some((.., kind, keys)) => {
                Err(Error::Usage(format!("{} is not {kind}, so it takes no {keys}", source.path.display())))
            }
            None => Ok(self),
        }
    }
}

/// The files whose content decides what is read. A folder of format 1 has no hierarchy, and so is without its files.
pub(crate) fn files(source: &DictionarySource, folder_format: u32) -> Result<Vec<PathBuf>> {
    let (names, hierarchy) = match Format::of(source)?.check(source)? {
        Format::Umls => umls::UmlsReader::open(source).map(|reader| (reader.files(), reader.hierarchy_files()))?,
        Format::Taxonomy => (vec![source.path.clone()], Vec::from_iter(taxonomy::nodes_file(source))),
        _ => (vec![source.path.clone()], Vec::new()),
    };
    Ok(if folder_format == 1 { names } else { [names, hierarchy].concat() })
}

/// Fails unless a newly downloaded file has a known format, the same as the file that it is to replace.
/// A server's error message could pass for a list of names.
pub(crate) fn check_download(source: &DictionarySource, new: &Path) -> Result<()> {
    let format = Format::of(&DictionarySource { path: new.into(), ..source.clone() })?;
    match Format::of(source) {
        Ok(old) if old != format => Err(Error::file(new, "it has another format than the file that it is to replace")),
        _ => Ok(()),
    }
}

/// Passes the names and relations in the file to `sink`. `siblings` are all the sources of the entity type, among which MeSH
/// supplements find their descriptor file.
pub(super) fn read(source: &DictionarySource, siblings: &[DictionarySource], sink: &mut Sink) -> Result<()> {
    match Format::of(source)?.check(source)? {
        Format::Umls => umls::UmlsReader::open(source)?.read(sink),
        Format::Descriptors => mesh::read_descriptors(source, sink),
        Format::Supplements => {
            let descriptors =
                siblings.iter().find(|other| Format::of(other).is_ok_and(|format| format == Format::Descriptors));
            mesh::read_supplements(source, descriptors, sink)
        }
        Format::Obo => obo::read(source, sink),
        Format::Taxonomy => taxonomy::read(source, sink),
        Format::Table if source.list => read_list(source, sink),
        Format::Table => match table::read(source, false, sink)? {
            None => Ok(()),
            Some(first_row) if source.columns.is_none() && !table::has_id(&first_row) && is_list(source)? => {
                read_list(source, sink)
            }
            Some(_) => table::read(source, true, sink)?.map_or(Ok(()), |row| Err(table::no_header(source, &row))),
        },
    }
}

/// Whether a file without a header is a list of names and not a table. Some names hold commas, but a table has its
/// separator in nearly every line.
fn is_list(source: &DictionarySource) -> Result<bool> {
    if tabular::is_binary(&source.path) {
        return Ok(false);
    }
    let head = Input::open(&source.path)?.head;
    let lines: Vec<_> =
        head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let is_separator =
        |mark| 3 * lines.iter().filter(|line| line.replace(", ", "").contains(mark)).count() > lines.len() + 1;
    let is_everywhere = |mark| lines.iter().all(|line| line.contains(mark));
    Ok(!lines.iter().any(|line| line.contains('\t'))
        && ![',', ';', '|'].into_iter().any(|mark| is_separator(mark) || is_everywhere(mark)))
}

fn read_list(source: &DictionarySource, sink: &mut Sink) -> Result<()> {
    let (origin, mut names) = (table::stem(&source.path), Vec::new());
    if !tabular::is_binary(&source.path) {
        names = list::read_list(&[], std::slice::from_ref(&source.path))?;
    } else if let Ok(mut table) = tabular::Table::open(&source.path, source.sheet.as_deref(), |_| 2)? {
        names.extend(table.header.clone());
        while let Some(row) = table.next_row()? {
            table.check_cells(0..row.len())?;
            names.extend(row);
        }
    }
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        sink.name(Entry { taxon: None, id: format!("{origin}:{name}"), name, preferred: true, source: origin.clone() });
    }
    Ok(())
}
