//! Writes a result to where the user asked for it: a file, a symbolic link, a pipe, a device or standard output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::atomic::{self, PendingFile};
use crate::error::{AtPath, Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// `fill` returns its own error outside, and the destination's inside. Without a path, the result goes to
/// standard output. A regular file appears whole or not at all. A pipe that its reader has closed is no error.
pub(crate) fn write(to: Option<&Path>, fill: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>) -> Result<()> {
    let Some(path) = to else {
        let written = stream(io::stdout().lock(), fill)?;
        return written.map_err(|error| Error::Failed(format!("cannot write the result: {error}")));
    };
    let Some(file) = replaceable_file(path)? else {
        return stream(File::options().append(true).open(path).at(path)?, fill)?.at(path);
    };
    let mut out = BufWriter::new(PendingFile::create(&file)?);
    fill(&mut out)?.at(path)?;
    out.into_inner().at(path)?.commit()
}

pub(crate) fn write_text(to: Option<&Path>, text: &str) -> Result<()> {
    write(to, |out| Ok(out.write_all(text.as_bytes())))
}

/// Whether the path leads to a regular file, and not to a pipe, a device or an open descriptor.
pub(crate) fn is_file(path: &Path) -> bool {
    replaceable_file(path).is_ok_and(|file| file.is_some())
}

fn stream(out: impl Write, fill: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>) -> Result<io::Result<()>> {
    let mut out = BufWriter::new(out);
    Ok(match fill(&mut out)?.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    })
}

/// The regular file at the end of any links, which need not exist yet. `None` for anything else.
fn replaceable_file(path: &Path) -> Result<Option<PathBuf>> {
    let mut file = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(metadata) = file.symlink_metadata() else { return Ok(Some(file)) };
        let folder = atomic::parent(&file).canonicalize().at(path)?;
        // `/dev/stdout` leads to a descriptor. A file behind it is open already, perhaps for appending.
        if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
            return Ok(None);
        }
        if !metadata.is_symlink() {
            return Ok(metadata.is_file().then_some(file));
        }
        file = folder.join(fs::read_link(&file).at(path)?);
    }
    Err(Error::file(path, "its symbolic links form a loop"))
}
