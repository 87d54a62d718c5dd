//! The UMLS Metathesaurus: names from MRCONSO, semantic types from MRSTY, and parents from MRREL.

mod relations;
mod rrf;
mod small_molecules;
mod source_ids;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use polars::prelude::{Column, DataFrame, DataFrameJoinOps, JoinArgs, JoinType, PolarsResult};

use super::DictionarySource;
use super::entry::{Entry, Sink};
use super::settings::Preset;
use crate::error::{AtPath, Result};
use crate::progress;
use rrf::Table;
use small_molecules::Kinds;
use source_ids::SourceIds;

/// MRCONSO is joined with MRSTY this many rows at a time, so that memory grows with the names that are kept and not
/// with the size of the release.
const JOIN_ROWS: usize = 1_000_000;

pub(super) fn is_umls(path: &Path) -> bool {
    path.is_dir()
        || path.file_name().is_some_and(|name| name.to_string_lossy().to_uppercase().starts_with("MRCONSO.RRF"))
}

pub(super) struct UmlsReader<'a> {
    settings: &'a DictionarySource,
    names: Table,
    /// MRSTY. It may be absent unless concepts are filtered by semantic type.
    types: Option<Table>,
    /// MRREL, if the folder has it.
    edges: Option<Table>,
}

impl<'a> UmlsReader<'a> {
    pub fn open(settings: &'a DictionarySource) -> Result<Self> {
        let folder = rrf::folder(&settings.path);
        let names = Table::find(&folder, "MRCONSO")?;
        let types = Table::find(&folder, "MRSTY");
        let types = if settings.all_semantic_types().is_empty() { types.ok() } else { Some(types?) };
        let edges = rrf::has_table(&folder, "MRREL")?.then(|| Table::find(&folder, "MRREL")).transpose()?;
        Ok(Self { settings, names, types, edges })
    }

    /// The concepts of the wanted semantic types (`None` for all), and the highest CUI of any type.
    fn read_types(&self) -> Result<(Option<DataFrame>, String)> {
        let wanted = self.settings.all_semantic_types();
        let (mut cuis, mut last) = (Vec::new(), String::new());
        let mut kinds = (self.settings.preset == Some(Preset::Chemical)).then(Kinds::default);
        if let Some(table) = &self.types {
            table.read(|[cui, tui, _, _, _, _]| {
                raise(&mut last, cui);
                kinds.iter_mut().for_each(|kinds| kinds.add(cui, tui));
                cuis.extend(wanted.contains(&tui).then(|| format!("UMLS:{cui}")));
                Ok(())
            })?;
        }
        if let Some(kinds) = kinds {
            cuis.extend(kinds.small_molecules(&self.names)?.into_iter().map(|cui| format!("UMLS:{cui}")));
        }
        if wanted.is_empty() {
            let path = self.settings.path.display();
            progress::note(format_args!(
                "{path}: no `preset` or `semantic_types` is set, so concepts of all types are kept"
            ));
            return Ok((None, last));
        }
        let frame = DataFrame::new(cuis.len(), vec![Column::new("id".into(), cuis)]).at(&self.settings.path)?;
        Ok((Some(frame), last))
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.types.iter().chain([&self.names]).flat_map(|table| table.parts.clone()).collect()
    }

    pub fn hierarchy_files(&self) -> Vec<PathBuf> {
        self.edges.iter().flat_map(|table| table.parts.clone()).collect()
    }

    pub fn read(&self, sink: &mut Sink) -> Result<()> {
        let (wanted, last_typed) = self.read_types()?;
        let ids = self.settings.ids_from.as_ref().map(|source| SourceIds::read(&self.names, source)).transpose()?;
        let mut kept = HashSet::default();
        let mut flush = |entries: &mut Vec<Entry>| {
            if let Some(wanted) = &wanted {
                semi_join(entries, wanted).at(&self.settings.path)?;
            }
            for mut entry in entries.drain(..) {
                kept.insert(entry.id.clone());
                ids.iter().for_each(|ids| ids.apply(&mut entry));
                sink.name(entry);
            }
            Ok(())
        };
        let (mut entries, mut last_named) = (Vec::new(), String::new());
        self.names.read(|[cui, lat, ts, _, stt, _, ispref, _, _, _, _, sab, _, _, name, _, suppress, _]| {
            raise(&mut last_named, cui);
            if self.settings.keeps_language(lat) && self.settings.keeps_row(sab, suppress) && !name.trim().is_empty() {
                let preferred = (ts, stt, ispref) == ("P", "PF", "Y");
                entries.push(Entry {
                    taxon: None,
                    id: format!("UMLS:{cui}"),
                    name: name.trim().into(),
                    preferred,
                    source: sab.into(),
                });
            }
            if entries.len() == JOIN_ROWS { flush(&mut entries) } else { Ok(()) }
        })?;
        // If the last part is missing and the split fell between two rows, the only sign is that MRSTY has later CUIs.
        if let Some(part) = &self.names.next_part
            && last_named < last_typed
        {
            let sign = format!("MRCONSO ends at {last_named} while MRSTY goes on to {last_typed}");
            return Err(self.names.missing(part, &sign));
        }
        flush(&mut entries)?;
        let (settings, ids) = (self.settings, ids.as_ref());
        relations::read_codes(&self.names, settings, &kept, ids, sink)?;
        self.edges.iter().try_for_each(|edges| relations::read_parents(edges, settings, ids, sink))
    }
}

fn raise(highest: &mut String, cui: &str) {
    if cui > highest.as_str() {
        cui.clone_into(highest);
    }
}

/// Keeps the entries whose id is in `wanted`, in their order.
fn semi_join(entries: &mut Vec<Entry>, wanted: &DataFrame) -> PolarsResult<()> {
    let ids = Column::new("id".into(), entries.iter().map(|entry| entry.id.as_str()).collect::<Vec<_>>());
    let frame = DataFrame::new(entries.len(), vec![ids])?.with_row_index("row".into(), None)?;
    let joined = frame.join(wanted, ["id"], ["id"], JoinArgs::new(JoinType::Semi), None)?;
    let mut keep = vec![false; entries.len()];
    joined.column("row")?.idx()?.iter().flatten().for_each(|row| keep[row as usize] = true);
    let mut keep = keep.into_iter();
    entries.retain(|_| keep.next() == Some(true));
    Ok(())
}
