//! Finds a corpus's files, and gives each the `source` that identifies it in the output.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Columns, pmc};
use crate::error::{AtPath, Error, Result};

/// Text to read.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "paths"))]
pub(crate) struct CorpusSettings {
    /// Files, folders or globs. The format and the compression are detected.
    #[schemars(length(min = 1))]
    pub paths: Vec<PathPattern>,
    pub columns: Columns,
    /// The last file of a PubMed baseline, such as pubmed26n1334. Once every file up to it is annotated, that baseline
    /// replaces all earlier years.
    #[schemars(extend("format" = "pubmed-file"))]
    pub baseline_end: Option<String>,
    /// The pipeline's own files and its output. They may lie inside a corpus folder, and are not read as texts.
    #[serde(skip)]
    pub own_files: Vec<PathBuf>,
}

/// A file, a folder or a glob.
#[derive(Clone, Deserialize, JsonSchema)]
#[schemars(with = "String", extend("format" = "path-pattern"))]
pub(crate) struct PathPattern {
    /// The folder that a relative pattern starts from. Characters such as `*` in it are taken literally.
    pub base: PathBuf,
    pub written: String,
    /// Whether it may match nothing. A mirror's folder is missing or empty until the first download.
    #[serde(default)]
    pub is_optional: bool,
}

#[derive(Clone)]
pub(crate) struct CorpusFile {
    pub path: PathBuf,
    pub source: String,
}

/// Whether this is a file that often lies in a corpus folder but holds no documents, such as a README or a checksum.
/// Such a file is skipped unless the pipeline names it in full.
pub(super) fn is_companion(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.starts_with('.')
        || name.starts_with("~$")
        || name == "desktop.ini"
        || name.starts_with("readme")
        || name == "thumbs.db"
        || ["_success", "_metadata", "_common_metadata", "_temporary"].contains(&&*name)
        || ["_started_", "_committed_"].iter().any(|start| name.starts_with(start))
        || [".md5", ".sha256", "_stats.html", ".dtd", ".part", ".partial", ".tmp"].iter().any(|end| name.ends_with(end))
}

impl CorpusSettings {
    /// Every file once, sorted by `source`.
    pub fn files(&self) -> Result<Vec<CorpusFile>> {
        let mut labels: BTreeMap<String, PathBuf> = BTreeMap::new();
        let mut seen = BTreeSet::new();
        let mut files = Vec::new();
        for pattern in &self.paths {
            let (folder, mut paths) = pattern.expand()?;
            if !pattern.base.join(&pattern.written).is_file() {
                let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
                let own: Vec<_> =
                    self.own_files.iter().map(real).filter(|own| !real(&folder).starts_with(own)).collect();
                paths.retain(|path| {
                    let path = real(path);
                    !own.iter().any(|own| path.starts_with(own))
                });
            }
            if paths.is_empty() {
                continue;
            }
            let label = label(&folder, &mut labels)?;
            for path in paths {
                if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                    let below = names(path.strip_prefix(&folder).unwrap_or(&path)).join("/");
                    files.push(CorpusFile { source: format!("{label}/{below}"), path });
                }
            }
        }
        pmc::keep_newest(&mut files, |file| &file.source);
        files.sort_by(|a, b| a.source.cmp(&b.source));
        match files.windows(2).find(|pair| pair[0].source == pair[1].source) {
            Some([a, b]) => Err(Error::Usage(format!(
                "{} and {} would both have the source {}: list a folder that holds both",
                a.path.display(),
                b.path.display(),
                a.source
            ))),
            _ => Ok(files),
        }
    }
}

/// Returns the start of the `source` of a folder's files. That is the folder's name, with as many parents as it takes
/// to differ from the folders of earlier entries: `texts`, or `b/texts` if `a/texts` came first.
fn label(folder: &Path, taken: &mut BTreeMap<String, PathBuf>) -> Result<String> {
    let real = folder.canonicalize().at(folder)?;
    // A symbolic link is labelled by its own name, so it can be pointed at a moved corpus without changing any
    // `source`.
    let written = std::path::absolute(folder).at(folder)?;
    let parts = names(if written.file_name().is_some() { &written } else { &real });
    let candidates = (0..parts.len()).rev().map(|start| parts[start..].join("/"));
    let label = candidates.into_iter().find(|label| taken.get(label).is_none_or(|owner| *owner == real));
    let label = label.unwrap_or_default();
    taken.insert(label.clone(), real);
    Ok(label)
}

fn names(path: &Path) -> Vec<String> {
    let normal = path.components().filter(|part| matches!(part, Component::Normal(_)));
    normal.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
}

impl PathPattern {
    /// Returns the deepest folder that the pattern names without a glob, and the files that the pattern matches.
    fn expand(&self) -> Result<(PathBuf, Vec<PathBuf>)> {
        let path = std::path::absolute(self.base.join(&self.written)).at(&self.base)?;
        if path.is_file() {
            return Ok((path.parent().unwrap_or(&path).to_owned(), vec![path]));
        }
        let mut files = Vec::new();
        let mut folder = std::path::absolute(self.base.join(".")).at(&self.base)?;
        let mut rest = Path::new(&self.written).components().peekable();
        while let Some(part) = rest.next_if(|part| folder.join(part).is_dir()) {
            folder.push(part);
        }
        let rest: PathBuf = rest.collect();
        let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(&rest);
        let matches = glob::glob(&pattern.to_string_lossy())
            .map_err(|error| Error::Usage(format!("{} is not a valid glob: {}", self.written, error.msg)))?;
        let mut visited = BTreeSet::new();
        if rest.as_os_str().is_empty() {
            walk(&folder, &mut visited, &mut files)?;
        } else {
            for found in matches {
                let found = found.at(&path)?;
                if !is_companion(&found) {
                    walk(&found, &mut visited, &mut files)?;
                }
            }
        }
        if files.is_empty() && !self.is_optional {
            return Err(Error::file(&path, "no corpus file matches this path"));
        }
        Ok((folder, files))
    }
}

fn walk(path: &Path, visited: &mut BTreeSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.to_owned());
    } else if visited.insert(path.canonicalize().at(path)?) {
        let entries = fs::read_dir(path).at(path)?.map(|entry| entry.map(|entry| entry.path()));
        for child in entries.collect::<Result<BTreeSet<_>, _>>().at(path)? {
            if !is_companion(&child) {
                walk(&child, visited, files)?;
            }
        }
    }
    Ok(())
}
