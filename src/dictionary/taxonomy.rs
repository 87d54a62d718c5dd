//! NCBI Taxonomy's `names.dmp`, and the `nodes.dmp` beside it.

use std::path::{Path, PathBuf};

use super::DictionarySource;
use super::entry::{Entry, Sink};
use crate::error::Result;
use crate::formats::Input;

const SEPARATOR: &str = "\t|\t";
/// These classes cite a publication, a specimen or a part of another taxon.
const NO_NAMES: [&str; 3] = ["authority", "in-part", "type material"];
/// The id of the root taxon. It is left out, because its names are the everyday words `root` and `all`.
const ROOT: &str = "1";

pub(super) fn is_taxonomy(head: &str) -> bool {
    head.lines().next().is_some_and(|line| line.contains(SEPARATOR))
}

pub(super) fn read(source: &DictionarySource, sink: &mut Sink) -> Result<()> {
    let (mut input, mut bytes) = (Input::open(&source.path)?, Vec::new());
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        match line.trim_end().trim_end_matches("\t|").split(SEPARATOR).collect::<Vec<_>>()[..] {
            [""] => {}
            [id, _, _, class] if id == ROOT || NO_NAMES.contains(&class) => {}
            [id, name, _, class] => sink.name(Entry {
                taxon: None,
                id: format!("NCBITaxon:{id}"),
                name: name.trim().into(),
                preferred: class == "scientific name",
                source: "NCBI".into(),
            }),
            _ => return Err(input.error("expected the four fields of names.dmp: id, name, unique name and class")),
        }
    }
    nodes_file(source).map_or(Ok(()), |nodes| read_parents(&nodes, sink))
}

pub(super) fn nodes_file(source: &DictionarySource) -> Option<PathBuf> {
    let names = ["nodes.dmp", "nodes.dmp.gz", "nodes.dmp.zst"];
    names.into_iter().map(|name| source.path.with_file_name(name)).find(|file| file.is_file())
}

fn read_parents(path: &Path, sink: &mut Sink) -> Result<()> {
    let (mut input, mut bytes) = (Input::open(path)?, Vec::new());
    let is_id = |field: &str| field.parse::<u32>().is_ok();
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        match line.trim_end().trim_end_matches("\t|").split(SEPARATOR).take(2).collect::<Vec<_>>()[..] {
            [""] | [_, ROOT] => {}
            [id, parent] if is_id(id) && is_id(parent) => {
                sink.parent(&format!("NCBITaxon:{id}"), &format!("NCBITaxon:{parent}"))
            }
            _ => return Err(input.error("expected the first two fields of nodes.dmp: an id and its parent's id")),
        }
    }
    Ok(())
}
