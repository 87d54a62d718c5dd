//! `init`: a commented pipeline file for the user's files, or for the invented sample.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::dictionary;
use crate::error::{AtPath, Error, Result};
use crate::store::atomic;

const FILE: &str = "pipeline.yaml";
const SAMPLE: [(&str, &str); 4] = [
    ("sample/README.md", include_str!("../../pipelines/sample/README.md")),
    ("sample/pubmed/invented.xml", include_str!("../../pipelines/sample/pubmed/invented.xml")),
    ("sample/umls/MRCONSO.RRF", include_str!("../../pipelines/sample/umls/MRCONSO.RRF")),
    ("sample/umls/MRSTY.RRF", include_str!("../../pipelines/sample/umls/MRSTY.RRF")),
];
/// Git and many archivers drop an empty folder, so it gets a file.
const CORRECTIONS: (&str, &str) =
    ("corrections/README.md", "`syngen-pipeline run` applies the verdicts of every table in this folder.\n");
const PRESETS: [&str; 3] = ["disease", "chemical", "species"];

/// Writes `pipeline.yaml` in `folder`, and returns its path. Each of `dictionaries` is a path, or `TYPE=PATH`.
pub(crate) fn write(folder: &Path, dictionaries: &[String], corpus: &[PathBuf]) -> Result<PathBuf> {
    let path = folder.join(FILE);
    let sample = SAMPLE.iter().filter(|_| dictionaries.is_empty()).map(|(name, content)| (folder.join(name), content));
    if let Some(taken) = sample.clone().map(|(path, _)| path).chain([path.clone()]).find(|path| path.exists()) {
        return Err(Error::Usage(format!("{} exists already: remove it, or name another folder", taken.display())));
    }
    let (dictionaries, corpus) = match (dictionaries, corpus) {
        ([], []) => {
            sample.into_iter().try_for_each(|(path, content)| atomic::write(&path, content.as_bytes()))?;
            (vec![folder.join("sample/umls").to_string_lossy().into_owned()], vec![folder.join("sample/pubmed")])
        }
        _ => (dictionaries.to_vec(), corpus.to_vec()),
    };
    let mut entities: BTreeMap<String, String> = BTreeMap::new();
    for argument in &dictionaries {
        let named =
            argument.split_once('=').filter(|_| !Path::new(argument).exists() && !crate::fetch::is_url(argument));
        let file = named.map_or(argument.as_str(), |(_, file)| file);
        let is_url = crate::fetch::is_url(file);
        let is_umls = !is_url && dictionary::check_file(Path::new(file))?;
        let line =
            format!("      - path: {}\n", if is_url { quoted(file) } else { relative(Path::new(file), folder)? });
        let stem = file.trim_end_matches('/').rsplit(['/', '\\']).next().and_then(|name| name.split('.').next());
        let types = match named {
            Some((name, _)) => vec![name],
            None if is_umls => PRESETS.into(),
            None => vec![stem.filter(|stem| !stem.is_empty()).unwrap_or("term")],
        };
        for name in types {
            let filter = match is_umls {
                true if PRESETS.contains(&name) => format!("        preset: {name}\n"),
                true => {
                    "        # semantic_types: [T047, T191] # Without this, concepts of all types are kept.\n".into()
                }
                false => String::new(),
            };
            *entities.entry(name.to_owned()).or_default() += &(line.clone() + &filter);
        }
    }
    let entities: String =
        entities.iter().map(|(name, lines)| format!("  {}:\n    dictionary:\n{lines}", quoted(name))).collect();
    if let Some(missing) =
        corpus.iter().find(|path| !path.exists() && !path.to_string_lossy().contains(['*', '?', '[']))
    {
        return Err(Error::file(missing, "there is no such corpus file or folder"));
    }
    let paths =
        corpus.iter().map(|path| Ok(format!("    - {}\n", relative(path, folder)?))).collect::<Result<String>>()?;
    if !folder.join(CORRECTIONS.0).exists() {
        atomic::write(&folder.join(CORRECTIONS.0), CORRECTIONS.1.as_bytes())?;
    }
    let (before, rest) = include_str!("init.yaml").split_once("@paths\n").expect("the template has the mark");
    let (between, after) = rest.split_once("@entities\n").expect("the template has the mark");
    atomic::write(&path, [before, &paths, between, &entities, after].concat().as_bytes()).map(|()| path)
}

/// Writes a path for the pipeline file: relative to `folder` if it lies inside it, and otherwise absolute.
fn relative(path: &Path, folder: &Path) -> Result<String> {
    let (path, folder) = (std::path::absolute(path).at(path)?, std::path::absolute(folder).at(folder)?);
    let text = path.strip_prefix(&folder).unwrap_or(&path).to_string_lossy().into_owned();
    Ok(quoted(&if text.is_empty() || text.starts_with('~') { format!("./{text}") } else { text }))
}

/// Writes a text as a YAML scalar, quoted if need be. A `${` in it is escaped, so that it is not read as a variable.
fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
        && !["null", "true", "false"].contains(&&*text.to_lowercase());
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string().replace("${", r"\x24{") }
}
