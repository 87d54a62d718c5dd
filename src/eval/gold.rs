//! The right answers: labelled documents, and ids that mean the same concept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use crate::corpus::Document;
use crate::corpus::pubtator::{Label, read_labelled};
use crate::dictionary::bare_id;
use crate::error::{Error, Result};
use crate::formats::Input;

pub(crate) struct Gold {
    path: PathBuf,
    pub documents: Vec<Document>,
    pub(super) answers: Answers,
}

pub(super) enum Answers {
    /// Each document's labels.
    Labels(Vec<Vec<Label>>),
    /// The mentions of each one-sentence document, without offsets or types, as Fu et al. published them.
    Strings(Vec<Vec<String>>),
}

impl Gold {
    pub fn read(path: &Path) -> Result<Self> {
        let input = Input::open(path)?;
        let (documents, answers) = if input.head.starts_with('{') {
            read_sentences(input)?
        } else {
            let (documents, labels) = read_labelled(path)?.into_iter().map(|gold| (gold.document, gold.labels)).unzip();
            (documents, Answers::Labels(labels))
        };
        Ok(Self { path: path.to_owned(), documents, answers })
    }

    pub fn has_offsets(&self) -> bool {
        matches!(self.answers, Answers::Labels(_))
    }

    /// Returns the positions in `entity_types` of the types that the file labels. Fails if there are none.
    pub fn shared_types(&self, entity_types: &[String]) -> Result<Vec<usize>> {
        let Answers::Labels(labels) = &self.answers else {
            let cause = "its mentions have no types, so the pipeline must have only one";
            return if entity_types.len() == 1 { Ok(vec![0]) } else { Err(Error::file(&self.path, cause)) };
        };
        let labelled: BTreeSet<_> = labels.iter().flatten().map(|label| label.entity_type.as_str()).collect();
        let shared: Vec<_> =
            (0..entity_types.len()).filter(|&index| labelled.contains(&*entity_types[index].to_lowercase())).collect();
        if shared.is_empty() {
            return Err(Error::file(
                &self.path,
                format_args!("it has no mention of the types {entity_types:?}; its types are {labelled:?}"),
            ));
        }
        Ok(shared)
    }
}

fn read_sentences(mut input: Input) -> Result<(Vec<Document>, Answers)> {
    #[derive(Deserialize)]
    struct Sentence {
        src: String,
        tgt: String,
    }
    let (mut documents, mut strings, mut line) = (Vec::new(), Vec::new(), Vec::new());
    while input.read_line(&mut line)? {
        if !line.trim_ascii().is_empty() {
            let Sentence { src, tgt } = serde_json::from_slice(&line).map_err(|error| input.error(error))?;
            let mentions = tgt.trim_end().trim_end_matches("[EOS]").split("[SEP]").map(str::trim);
            strings.push(mentions.filter(|mention| !mention.is_empty()).map(str::to_owned).collect());
            documents.push(Document::new(documents.len().to_string(), 1, &src));
        }
    }
    Ok((documents, Answers::Strings(strings)))
}

/// Maps each alternative id to its main one.
#[derive(Default)]
pub(crate) struct AltIds(HashMap<String, String>);

impl AltIds {
    /// Reads a header, then rows of an id, a tab and an alternative.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut input, mut bytes, mut ids) = (Input::open(path)?, Vec::new(), Self::default());
        while input.read_line(&mut bytes)? {
            match input.decode_line(&bytes).trim().split('\t').collect::<Vec<_>>()[..] {
                [""] => {}
                [main, alternative] => drop(ids.0.insert(bare_id(alternative).to_owned(), bare_id(main).to_owned())),
                _ => return Err(input.error("expected an id, a tab and an alternative id")),
            }
        }
        Ok(ids)
    }

    /// Splits a cell into its ids, drops their prefixes, and replaces alternatives by their main ids. So `MESH:D001249`
    /// and `D001249` are the same concept.
    pub(super) fn main<'a>(&'a self, cell: &'a str) -> impl Iterator<Item = &'a str> {
        let ids = cell.split(['|', '+', ',']).map(bare_id).filter(|id| !matches!(*id, "" | "-" | "-1"));
        ids.map(|id| self.0.get(id).map_or(id, String::as_str))
    }
}
