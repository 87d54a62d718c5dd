//! The NCBI Taxonomy: `taxdump.tar.gz`, or its `names.dmp` with the `nodes.dmp` beside it.

use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::DictionarySource;
use super::entry::{Entry, Sink};
use crate::error::{AtPath, Error, Result};
use crate::formats::Input;
use crate::progress;
use crate::text::{fold_words, is_ordinary_word};

const SEPARATOR: &str = "\t|\t";
/// These classes cite a publication, a specimen or a part of another taxon.
const NO_NAMES: [&str; 3] = ["authority", "in-part", "type material"];
/// The id of the root taxon. It is left out, because its names are the everyday words `root` and `all`.
const ROOT: u32 = 1;
/// A lineage is far shorter than this, unless the file has a cycle.
const LONGEST_LINEAGE: usize = 200;
/// So many of the genera that are ordinary words are named in the log.
const GENERA_SHOWN: usize = 8;

pub(super) fn is_taxonomy(head: &str) -> bool {
    head.lines().next().is_some_and(|line| line.contains(SEPARATOR))
}

pub(super) fn nodes_file(source: &DictionarySource) -> Option<PathBuf> {
    let names = ["nodes.dmp", "nodes.dmp.gz", "nodes.dmp.zst"];
    names.into_iter().map(|name| source.path.with_file_name(name)).find(|file| file.is_file())
}

/// The common names of species. NCBI also gives some of them to a higher taxon, such as `humans` to the genus Homo.
#[derive(Default)]
pub(super) struct CommonNames(HashSet<Vec<u8>>);

impl CommonNames {
    pub fn add(&mut self, name: &str) {
        self.0.insert(fold_words(name));
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&fold_words(name))
    }
}

/// Each taxon's parent and rank.
#[derive(Default)]
struct Nodes {
    of_taxon: HashMap<u32, (u32, usize)>,
    ranks: Vec<String>,
}

impl Nodes {
    fn add(&mut self, fields: &[&str]) -> Result<(), &'static str> {
        let id = |at: usize| fields.get(at).and_then(|field| field.parse().ok());
        let (taxon, parent) =
            id(0).zip(id(1)).ok_or("expected the first two fields of nodes.dmp: an id and its parent's id")?;
        let rank = fields.get(2).copied().unwrap_or_default();
        let known = self.ranks.iter().take(LONGEST_LINEAGE).position(|known| known == rank);
        self.of_taxon.insert(taxon, (parent, known.unwrap_or(self.ranks.len())));
        self.ranks.extend(known.is_none().then(|| rank.to_owned()));
        Ok(())
    }

    /// The ranks of the taxon and of all above it.
    fn lineage(&self, taxon: u32) -> impl Iterator<Item = &str> {
        let above = |&&(parent, _): &&(u32, usize)| self.of_taxon.get(&parent).filter(|_| parent != ROOT);
        std::iter::successors(self.of_taxon.get(&taxon), above)
            .take(LONGEST_LINEAGE)
            .map(|&(_, rank)| &*self.ranks[rank])
    }
}

pub(super) fn read(source: &DictionarySource, sink: &mut Sink) -> Result<()> {
    let (is_archive, mut nodes) = (Input::open(&source.path)?.is_tar, Nodes::default());
    if let Some(path) = if is_archive { Some(source.path.clone()) } else { nodes_file(source) } {
        read_rows(&path, "nodes.dmp", |fields| nodes.add(fields))?;
    }
    if let Some(rank) = source.ranks.iter().find(|rank| !nodes.ranks.contains(rank)) {
        let cause = format!("no taxon has the rank `{rank}`, which `ranks` names. The ranks come from nodes.dmp");
        return Err(Error::file(&source.path, cause));
    }
    let curie = |taxon: u32| format!("NCBITaxon:{taxon}");
    let edges = nodes.of_taxon.iter().filter(|(_, (parent, _))| *parent != ROOT);
    edges.for_each(|(&taxon, &(parent, _))| sink.parent(&curie(taxon), &curie(parent)));

    let (mut common, mut one_word_taxa, mut ordinary) = (Vec::new(), HashSet::default(), Vec::new());
    let mut add = |taxon, name, preferred| {
        sink.name(Entry { taxon: None, id: curie(taxon), name, preferred, source: "NCBI".into() })
    };
    read_rows(&source.path, "names.dmp", |fields| {
        let wrong = "expected the four fields of names.dmp: id, name, unique name and class";
        let &[id, name, _, class] = fields else { return Err(wrong) };
        let (taxon, name, is_scientific) = (id.parse().map_err(|_| wrong)?, name.trim(), class == "scientific name");
        let is_wanted = source.ranks.is_empty()
            || nodes.lineage(taxon).any(|rank| source.ranks.iter().any(|wanted| wanted == rank));
        one_word_taxa.extend((is_scientific && !name.contains(' ')).then_some(taxon));
        match nodes.lineage(taxon).next() {
            _ if taxon == ROOT || NO_NAMES.contains(&class) || !is_wanted => {}
            _ if class.ends_with("common name") => common.push((taxon, name.to_owned())),
            // `Data`, `Cancer` and `Beta` are genera.
            Some(rank @ ("genus" | "subgenus")) if name.starts_with(char::is_uppercase) && is_ordinary_word(name) => {
                ordinary.push(name.to_owned());
                add(taxon, format!("{rank} {name}"), is_scientific);
            }
            _ => add(taxon, name.to_owned(), is_scientific),
        }
        Ok(())
    })?;
    let is_species = |taxon| match nodes.of_taxon.is_empty() {
        true => !one_word_taxa.contains(&taxon),
        false => nodes.lineage(taxon).any(|rank| rank == "species"),
    };
    let mut of_species = CommonNames::default();
    common.iter().filter(|(taxon, _)| is_species(*taxon)).for_each(|(_, name)| of_species.add(name));
    common.retain(|(taxon, name)| is_species(*taxon) || !of_species.has(name));
    common.into_iter().for_each(|(taxon, name)| add(taxon, name, false));
    if !ordinary.is_empty() {
        progress::note(format_args!(
            "{}: {} genera are also ordinary words, such as {}, and are found only after the word `genus`",
            source.path.display(),
            ordinary.len(),
            ordinary[..ordinary.len().min(GENERA_SHOWN)].join(", ")
        ));
    }
    Ok(())
}

/// Visits the rows of a file, or of its `member` if it is an archive.
fn read_rows(path: &Path, member: &str, mut visit: impl FnMut(&[&str]) -> Result<(), &'static str>) -> Result<()> {
    let (mut input, mut bytes) = (Input::open(path)?, Vec::new());
    if input.is_tar {
        input = find_member(input, member)?;
    }
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        let fields: Vec<_> = line.trim_end().trim_end_matches("\t|").split(SEPARATOR).take(5).collect();
        if fields != [""] {
            visit(&fields).map_err(|cause| input.error(cause))?;
        }
    }
    Ok(())
}

fn find_member(input: Input, member: &str) -> Result<Input> {
    let (path, mut archive) = (input.path.clone(), tar::Archive::new(input.into_stream()));
    let mut entries = archive.entries().at(&path)?;
    let is_wanted = |entry: &tar::Entry<_>| entry.path().is_ok_and(|name| name.ends_with(member));
    let lacking = format!("it has no {member}, and the only archive that is a dictionary is NCBI's taxdump: unpack it");
    let size = entries.find(|entry| entry.as_ref().map_or(true, is_wanted)).ok_or(lacking).at(&path)?.at(&path)?.size();
    // The stream now stands at the member's content.
    Input::of_member(path.join(member), archive.into_inner().take(size))
}
