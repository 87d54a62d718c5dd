//! Dictionaries that are given as URLs. Each is fetched once and then kept.

use std::path::{Path, PathBuf};

use super::client::{agent, shown};
use super::transfer;
use crate::error::{Error, Result};
use crate::progress;
use crate::store::{Fingerprint, atomic};

/// In a URL, this stands for the latest year for which the server has the file. NLM moves MeSH's files every year.
const YEAR: &str = "YYYY";

/// Where in `downloads` the file of a URL is kept.
pub(crate) fn local_path(url: &str, downloads: &Path) -> PathBuf {
    let name = shown(url).rsplit('/').next().unwrap_or_default().to_owned();
    let name: String = name.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c)).take(100).collect();
    let name = Some(name.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("dictionary");
    downloads.join(&Fingerprint::of(&url).0[..12]).join(name)
}

/// A file that has been fetched, and waits beside its place. Dropping it removes it.
pub(crate) struct Download {
    pub path: PathBuf,
    target: PathBuf,
}

impl Download {
    /// Fetches a file if it is missing, if it does not match `md5`, or if `refresh` is set. `check` must fail for a file
    /// that is not what was asked for, since some servers answer a wrong address with a page and no error.
    pub fn if_needed(
        url: &str,
        target: &Path,
        md5: Option<&str>,
        refresh: bool,
        check: impl Fn(&Path) -> Result<()>,
    ) -> Result<Option<Self>> {
        let is_right =
            || md5.is_none_or(|md5| transfer::md5_of(target).is_ok_and(|found| found.eq_ignore_ascii_case(md5)));
        if !refresh && target.is_file() && is_right() {
            return Ok(None);
        }
        // It keeps its name, from which a list's ids are made.
        let path = target.with_file_name(".new").join(target.file_name().unwrap_or_default());
        let (download, year) =
            (Self { path, target: target.into() }, jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).year());
        let mut urls = [year + 1, year, year - 1].map(|year| url.replace(YEAR, &year.to_string())).to_vec();
        urls.dedup();
        let mut causes = Vec::new();
        for url in urls {
            progress::note(format_args!("download: {}", shown(&url)));
            let checked = |()| check(&download.path).map_err(|error| download.explain(&url, error));
            match transfer::file(&agent(), &url, &download.path, md5).and_then(checked) {
                Ok(()) => return Ok(Some(download)),
                Err(Error::Failed(cause)) => causes.push(cause),
                Err(error) => return Err(error),
            }
        }
        Err(Error::Failed(causes.join("; ")))
    }

    /// An error about the waiting file is one about its URL.
    pub fn explain(&self, url: &str, error: Error) -> Error {
        match error {
            Error::File { path, cause } if path == self.path => transfer::failed(url, cause),
            error => error,
        }
    }

    pub fn commit(self) -> Result<()> {
        atomic::rename(&self.path, &self.target)
    }
}

impl Drop for Download {
    /// The folder stays if a broken transfer has left a part in it.
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).ok();
        self.path.parent().map(std::fs::remove_dir);
    }
}
