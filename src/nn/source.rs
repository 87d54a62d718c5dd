//! Which pretrained encoder to use, and where its files are.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pretrained::{self, Pooling};
use crate::error::{Error, Result};
use crate::fetch::hub::{self, Repository};
use crate::progress;
use crate::store::{FileHashes, Fingerprint};

/// A pretrained BERT.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "name"))]
pub(crate) struct EncoderSource {
    /// A model's name on the Hugging Face hub, or a folder that holds one.
    #[schemars(extend("format" = "path-or-hub-name"))]
    name: String,
    /// A commit, tag or branch on the hub. Default: main, as it was when first fetched.
    #[schemars(extend("format" = "revision"))]
    revision: Option<String>,
    /// Whether text is put in lower case. Default: what tokenizer_config.json says, or else true unless the vocabulary
    /// is cased.
    pub(super) lowercase: Option<bool>,
    /// Default: what 1_Pooling/config.json says, or else cls.
    pub(super) pooling: Option<Pooling>,
}

/// The hub model that an encoder started from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HubModel {
    name: String,
    /// The commit.
    revision: String,
}

impl EncoderSource {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), revision: None, lowercase: None, pooling: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The files of an encoder that is given as a folder.
    pub fn local_files(&self) -> Vec<PathBuf> {
        self.folder().ok().flatten().into_iter().flat_map(pretrained::files).collect()
    }

    /// Returns the folder that the user gave, or `None` for a hub model.
    fn folder(&self) -> Result<Option<&Path>> {
        match Path::new(&self.name) {
            _ if hub::is_name(&self.name) => Ok(None),
            folder if !folder.is_dir() => Err(Error::file(folder, "there is no such encoder folder")),
            folder if self.revision.is_some() => Err(Error::file(folder, "a folder has no `revision`")),
            folder => Ok(Some(folder)),
        }
    }

    /// A folder is identified by its files' contents, but a hub model by its name. So a new commit on the hub never
    /// causes retraining unless `revision` asks for it.
    pub fn fingerprint(&self, hashes: &FileHashes) -> Result<Fingerprint> {
        let files = match self.folder()? {
            None => Fingerprint::of(&self.name),
            Some(folder) => {
                let contents = pretrained::files(folder).map(|file| hashes.of(&file));
                Fingerprint::of(&contents.collect::<Result<Vec<_>>>()?)
            }
        };
        Ok(match (&self.revision, self.lowercase, self.pooling) {
            (None, None, None) => files,
            options => Fingerprint::of(&(files, options)),
        })
    }

    /// Returns the folder of the encoder's files, after downloading any that are missing. A model that is not a BERT is
    /// refused before its weights are downloaded.
    pub(super) fn fetch(&self) -> Result<(PathBuf, Option<HubModel>)> {
        if let Some(folder) = self.folder()? {
            return Ok((folder.to_owned(), None));
        }
        let repository = Repository::open(&self.name, self.revision.as_deref())?;
        pretrained::sizes(&repository.required(&pretrained::CONFIGS)?)?;
        repository.required(&[pretrained::VOCABULARY])?;
        repository.required(&pretrained::WEIGHTS)?;
        repository.optional(&[pretrained::CASING])?;
        // Other tools fill the cache without this file. Offline, there is then no way to know the model's pooling.
        let file = pretrained::POOLING;
        if self.pooling.is_none() && repository.optional(&[file])?.is_none() && !repository.lacks(file) {
            let remedy = "Set the encoder's `pooling`, or run once without HF_HUB_OFFLINE";
            progress::warn(format_args!("the cache has no {file} for {}, so its pooling is cls. {remedy}", self.name));
        }
        Ok((repository.folder(), Some(HubModel { name: self.name.clone(), revision: repository.commit })))
    }
}
