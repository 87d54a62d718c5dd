//! Opens a model's indexes, or builds them again from its names if the stored ones cannot be trusted.

use std::path::Path;

use super::checksums::{CONCEPTS, Checksums, INDEX};
use crate::dictionary::Dictionary;
use crate::error::Result;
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
pub(super) fn open(folder: &Path, checksums: &Checksums, loading: Loading) -> Result<(Lexicon, IndexState)> {
    let file = ArrayFile::open(&folder.join(INDEX), loading).ok();
    let matches = file.as_ref().zip(checksums.0.get(INDEX)).map(|(file, recorded)| file.checksum() == *recorded);
    if let Some(file) = file.as_ref().filter(|file| matches == Some(true) && Lexicon::is_current(file)) {
        return Ok((Lexicon::open(file)?, IndexState::Sound));
    }
    progress::detail(format_args!("{}: building the index from the model's names", folder.display()));
    let lexicon = Lexicon::new(Dictionary::load(&folder.join(CONCEPTS))?);
    let state = match &file {
        Some(file) if Lexicon::is_current(file) && lexicon.is_stored_in(file) => IndexState::Unrecorded,
        Some(file) if Lexicon::is_of_another_version(file) && matches != Some(false) => IndexState::Outdated,
        _ => IndexState::Damaged,
    };
    Ok((lexicon, state))
}
