//! Whether a text uses a name as it uses its concept's other names. `tumor` stands where `cancer` does, so it means
//! that concept. `strain` does not stand where `sprain` does.

use foldhash::HashMap;

use super::contexts::{Background, Profile};
use super::usage::{Survey, Usage};
use crate::dictionary::ConceptId;
use crate::text::fold_words;

/// A name with fewer contexts than this is not compared.
const LEAST_CONTEXTS: usize = 8;
/// Names that have nothing to do with each other reach this cosine.
const CHANCE: f32 = 0.15;
const SYNONYMS_COUNTED: usize = 3;

/// For each concept, the folded names that the text uses often enough, with their profiles.
pub(super) struct Synonyms {
    background: Background,
    by_concept: HashMap<ConceptId, Vec<(Vec<u8>, Profile)>>,
}

impl Synonyms {
    pub fn new(survey: &Survey) -> Self {
        let (background, mut by_concept) = (Background::new(&survey.words), HashMap::<_, Vec<_>>::default());
        for usage in survey.names.values().filter(|usage| usage.contexts.len() >= LEAST_CONTEXTS) {
            by_concept
                .entry(usage.concept)
                .or_default()
                .push((fold_words(&usage.name), background.profile(&usage.contexts)));
        }
        Self { background, by_concept }
    }

    /// From 0, if no synonym is used alike, to about 1, if several are.
    pub fn agreement(&self, usage: &Usage) -> f32 {
        let (name, profile) = (fold_words(&usage.name), self.background.profile(&usage.contexts));
        // Another spelling of the same word is no witness, and nor is a name that contains it.
        let is_other = |other: &[u8]| !other.split(|&byte| byte == b' ').any(|word| word.get(..3) == name.get(..3));
        let others = self.by_concept.get(&usage.concept).into_iter().flatten().filter(|(other, _)| is_other(other));
        let mut cosines: Vec<_> = others.map(|(_, other)| (profile.cosine(other) - CHANCE).max(0.0)).collect();
        cosines.sort_unstable_by(|a, b| b.total_cmp(a));
        cosines.iter().take(SYNONYMS_COUNTED).sum()
    }
}
