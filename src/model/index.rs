//! Opens a model's indexes, or builds them again from its names if the stored ones cannot be trusted.

use std::path::{Path, PathBuf};

use super::Card;
use super::checksums::{CONCEPTS, Checksums, INDEX, cache_folder};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::lexicon::Lexicon;
use crate::store::arrays::{ArrayFile, Loading};
use crate::store::{Fingerprint, atomic};
use crate::{progress, versions};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexState {
    Sound,
    /// It has no checksum yet, but shows no damage.
    Unrecorded,
    Damaged,
}

/// The model's names must have been verified. Nothing is written to its folder.
///
/// A sound index that another release built by other rules stays as it is. Its replacement is kept in the user's cache.
pub(super) fn open(
    folder: &Path,
    card: &Card,
    checksums: &Checksums,
    loading: Loading,
) -> Result<(Lexicon, IndexState)> {
    let file = ArrayFile::open(&folder.join(INDEX), loading).ok();
    let matches = file.as_ref().zip(checksums.0.get(INDEX)).map(|(file, recorded)| file.checksum() == *recorded);
    let spare = cache_path(checksums);
    if let Some(file) = file.as_ref().filter(|_| matches == Some(true)) {
        let lexicon =
            if Lexicon::is_current(file) { Some(Lexicon::open(file)?) } else { open_cached(spare.as_deref(), loading) };
        if let Some(lexicon) = lexicon {
            return Ok((lexicon, IndexState::Sound));
        }
    }
    progress::detail(format_args!("{}: building the index from the model's names", folder.display()));
    let lexicon = Lexicon::new(Dictionary::load(&folder.join(CONCEPTS))?);
    let Some(file) = file.filter(|_| matches != Some(false)) else { return Ok((lexicon, IndexState::Damaged)) };
    let has_other_names =
        Dictionary::open_if_well_formed(&file).map(|names| names.checksum() != lexicon.dictionary.checksum());
    let state = match has_other_names {
        // Without checksums, either file may be the damaged one, and so neither may be overwritten.
        Some(true) if card.identity.is_none() => {
            let remedy =
                format!("Restore the model's folder from a copy. If you trust {CONCEPTS}, delete {INDEX} instead");
            return Err(Error::file(
                folder,
                format_args!("{CONCEPTS} and {INDEX} disagree, so one is damaged. {remedy}"),
            ));
        }
        Some(false) if Lexicon::is_current(&file) && lexicon.is_stored_in(&file) => IndexState::Unrecorded,
        Some(false) if Lexicon::is_of_another_version(&file) => {
            // A cache that cannot be written only costs time.
            spare.map_or(Ok(()), |spare| save_cached(&lexicon, &spare)).unwrap_or_else(progress::detail);
            if matches.is_some() { IndexState::Sound } else { IndexState::Unrecorded }
        }
        _ => IndexState::Damaged,
    };
    Ok((lexicon, state))
}

/// Where the index of these names, in today's version, is cached.
fn cache_path(checksums: &Checksums) -> Option<PathBuf> {
    let name = Fingerprint::of(&(checksums.0.get(CONCEPTS)?, versions::NAME_INDEX, versions::TRIGRAM_INDEX));
    Some(cache_folder()?.join("indexes").join(format!("{}.safetensors", name.0)))
}

fn open_cached(path: Option<&Path>, loading: Loading) -> Option<Lexicon> {
    let (file, recorded) =
        (ArrayFile::open(path?, loading).ok()?, atomic::read_json(&path?.with_extension("json")).ok()?);
    (file.checksum() == recorded).then(|| Lexicon::open(&file).ok())?
}

fn save_cached(lexicon: &Lexicon, path: &Path) -> Result<()> {
    lexicon.save(path)?;
    atomic::write_json(&path.with_extension("json"), &Fingerprint::of_file(path)?)
}
