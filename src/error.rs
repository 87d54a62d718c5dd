//! The crate's one error type. Each message names the file, the place and the cause.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The arguments or the pipeline file are wrong.
    #[error("{0}")]
    Usage(String),
    /// A file cannot be read or written, or its content is wrong.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// A Parquet file that this program wrote cannot be decoded.
    #[error("{}: {cause}", path.display())]
    DamagedTable { path: PathBuf, cause: String },
    /// A folder or a model has a format or a version that this program does not know.
    #[error("{}: it was written by a newer release ({found}), and needs a newer syngen-pipeline", path.display())]
    Newer { path: PathBuf, found: String },
    /// A server stayed busy or out of reach, as opposed to lacking the file.
    #[error("cannot fetch {url}: {cause}, after six tries")]
    Unreachable { url: String, cause: String },
    #[error("another run holds the lock on {}", .0.display())]
    Locked(PathBuf),
    #[error("stopped by signal {0}; the next run goes on from here")]
    Stopped(i32),
    #[error("{0}")]
    Failed(String),
    /// A bug here or in a library.
    #[error("internal error, please report it: {0}")]
    Panic(String),
}

impl Error {
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn line(path: &Path, line: u64, cause: impl Display) -> Self {
        Self::file(path, format_args!("line {line}: {cause}"))
    }

    pub fn changed(path: &Path) -> Self {
        Self::file(path, "the file changed while it was being read: try again once it is complete")
    }

    /// Unwinds to the nearest [`catch_panic`]. Burn reports a device's failure by unwinding, so our own checks
    /// of a device do the same.
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

/// Attaches a path to any error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}

/// Runs `work`, and turns a panic (a bug here or in a library) into an ordinary error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let payload = match payload.downcast::<Error>() {
            Ok(raised) => return Err(*raised),
            Err(payload) => payload,
        };
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::Panic(text.into()))
    })
}
