//! Saves a model that has one model's networks and other names.

use std::path::Path;

use super::checksums::TRAINING;
use super::trained::JOINT_CONCEPTS;
use super::{Card, Edits, Model, ModelFolder, trust_file};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::link::JointConcepts;
use crate::store::atomic;

impl ModelFolder {
    /// `None` if it has the names that it was trained on.
    pub fn edits(&self) -> Result<Option<Edits>> {
        self.is_edited().then(|| atomic::read_json(&self.path.join(Edits::FILE))).transpose()
    }

    pub fn is_edited(&self) -> bool {
        self.card.files.contains_key(Edits::FILE)
    }

    /// Writes `names`, which has no network, to `folder` with this model's networks. `old` are this model's own names.
    pub fn save_with_names(
        &self,
        old: &Dictionary,
        names: &Model,
        edits: Option<&Edits>,
        folder: &Path,
        card: &Card,
        relations: &Path,
    ) -> Result<Self> {
        let new = &names.lexicon.dictionary;
        Self::write(folder, card, |folder| {
            names.save_files(folder, card, relations, None::<&()>)?;
            edits.iter().try_for_each(|edits| atomic::write_json(&folder.join(Edits::FILE), edits))?;
            if self.card.files.contains_key(JOINT_CONCEPTS) {
                let mut concepts: JointConcepts = atomic::read_json(&self.path.join(JOINT_CONCEPTS))?;
                for row in &mut concepts.rows {
                    *row =
                        row.map(|concept| old.concept(concept)).and_then(|old| new.find(old.entity_type(), old.id()));
                }
                atomic::write_json(&folder.join(JOINT_CONCEPTS), &concepts)?;
            }
            let is_about_names =
                |name: &str| name == Edits::FILE || trust_file::FILES.contains(&name) || folder.join(name).exists();
            let is_lost = |name: &str| name == TRAINING && !self.path.join(name).exists();
            let mut networks = self.card.files.keys().filter(|name| !is_about_names(name) && !is_lost(name));
            networks.try_for_each(|name| atomic::copy(&self.path.join(name), &folder.join(name)))?;
            self.verify_essentials()
        })
    }
}
