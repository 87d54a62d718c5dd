//! Hashes that say whether a stage's result can be reused.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::atomic;
use crate::error::{AtPath, Result};

/// 128 bits of BLAKE3, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Fingerprint(pub String);

impl Fingerprint {
    pub fn of(value: &impl Serialize) -> Self {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, value).expect("settings can be written as JSON");
        Self::finish(&hasher)
    }

    fn finish(hasher: &blake3::Hasher) -> Self {
        Self(hasher.finalize().to_hex()[..32].to_owned())
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    modified_ns: u64,
    content: Fingerprint,
}

/// Fingerprints of files' contents. A file is read again only if its size or time has changed.
pub(crate) struct FileHashes {
    path: PathBuf,
    known: Mutex<BTreeMap<String, Stamp>>,
}

impl FileHashes {
    /// A missing or damaged cache only costs time.
    pub fn load(path: PathBuf) -> Self {
        Self { known: Mutex::new(atomic::read_json(&path).unwrap_or_default()), path }
    }

    pub fn of(&self, file: &Path) -> Result<Fingerprint> {
        let metadata = fs::metadata(file).at(file)?;
        let modified = metadata.modified().at(file)?.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (size, modified_ns) = (metadata.len(), modified.as_nanos() as u64);
        let key = std::path::absolute(file).at(file)?.to_string_lossy().into_owned();
        let known = || self.known.lock().expect("no holder panics");
        if let Some(stamp) = known().get(&key).filter(|s| (s.size, s.modified_ns) == (size, modified_ns)) {
            return Ok(stamp.content.clone());
        }
        let content = Fingerprint::finish(blake3::Hasher::new().update_reader(File::open(file).at(file)?).at(file)?);
        known().insert(key, Stamp { size, modified_ns, content: content.clone() });
        Ok(content)
    }

    pub fn save(&self) -> Result<()> {
        // Runs over other parts of the corpus may have added to the file.
        let mut all: BTreeMap<String, Stamp> = atomic::read_json(&self.path).unwrap_or_default();
        all.extend(self.known.lock().expect("no holder panics").clone());
        atomic::update(&self.path, &serde_json::to_vec(&all).at(&self.path)?)
    }
}
