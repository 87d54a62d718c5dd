//! Finds an RRF table of a UMLS release, whole or in parts, and streams its rows.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};
use crate::formats::Input;

pub(super) struct Table {
    pub parts: Vec<PathBuf>,
    /// The name that a further part would have, if the table is split.
    pub next_part: Option<String>,
}

/// The files in `folder` by their names in upper case, without a compression's ending.
fn listing(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder).at(folder)?.flatten().map(|entry| entry.path()).collect();
    // Of `x` and `x.gz`, the plain one is entered last, and wins.
    paths.sort_by(|a, b| b.cmp(a));
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    Ok(paths
        .into_iter()
        .map(|path| (name(&path).trim_end_matches(".GZ").trim_end_matches(".ZST").into(), path))
        .collect())
}

/// The folder with the tables: `path` itself, its `META`, or the folder of a named MRCONSO file.
pub(super) fn folder(path: &Path) -> PathBuf {
    match path.parent() {
        Some(parent) if path.is_file() => parent.join("."),
        _ if path.join("META").is_dir() => path.join("META"),
        _ => path.to_owned(),
    }
}

pub(super) fn has_table(folder: &Path, table: &str) -> Result<bool> {
    let whole = format!("{table}.RRF");
    let is_part = |ending: &str| ending.is_empty() || ending.len() == ".aa".len();
    Ok(listing(folder)?.keys().any(|name| name.strip_prefix(&whole).is_some_and(is_part)))
}

impl Table {
    pub fn find(folder: &Path, table: &str) -> Result<Self> {
        let mut files = listing(folder)?;
        if let Some(whole) = files.remove(&format!("{table}.RRF")) {
            return Ok(Self { parts: vec![whole], next_part: None });
        }
        let mut names = ('a'..='z').flat_map(|a| ('a'..='z').map(move |b| format!("{table}.RRF.{a}{b}")));
        let mut parts = Vec::new();
        let next_part = names.find(|name| files.remove(&name.to_uppercase()).map(|part| parts.push(part)).is_none());
        let prefix = format!("{table}.RRF.");
        let cause = if files.keys().any(|name| name.strip_prefix(&prefix).is_some_and(|rest| rest.len() == 2)) {
            format!("the part {} is missing", next_part.unwrap_or_default())
        } else if !parts.is_empty() {
            return Ok(Self { parts, next_part });
        } else if files.keys().any(|name| name.ends_with(".NLM")) {
            format!(
                "{table}.RRF is still packed: unzip the *-meta.nlm archives, and give the META folder that they hold"
            )
        } else {
            format!("the folder has no {table}.RRF; for a dictionary that is not UMLS, give the file itself")
        };
        Err(Error::file(folder, cause))
    }

    /// Calls `visit` with the `N` fields of each row.
    pub fn read<const N: usize>(&self, mut visit: impl FnMut([&str; N]) -> Result<()>) -> Result<()> {
        let mut input = Input::open_parts(&self.parts)?;
        let mut line = Vec::new();
        while input.read_line(&mut line)? {
            if line.is_empty() {
                continue;
            }
            let row = str::from_utf8(&line).map_err(|_| "not valid UTF-8".to_owned()).and_then(fields);
            match (row, &self.next_part) {
                (Ok(row), _) => visit(row)?,
                (Err(cause), next_part) => {
                    let error = input.error(cause);
                    return Err(match next_part {
                        Some(part) if !input.read_line(&mut line)? => self.missing(part, "the last row is cut off"),
                        _ => error,
                    });
                }
            }
        }
        Ok(())
    }

    pub fn missing(&self, part: &str, sign: &str) -> Error {
        Error::file(&self.parts[self.parts.len() - 1], format_args!("{sign}, so the next part, {part}, is missing"))
    }
}

fn fields<const N: usize>(line: &str) -> Result<[&str; N], String> {
    let mut fields = [""; N];
    let (mut count, mut start) = (0, 0);
    for bar in memchr::memchr_iter(b'|', line.as_bytes()) {
        if let Some(field) = fields.get_mut(count) {
            *field = &line[start..bar];
        }
        (count, start) = (count + 1, bar + 1);
    }
    if count == N { Ok(fields) } else { Err(format!("expected {N} fields that each end in a bar, but found {count}")) }
}
