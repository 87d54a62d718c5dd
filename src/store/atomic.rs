//! Files that appear whole or not at all: temporary name, fsync, rename, fsync of the folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::{AtPath, Error, Result};

const SUFFIX: &str = ".partial";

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
        let file = tempfile::Builder::new().prefix(".").suffix(SUFFIX).make_in(folder, open).at(target)?;
        Ok(Self { file, target: target.to_owned() })
    }

    pub fn temporary_path(&self) -> &Path {
        self.file.path()
    }

    pub fn commit(self) -> Result<()> {
        self.file.as_file().sync_all().at(&self.target)?;
        self.file.persist(&self.target).at(&self.target)?;
        sync_folder(parent(&self.target))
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

pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut file = PendingFile::create(to)?;
    io::copy(&mut File::open(from).at(from)?, &mut file).at(to)?;
    file.commit()
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).at(path)?).at(path)
}

/// Replaces the folder `target` with the one that `fill` writes. The old one stays until the new one is whole.
pub(crate) fn replace_folder(target: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let (new, old) = (target.with_extension("new.partial"), target.with_extension("old.partial"));
    remove(&new)?;
    fs::create_dir_all(&new).at(&new)?;
    fill(&new)?;
    remove(&old)?;
    if target.exists() {
        fs::rename(target, &old).at(target)?;
    }
    fs::rename(&new, target).at(target)?;
    sync_folder(parent(target))?;
    remove(&old)
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file(path, error)),
        _ => Ok(()),
    }
}

/// Removes the temporary files that a killed run left in `folder`.
pub(super) fn remove_leftovers(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with('.') && name.ends_with(SUFFIX)) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) { File::open(folder).and_then(|folder| folder.sync_all()).at(folder) } else { Ok(()) }
}
