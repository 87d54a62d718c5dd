//! Reads plain lists with one name on each line.

use std::path::PathBuf;

use crate::error::Result;
use crate::formats::Input;

/// Returns `names` together with the names in `files`, sorted and without repeats. Lines that start with `#` are
/// comments.
pub(crate) fn read_list(names: &[String], files: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = names.to_vec();
    for file in files {
        let (mut input, mut bytes) = (Input::open(file)?, Vec::new());
        while input.read_line(&mut bytes)? {
            let line = input.decode_line(&bytes);
            // A spreadsheet quotes a name that has a comma.
            let unquoted = line
                .trim()
                .strip_prefix('"')
                .and_then(|name| name.strip_suffix('"'))
                .filter(|name| !name.contains('"'));
            let name = unquoted.unwrap_or(line.trim());
            names.extend((!name.is_empty() && !line.trim().starts_with('#')).then(|| name.to_owned()));
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}
