//! NCBI Taxonomy's `names.dmp`.

use super::DictionarySource;
use super::entry::{Emit, Entry};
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

pub(super) fn read(source: &DictionarySource, emit: Emit) -> Result<()> {
    let (mut input, mut bytes) = (Input::open(&source.path)?, Vec::new());
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        match line.trim_end().trim_end_matches("\t|").split(SEPARATOR).collect::<Vec<_>>()[..] {
            [""] => {}
            [id, _, _, class] if id == ROOT || NO_NAMES.contains(&class) => {}
            [id, name, _, class] => emit(Entry {
                taxon: None,
                id: format!("NCBITaxon:{id}"),
                name: name.trim().into(),
                preferred: class == "scientific name",
                source: "NCBI".into(),
            }),
            _ => return Err(input.error("expected the four fields of names.dmp: id, name, unique name and class")),
        }
    }
    Ok(())
}
