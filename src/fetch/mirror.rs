//! Mirrors PubMed's baseline and update folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::Deserialize;
use ureq::Agent;

use super::transfer;
use crate::error::{Error, Result};
use crate::progress::Bar;
use crate::stop;
use crate::store::atomic;

/// A file in the mirror that holds the name of the last file in the server's baseline.
const BASELINE_END: &str = ".baseline-end";
/// When the server is busy or out of reach for this many files in a row, the rest are left for the next run.
const MOST_FAILURES: usize = 8;

/// A mirror of PubMed, which each run brings up to date. It is the default `corpus`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "url"))]
pub(crate) struct DownloadSettings {
    /// The address that has the folders `baseline` and `updatefiles`: https://ftp.ncbi.nlm.nih.gov/pubmed
    #[schemars(extend("format" = "url"))]
    pub url: String,
    /// Where to keep the files. Default: `downloads/pubmed` in the output folder.
    #[schemars(extend("format" = "path"))]
    pub folder: Option<PathBuf>,
    /// How many files are fetched at once. Default: 2.
    #[schemars(range(min = 1, max = 8))]
    pub connections: Option<usize>,
}

impl DownloadSettings {
    pub const FOLDERS: [&str; 2] = ["baseline", "updatefiles"];

    pub fn folder(&self, downloads: &Path) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| downloads.join("pubmed"))
    }

    /// Returns the name of the baseline's last file, as of the last time that the server was asked.
    pub fn baseline_end(&self, downloads: &Path) -> Option<String> {
        fs::read_to_string(self.folder(downloads).join(BASELINE_END)).ok()
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub fetched: usize,
    /// Each file or folder that failed, with its path relative to the mirror.
    pub failures: Vec<(String, Error)>,
}

/// Downloads the files that the mirror lacks. With `refresh`, it also downloads those that differ from the server's
/// checksums.
pub(crate) fn update(settings: &DownloadSettings, downloads: &Path, refresh: bool) -> Result<Outcome> {
    let (agent, folder, base) =
        (super::client::agent(), settings.folder(downloads), settings.url.trim_end_matches('/'));
    let (mut outcome, mut wanted) = (Outcome::default(), Vec::new());
    for part in DownloadSettings::FOLDERS {
        let url = format!("{base}/{part}/");
        let listed = transfer::text(&agent, &url).map(|page| file_names(&page)).and_then(|names| match names.last() {
            Some(last) if part == "baseline" => {
                atomic::update(&folder.join(BASELINE_END), last.as_bytes()).map(|()| names)
            }
            None if part == "baseline" => {
                Err(transfer::failed(&url, "the page lists no file like pubmed26n0001.xml.gz"))
            }
            _ => Ok(names),
        });
        match listed {
            Ok(names) => wanted.extend(names.iter().map(|name| format!("{part}/{name}"))),
            Err(error) => outcome.failures.push((part.to_owned(), error)),
        }
    }
    wanted.retain(|name| refresh || !folder.join(name).is_file());
    let bar = Bar::new("download", wanted.len() as u64);
    let state = Mutex::new((wanted.iter(), &mut outcome, 0));
    let state = || state.lock().expect("no holder panics");
    let next = || Some(state()).filter(|state| state.2 < MOST_FAILURES && stop::check().is_ok())?.0.next();
    let work = || {
        for name in std::iter::from_fn(next) {
            let result = fetch(&agent, &format!("{base}/{name}"), &folder.join(name));
            let (_, outcome, in_a_row) = &mut *state();
            *in_a_row = if matches!(result, Err(Error::Unreachable { .. })) { *in_a_row + 1 } else { 0 };
            match result {
                Ok(was_fetched) => outcome.fetched += usize::from(was_fetched),
                Err(error) => outcome.failures.push((name.clone(), error)),
            }
            bar.advance(1);
        }
    };
    std::thread::scope(|scope| (0..settings.connections.unwrap_or(2)).for_each(|_| drop(scope.spawn(work))));
    stop::check().map(|()| outcome)
}

/// Downloads a file unless a copy with the server's checksum is here. Returns whether it was downloaded.
fn fetch(agent: &Agent, url: &str, path: &Path) -> Result<bool> {
    let checksum_url = format!("{url}.md5");
    let text = transfer::text(agent, &checksum_url)?;
    let md5 = text.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| super::is_md5(word));
    let md5 = md5.ok_or_else(|| transfer::failed(&checksum_url, "the reply holds no MD5"))?;
    if path.is_file() && transfer::md5_of(path)?.eq_ignore_ascii_case(md5) {
        return Ok(false);
    }
    transfer::file(agent, url, path, Some(md5)).map(|()| true)
}

/// Finds the names like `pubmed26n0001.xml.gz` in a folder's listing. No other names are accepted, so a server cannot
/// make us write anywhere else.
fn file_names(page: &str) -> BTreeSet<String> {
    let is_name = |word: &&str| {
        let numbers = word.strip_prefix("pubmed").and_then(|rest| rest.strip_suffix(".xml.gz")?.split_once('n'));
        let is_number = |digits: &str| (1..10).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
        numbers.is_some_and(|(year, number)| is_number(year) && is_number(number))
    };
    page.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(is_name).map(str::to_owned).collect()
}
