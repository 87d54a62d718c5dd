//! The `model/` folder: all that annotation needs, in files that can be copied anywhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cache::ScoreCache;
use crate::dictionary::{Dictionary, Linker, Matcher};
use crate::error::{AtPath, Error, Result};
use crate::model::SpanClassifier;
use crate::store::{FORMAT_VERSION, Fingerprint, atomic};

const CARD: &str = "model.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// The longest match of a name. It needs no training.
    Dictionary,
    /// An encoder learns to tell names from other text, and so finds names that the dictionary lacks.
    #[default]
    Syngen,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dictionary => "dictionary",
            Self::Syngen => "syngen",
        }
    }
}

/// What a model is and what it was made from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Card {
    format_version: u32,
    pub method: Method,
    /// The fingerprint of each thing that it was made from.
    pub made_from: BTreeMap<String, Fingerprint>,
    /// The fingerprint of the paths and settings that its training text was drawn with.
    pub sample_recipe: Option<Fingerprint>,
    /// The other files in the folder, and their sizes.
    files: BTreeMap<String, u64>,
}

impl Card {
    pub fn new(method: Method, made_from: BTreeMap<String, Fingerprint>, sample_recipe: Option<Fingerprint>) -> Self {
        Self { format_version: FORMAT_VERSION, method, made_from, sample_recipe, files: BTreeMap::new() }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.made_from)
    }

    /// Fails unless the folder holds a whole model that this version can read.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(CARD);
        if !path.is_file() {
            return Err(Error::file(
                folder,
                format_args!("not a model: it has no {CARD}. Give the `model` folder of an output"),
            ));
        }
        let json: serde_json::Value = atomic::read_json(&path)?;
        if let Some(version) = json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into()) {
            return Err(Error::file(&path, format_args!("format version {version} needs a newer syngen-pipeline")));
        }
        let card: Self = serde_json::from_value(json).at(&path)?;
        for (name, &size) in &card.files {
            let file = folder.join(name);
            if fs::metadata(&file).at(&file)?.len() != size {
                return Err(Error::file(&file, format_args!("the file is damaged: it should have {size} bytes")));
            }
        }
        Ok(card)
    }

    /// Replaces `folder` with the files that `fill` writes, and this card.
    pub fn save(mut self, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        atomic::replace_folder(folder, |folder| {
            fill(folder)?;
            for entry in fs::read_dir(folder).at(folder)? {
                let entry = entry.at(folder)?;
                self.files.insert(entry.file_name().to_string_lossy().into(), entry.metadata().at(folder)?.len());
            }
            atomic::write_json(&folder.join(CARD), &self)
        })
    }
}

/// A model in memory. Its indexes are built when they are first needed.
pub(crate) struct Model {
    pub dictionary: Dictionary,
    pub classifier: Option<SpanClassifier>,
    matcher: OnceLock<Matcher>,
    linkers: Vec<OnceLock<Linker>>,
    scores: OnceLock<Mutex<ScoreCache>>,
}

impl Model {
    pub const CONCEPTS: &str = "concepts.parquet";

    /// Loads as much of the model as `method` needs.
    pub fn load(folder: &Path, method: Method) -> Result<Self> {
        let dictionary = Dictionary::load(&folder.join(Self::CONCEPTS))?;
        let classifier = match method {
            Method::Dictionary => None,
            Method::Syngen => Some(SpanClassifier::load(folder, dictionary.entity_types.len())?),
        };
        let linkers = dictionary.entity_types.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { dictionary, classifier, matcher: OnceLock::new(), linkers, scores: OnceLock::new() })
    }

    pub fn matcher(&self) -> &Matcher {
        self.matcher.get_or_init(|| Matcher::new(&self.dictionary))
    }

    pub fn linker(&self, entity_type: usize) -> &Linker {
        self.linkers[entity_type].get_or_init(|| Linker::new(&self.dictionary, entity_type))
    }

    /// Scores depend on no setting, so all annotators of a model share them.
    pub(super) fn score_cache(&self, capacity: usize) -> &Mutex<ScoreCache> {
        self.scores.get_or_init(|| Mutex::new(ScoreCache::new(capacity, self.dictionary.entity_types.len())))
    }
}
