//! Reads plain lists with one name on each line.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::Result;
use crate::formats::Input;

/// Returns `names` together with the names in `files`, sorted and without repeats. Lines that start with `#` are
/// comments.
pub(crate) fn read_list(names: &[String], files: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = BTreeSet::from_iter(names.to_vec());
    for file in files {
        let (mut input, mut bytes) = (Input::open(file)?, Vec::new());
        while input.read_line(&mut bytes)? {
            let line = input.decode_line(&bytes);
            let name = unquoted(&line);
            names.extend((!name.is_empty() && !line.trim().starts_with('#')).then(|| name.to_owned()));
        }
    }
    Ok(names.into_iter().collect())
}

/// The name on a line. A spreadsheet quotes one that has a comma.
pub(crate) fn unquoted(line: &str) -> &str {
    let inside = line.trim().strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    inside.filter(|name| !name.contains('"')).unwrap_or(line.trim())
}
