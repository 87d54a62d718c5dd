//! Opens a model's indexes, or builds them again from its names if the stored ones cannot be trusted.

use std::path::Path;

use super::Card;
use super::checksums::{CONCEPTS, Checksums, INDEX};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::lexicon::Lexicon;
use crate::progress;
use crate::store::arrays::{ArrayFile, Loading};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexState {
    Sound,
    /// It has no checksum yet, but is what the model's names give.
    Unrecorded,
    /// Another release built it, by other rules.
    Outdated,
    Damaged,
}

/// The model's names must have been verified. Nothing is written.
pub(super) fn open(
    folder: &Path,
    card: &Card,
    checksums: &Checksums,
    loading: Loading,
) -> Result<(Lexicon, IndexState)> {
    let file = ArrayFile::open(&folder.join(INDEX), loading).ok();
    let matches = file.as_ref().zip(checksums.0.get(INDEX)).map(|(file, recorded)| file.checksum() == *recorded);
    if let Some(file) = file.as_ref().filter(|file| matches == Some(true) && Lexicon::is_current(file)) {
        return Ok((Lexicon::open(file)?, IndexState::Sound));
    }
    progress::detail(format_args!("{}: building the index from the model's names", folder.display()));
    let lexicon = Lexicon::new(Dictionary::load(&folder.join(CONCEPTS))?);
    let state = match &file {
        Some(file) if Lexicon::is_current(file) && lexicon.is_stored_in(file) => IndexState::Unrecorded,
        // Without checksums, either file may be the damaged one. An index that agrees with its own copy of the
        // names must not be overwritten.
        Some(file) if matches.is_none() && card.identity.is_none() && is_self_consistent(file) => {
            let remedy =
                format!("Restore the model's folder from a copy. If you trust {CONCEPTS}, delete {INDEX} instead");
            return Err(Error::file(
                folder,
                format_args!("{CONCEPTS} and {INDEX} disagree, so one is damaged. {remedy}"),
            ));
        }
        Some(file) if Lexicon::is_of_another_version(file) && matches != Some(false) => IndexState::Outdated,
        _ => IndexState::Damaged,
    };
    Ok((lexicon, state))
}

fn is_self_consistent(file: &ArrayFile) -> bool {
    let names = Lexicon::is_current(file).then(|| Dictionary::open_if_well_formed(file)).flatten();
    names.is_some_and(|names| Lexicon::new(names).is_stored_in(file))
}
