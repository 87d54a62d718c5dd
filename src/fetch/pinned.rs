//! Dictionaries that are given as URLs. Each is fetched once and then kept.

use std::path::{Path, PathBuf};

use super::client::agent;
use super::transfer;
use crate::error::Result;
use crate::progress;
use crate::store::Fingerprint;

/// Where in `downloads` the file of a URL is kept.
pub(crate) fn local_path(url: &str, downloads: &Path) -> PathBuf {
    let name = transfer::shown(url).rsplit('/').next().unwrap_or_default().to_owned();
    let name: String = name.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c)).take(100).collect();
    let name = Some(name.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("dictionary");
    downloads.join(&Fingerprint::of(&url).0[..12]).join(name)
}

/// Downloads a file if it is missing, if it does not match `md5`, or if `refresh` is set. Returns whether it did.
pub(crate) fn pinned(url: &str, path: &Path, md5: Option<&str>, refresh: bool) -> Result<bool> {
    let is_right = || md5.is_none_or(|md5| transfer::md5_of(path).is_ok_and(|found| found.eq_ignore_ascii_case(md5)));
    if !refresh && path.is_file() && is_right() {
        return Ok(false);
    }
    progress::note(format_args!("download: {}", transfer::shown(url)));
    transfer::file(&agent(), url, path, md5).map(|()| true)
}
