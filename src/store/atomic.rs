//! Files that appear whole or not at all: temporary name, fsync, rename, fsync of the folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::faults;
use crate::error::{AtPath, Error, Result};

/// The temporary name of `a.json` is like `.a.json.Xy12ab.partial`.
const SUFFIX: &str = ".partial";
const RANDOM_CHARACTERS: usize = 6;

fn open_files() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files that this process is still writing, and exits at once.
pub(crate) fn abandon_and_exit(status: i32) -> ! {
    let paths = open_files();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    // `std::process::exit` would run libtorch's destructors while other threads still use it.
    signal_hook::low_level::exit(status)
}

/// A file under a temporary name, which no `*.parquet` glob matches. Dropping it removes it.
pub(crate) struct PendingFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl PendingFile {
    pub fn create(target: &Path) -> Result<Self> {
        let folder = parent(target);
        fs::create_dir_all(folder).at(folder)?;
        // Opened like any file, so that the umask decides who may read the output.
        let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let prefix = format!(".{}.", target.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.'));
        let mut paths = open_files();
        let file = tempfile::Builder::new()
            .prefix(&prefix)
            .rand_bytes(RANDOM_CHARACTERS)
            .suffix(SUFFIX)
            .make_in(folder, open)
            .at(target)?;
        paths.insert(file.path().to_owned());
        Ok(Self { file, target: target.to_owned() })
    }

    pub fn temporary_path(&self) -> &Path {
        self.file.path()
    }

    /// Commits it under another name, in a folder on the same disk.
    pub fn commit_as(mut self, target: &Path) -> Result<()> {
        fs::create_dir_all(parent(target)).at(target)?;
        self.target = target.to_owned();
        self.commit()
    }

    pub fn commit(mut self) -> Result<()> {
        faults::step().and_then(|()| self.file.as_file().sync_all()).at(&self.target)?;
        rename(self.file.path(), &self.target)?;
        self.file.disable_cleanup(true);
        Ok(())
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        open_files().remove(self.file.path());
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = PendingFile::create(path)?;
    file.write_all(bytes).at(path)?;
    file.commit()
}

/// Leaves the file alone if it has that content already.
pub(crate) fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { write(path, bytes) }
}

pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut file = PendingFile::create(to)?;
    io::copy(&mut File::open(from).at(from)?, &mut file).at(to)?;
    file.commit()
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())
}

/// Leaves the file alone if it has that content already.
pub(crate) fn update_json(path: &Path, value: &impl Serialize) -> Result<()> {
    update(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).at(path)?).at(path)
}

/// Renames a file and syncs its folder, so that the new name survives a power cut.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    faults::step().and_then(|()| fs::rename(from, to)).at(to)?;
    let folder = parent(to);
    if cfg!(unix) { File::open(folder).and_then(|folder| folder.sync_all()).at(folder) } else { Ok(()) }
}

fn spare_names(folder: &Path) -> [PathBuf; 2] {
    ["new.partial", "old.partial"].map(|extension| folder.with_extension(extension))
}

/// Replaces the folder `target` with the one that `fill` writes. The old one stays until the new one is whole.
pub(crate) fn replace_folder(target: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let [new, old] = spare_names(target);
    recover_folder(target)?;
    fs::create_dir_all(&new).at(&new)?;
    fill(&new)?;
    if target.exists() {
        rename(target, &old)?;
    }
    rename(&new, target)?;
    remove(&old)
}

/// Finishes or undoes a [`replace_folder`] that was cut short.
pub(crate) fn recover_folder(target: &Path) -> Result<()> {
    let [new, old] = spare_names(target);
    if old.exists() && new.exists() && !target.exists() {
        rename(&new, target)?;
    }
    remove(&old).and_then(|()| remove(&new))
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    let remove = |()| if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match faults::step().and_then(remove) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file(path, error)),
        _ => Ok(()),
    }
}

/// The names in a folder, sorted. A folder that is not there has none.
pub(crate) fn listing(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

pub(crate) fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Removes the temporary files that a killed run left in `folder`. A file is removed only if `accepts` returns true for
/// its target's name up to the first full stop.
pub(crate) fn remove_leftovers(folder: &Path, accepts: impl Fn(&str) -> bool) -> Result<()> {
    let is_leftover = |name: &&String| {
        let parts = name.strip_prefix('.').and_then(|name| name.strip_suffix(SUFFIX)?.rsplit_once('.'));
        parts.is_some_and(|(target, random)| {
            random.len() == RANDOM_CHARACTERS && accepts(target.split('.').next().unwrap_or(target))
        })
    };
    listing(folder).iter().filter(is_leftover).try_for_each(|name| remove(&folder.join(name)))
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
