//! `format.json`: the format, the versions and the defaults that a folder keeps until `run --upgrade`.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Output;
use crate::error::Error;
use crate::error::Result;
use crate::model::{Card, ModelFolder};
use crate::store::table;
use crate::store::{Fingerprint, atomic};
use crate::versions::{self, Versions};

/// Format 1 recorded no defaults, and these are the ones that it had.
const DEFAULTS_OF_FORMAT_1: &str = include_str!("defaults-of-format-1.json");

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FolderRecord {
    pub format_version: u32,
    /// Those of the program that created or last upgraded the folder. What is older than that is stale.
    pub versions: Versions,
    /// A part of a pipeline file, which supplies the settings that the user's own file leaves out.
    pub defaults: Json,
}

/// The only part of a newer release's file that is sure to be readable.
#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

impl FolderRecord {
    pub fn current(defaults: Json) -> Self {
        Self { format_version: versions::FORMAT, versions: Versions::CURRENT, defaults }
    }

    /// `None` for a folder that holds no work yet. One that a newer release has written to is refused.
    pub fn read(output: &Output) -> Result<Option<Self>> {
        let path = output.record();
        let manifests = output.committed_shards().into_iter().map(|shard| output.manifest(&shard));
        let mut newest = None;
        for file in [path.clone(), output.model().join(Card::FILE)].into_iter().chain(manifests) {
            let Ok(Versioned { format_version }) = atomic::read_json(&file) else { continue };
            if format_version > versions::FORMAT {
                return Err(Error::Newer { path: file, found: format!("format version {format_version}") });
            }
            newest = newest.max(Some(format_version));
        }
        if !path.exists() {
            // A first training that was stopped has left only its text.
            let begun = || table::footer(&output.sample())?.format_version();
            return Ok(newest.or_else(begun).map(|format| Self::inferred(output, format)));
        }
        let record: Self = atomic::read_json(&path)?;
        if Versions::CURRENT.is_older_than(record.versions) {
            return Err(Error::Newer { path, found: "later rules or networks".into() });
        }
        Ok(Some(record))
    }

    /// For a folder of format 1, or a later one that has lost its record.
    fn inferred(output: &Output, format_version: u32) -> Self {
        let (versions, defaults) = match ModelFolder::open(&output.model()) {
            _ if format_version == 1 => {
                (Versions::of_format_1(), serde_json::from_str(DEFAULTS_OF_FORMAT_1).expect("it is JSON"))
            }
            Ok(model) => (model.card.versions, model.card.defaults),
            Err(_) => (Versions::CURRENT, Json::Null),
        };
        Self { format_version, versions, defaults }
    }

    pub fn save(&self, output: &Output) -> Result<()> {
        atomic::update_json(&output.record(), self)
    }

    /// Whether the model was trained before the folder's last upgrade.
    pub fn outdates(&self, card: &Card) -> bool {
        card.format_version < self.format_version || card.versions.is_older_than(self.versions)
    }

    /// Makes a fingerprint depend on the folder's format and rules, so that an upgrade changes it.
    /// The fingerprints of format 1 stay as they are.
    pub fn qualify(&self, fingerprint: Fingerprint) -> Fingerprint {
        match self.format_version {
            1 => fingerprint,
            format => Fingerprint::of(&(fingerprint, format, self.versions.rules)),
        }
    }
}
