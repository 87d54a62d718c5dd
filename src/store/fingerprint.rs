//! Hashes of settings and of files. They say whether a result can be reused, and whether a file is damaged.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::atomic;
use crate::error::Error;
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

    /// Uses all cores.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::finish(blake3::Hasher::new().update_rayon(bytes))
    }

    /// Reads the whole file.
    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self::finish(blake3::Hasher::new().update_reader(File::open(path).at(path)?).at(path)?))
    }

    pub fn finish(hasher: &blake3::Hasher) -> Self {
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
        let (key, (size, modified_ns)) = (key(file)?, size_and_time(&fs::metadata(file).at(file)?));
        if let Some(stamp) = self.known().get(&key).filter(|s| (s.size, s.modified_ns) == (size, modified_ns)) {
            return Ok(stamp.content.clone());
        }
        self.refresh(file)
    }

    /// Reads the file whatever is known of it.
    fn refresh(&self, file: &Path) -> Result<Fingerprint> {
        let (watch, (size, modified_ns)) = (ChangeWatch::start([file]), size_and_time(&fs::metadata(file).at(file)?));
        let content = Fingerprint::of_file(file)?;
        watch.check()?;
        self.known().insert(key(file)?, Stamp { size, modified_ns, content: content.clone() });
        Ok(content)
    }

    /// For a file that has just been written, and need not be read for its fingerprint.
    pub fn remember(&self, file: &Path, content: Fingerprint) {
        if let (Ok(key), Ok((size, modified_ns))) = (key(file), fs::metadata(file).map(|found| size_and_time(&found))) {
            self.known().insert(key, Stamp { size, modified_ns, content });
        }
    }

    /// The file is read again the next time that it is asked for, also by a later run.
    pub fn forget(&self, file: &Path) {
        if let Ok(key) = key(file) {
            // No file has this size, and unlike a removal it survives the merge in `save`.
            self.known().entry(key).and_modify(|stamp| stamp.size = u64::MAX);
        }
    }

    /// Whether the file has this fingerprint. It is read again before the answer is no, because a file
    /// can change twice within the precision of its time.
    pub fn confirms(&self, file: &Path, expected: &Fingerprint) -> bool {
        [Self::of, Self::refresh].iter().any(|hash| hash(self, file).is_ok_and(|found| found == *expected))
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<String, Stamp>> {
        self.known.lock().expect("no holder panics")
    }

    pub fn save(&self) -> Result<()> {
        // Runs over other parts of the corpus may have added to the file.
        let mut all: BTreeMap<String, Stamp> = atomic::read_json(&self.path).unwrap_or_default();
        all.extend(self.known().clone());
        atomic::update(&self.path, &serde_json::to_vec(&all).at(&self.path)?)
    }
}

fn key(file: &Path) -> Result<String> {
    Ok(std::path::absolute(file).at(file)?.to_string_lossy().into_owned())
}

fn size_and_time(metadata: &Metadata) -> (u64, u64) {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (metadata.len(), modified.unwrap_or_default().as_nanos() as u64)
}

/// Notices when files are written to while they are being read.
pub(crate) struct ChangeWatch(Vec<(PathBuf, Option<State>)>);

/// A file's size and time, and the time of its last change, which a copy cannot set back.
type State = ((u64, u64), [i64; 2]);

impl ChangeWatch {
    pub fn start(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(files.into_iter().map(|file| (file.as_ref().to_owned(), state(file.as_ref()))).collect())
    }

    /// Fails if a file has changed since the start.
    pub fn check(&self) -> Result<()> {
        self.0
            .iter()
            .find(|(file, before)| state(file) != *before)
            .map_or(Ok(()), |(file, _)| Err(Error::changed(file)))
    }
}

fn state(file: &Path) -> Option<State> {
    let metadata = fs::metadata(file).ok()?;
    #[cfg(unix)]
    let changed = [std::os::unix::fs::MetadataExt::ctime, std::os::unix::fs::MetadataExt::ctime_nsec];
    #[cfg(not(unix))]
    let changed = [|_: &Metadata| 0; 2];
    Some((size_and_time(&metadata), changed.map(|part| part(&metadata))))
}
