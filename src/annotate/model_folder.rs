//! The `model/` folder: all that annotation needs, in files that can be copied anywhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cache::ScoreCache;
use super::{JointModel, NameWeights};
use crate::dictionary::{Dictionary, Lexicon};
use crate::error::{AtPath, Error, Result};
use crate::model::{Devices, Encoder, Origin, SpanClassifier, Student};
use crate::store::{FORMAT_VERSION, Fingerprint, atomic};

const CARD: &str = "model.json";
const LEXICON: &str = "lexicon.safetensors";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// The longest match of a name. It needs no training.
    Dictionary,
    /// An encoder learns to tell names from other text, and so finds names that the dictionary lacks.
    Syngen,
    /// An encoder reads each sentence, and chooses spans and their concepts together. It learns from
    /// `train.gold`, or else from text that the two methods above label.
    Joint,
    /// A very small network that the joint model teaches. It is fast enough for all of PubMed.
    #[default]
    Distilled,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dictionary => "dictionary",
            Self::Syngen => "syngen",
            Self::Joint => "joint",
            Self::Distilled => "distilled",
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
    #[serde(flatten)]
    pub origins: Origins,
    /// The other files in the folder, and their sizes.
    files: BTreeMap<String, u64>,
}

/// The hub models that training used. They are a record, and no part of a fingerprint.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origins {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter_encoder: Option<Origin>,
}

impl Card {
    pub const TRAINING_TEXT: &str = "training text";

    pub fn new(method: Method, made_from: &BTreeMap<&str, Fingerprint>, sample_recipe: Option<Fingerprint>) -> Self {
        let made_from = made_from.iter().map(|(&part, fingerprint)| (part.to_owned(), fingerprint.clone())).collect();
        Self {
            format_version: FORMAT_VERSION,
            method,
            made_from,
            sample_recipe,
            origins: Origins::default(),
            files: BTreeMap::new(),
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&(self.method, &self.made_from))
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
    pub fn save(&self, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        atomic::replace_folder(folder, |folder| {
            fill(folder)?;
            let mut card = self.clone();
            for entry in fs::read_dir(folder).at(folder)? {
                let entry = entry.at(folder)?;
                card.files.insert(entry.file_name().to_string_lossy().into(), entry.metadata().at(folder)?.len());
            }
            atomic::write_json(&folder.join(CARD), &card)
        })
    }
}

/// What a method has beside the dictionary.
pub(crate) enum Trained {
    Nothing,
    Syngen(SpanClassifier),
    Joint(JointModel),
    Distilled(Student),
}

impl Trained {
    fn load(folder: &Path, method: Method, dictionary: &Dictionary, devices: &Devices) -> Result<Self> {
        Ok(match method {
            Method::Dictionary => Self::Nothing,
            Method::Syngen => Self::Syngen(SpanClassifier::load(folder, dictionary.entity_types.len(), devices)?),
            Method::Joint => Self::Joint(JointModel::load(folder, dictionary, devices)?),
            Method::Distilled => Self::Distilled(Student::load(folder, dictionary.entity_types.len(), devices)?),
        })
    }

    pub fn encoder(&self) -> Option<&Encoder> {
        match self {
            Self::Nothing | Self::Distilled(_) => None,
            Self::Syngen(classifier) => Some(&classifier.encoder),
            Self::Joint(joint) => Some(&joint.network.encoder),
        }
    }

    pub fn devices(&self) -> Devices {
        match self {
            Self::Distilled(student) => student.devices().clone(),
            _ => self.encoder().map(Encoder::devices).cloned().unwrap_or_default(),
        }
    }

    /// See [`Encoder::coarsen`].
    pub fn coarsen(&mut self) {
        match self {
            Self::Nothing | Self::Distilled(_) => {}
            Self::Syngen(classifier) => classifier.encoder.coarsen(),
            Self::Joint(joint) => joint.network.encoder.coarsen(),
        }
    }

    fn save(&self, folder: &Path) -> Result<()> {
        match self {
            Self::Nothing => Ok(()),
            Self::Syngen(classifier) => classifier.encoder.save(folder),
            Self::Joint(joint) => joint.save(folder),
            Self::Distilled(student) => student.save(folder),
        }
    }
}

pub(crate) struct Model {
    pub lexicon: Arc<Lexicon>,
    pub trained: Trained,
    pub weights: NameWeights,
    scores: OnceLock<Mutex<ScoreCache>>,
}

impl Model {
    pub const CONCEPTS: &str = "concepts.parquet";

    /// Loads as much of the model as `method` needs.
    pub fn load(folder: &Path, method: Method, devices: &Devices) -> Result<Self> {
        let lexicon = Arc::new(Lexicon::open(&folder.join(LEXICON))?);
        Self::with_lexicon(folder, method, &lexicon, devices)
    }

    /// Loads a teacher, which has no dictionary of its own.
    pub fn with_lexicon(folder: &Path, method: Method, lexicon: &Arc<Lexicon>, devices: &Devices) -> Result<Self> {
        let trained = Trained::load(folder, method, &lexicon.dictionary, devices)?;
        Ok(Self { weights: NameWeights::load(folder)?, ..Self::new(lexicon, trained) })
    }

    pub fn new(lexicon: &Arc<Lexicon>, trained: Trained) -> Self {
        Self { lexicon: lexicon.clone(), trained, weights: NameWeights::default(), scores: OnceLock::new() }
    }

    /// Replaces `folder`.
    pub fn save(&self, folder: &Path, card: &Card, training: Option<&impl Serialize>) -> Result<()> {
        card.save(folder, |folder| {
            self.lexicon.dictionary.save(&folder.join(Self::CONCEPTS), &card.fingerprint())?;
            self.lexicon.save(&folder.join(LEXICON))?;
            self.save_learnt(folder, training)
        })
    }

    /// Writes all but the dictionary. `training` goes beside the weights, for people to read.
    pub fn save_learnt(&self, folder: &Path, training: Option<&impl Serialize>) -> Result<()> {
        training.map_or(Ok(()), |training| atomic::write_json(&folder.join("training.json"), training))?;
        self.weights.save(folder)?;
        self.trained.save(folder)
    }

    /// The ids in the gold labels that it learnt from, if it did.
    pub fn gold_ids(&self) -> Option<&[String]> {
        if let Trained::Joint(joint) = &self.trained { joint.card.gold_ids.as_deref() } else { None }
    }

    /// Scores depend on no setting, so all annotators of a model share them.
    pub(super) fn score_cache(&self, capacity: usize) -> &Mutex<ScoreCache> {
        self.scores.get_or_init(|| Mutex::new(ScoreCache::new(capacity, self.lexicon.entity_types().len())))
    }
}
