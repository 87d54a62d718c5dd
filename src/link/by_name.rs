//! Links a mention by its spelling: to an exact name, else to a similar name, else to a name within it.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Link, LinkContext, LinkKind, LinkQuery, Linker};
use crate::dictionary::Concept;
use crate::lexicon::{Lexicon, natural_form};
use crate::text::{fold_words, is_function_word};

/// A short form keeps its concept if that is among this many nearest to its long form, and this similar to it.
const CONFIRMING_CONCEPTS: usize = 5;
const CONFIRMING_SIMILARITY: f32 = 0.5;
/// A concept may have thousands of names, and its first ones are enough to judge by.
const NAMES_TRIED: usize = 64;
/// Two words are forms of one if they are at least this alike.
const WORD_SIMILARITY: f64 = 0.6;

/// How often the name at a mention's head has the gold concept on dev, where nothing better was found.
const HEAD_CONFIDENCE: f32 = 0.1;

pub(crate) struct NameLinker {
    pub lexicon: Arc<Lexicon>,
    /// The least similarity to a name for a mention to get its concept.
    pub threshold: f32,
}

impl NameLinker {
    /// The first `count` of the concepts that have the text as a name, and then of the `others`.
    pub(super) fn after_exact(
        &self,
        text: &str,
        entity_type: usize,
        others: impl Iterator<Item = Link>,
        count: usize,
    ) -> Vec<Link> {
        let exact = self.lexicon.matcher.lookup_all(text, entity_type);
        let share = |position: usize| Link::exact(exact[position]).confidence / exact.len() as f32;
        let mut links: Vec<_> =
            (0..exact.len()).map(|at| Link { confidence: share(at), ..Link::exact(exact[at]) }).collect();
        let left = 1.0 - links.iter().map(|link| link.confidence).sum::<f32>();
        links.extend(
            others
                .filter(|link| !exact.contains(&link.concept))
                .map(|link| Link { confidence: left * link.confidence, ..link }),
        );
        links.truncate(count);
        links
    }

    fn search(&self, text: &str, entity_type: usize) -> Option<Link> {
        let exact = self.lexicon.matcher.lookup(text, entity_type).map(Link::exact);
        exact.or_else(|| self.lexicon.trigrams[entity_type].best_above(text, self.threshold).map(Link::from))
    }
}

impl Linker for NameLinker {
    fn link(&self, mention: &LinkQuery, document: &LinkContext) -> Option<Link> {
        if mention.suggestion.is_some_and(|link| link.kind == LinkKind::Exact) {
            return mention.suggestion;
        }
        let text = document.glossary.expand(document.tokens, mention.span);
        let is_acceptable = |link: &Link| match link.kind {
            LinkKind::Exact | LinkKind::Broader(_) | LinkKind::Corrected => true,
            LinkKind::Context => !mention.is_guess,
            LinkKind::Similar(similarity) => {
                let concept = self.lexicon.dictionary.concept(link.concept);
                similarity >= self.threshold
                    && agrees_on_non(&text, concept)
                    && (!mention.is_guess || has_all_words(&text, concept))
            }
        };
        let link = mention.suggestion.or_else(|| self.search(&text, mention.entity_type));
        link.filter(is_acceptable).or_else(|| name_at_head(mention, document))
    }

    fn accepts(&self, text: &str, link: Link) -> bool {
        let concept = self.lexicon.dictionary.concept(link.concept);
        link.kind == LinkKind::Exact
            || link.score() >= self.threshold && agrees_on_non(text, concept) && has_all_words(text, concept)
    }

    fn link_short_form(&self, short: &str, long: &str, entity_type: usize) -> Option<Link> {
        let concept = self.lexicon.matcher.lookup(short, entity_type)?;
        // A concept that has only short names has nothing to compare the long form with.
        // And a symbol such as `HER2` is too distinctive to mean something else.
        let count = |test: fn(&char) -> bool| short.chars().filter(test).count();
        let is_distinctive = count(char::is_ascii_digit) > 0 && count(char::is_ascii_alphabetic) > 2;
        if is_distinctive || !self.lexicon.dictionary.concept(concept).spells_out(short) {
            return Some(Link::exact(concept));
        }
        // Most long forms that come this far are of something else, and this tells far sooner than a search.
        let parts: HashSet<_> = fold_words(long).array_windows::<4>().copied().collect();
        let shares_a_part = |name: &str| {
            name.as_bytes()
                .array_windows()
                .any(|part: &[u8; 4]| parts.contains(&part.map(|byte| byte.to_ascii_lowercase())))
        };
        self.lexicon.dictionary.concept(concept).names().any(shares_a_part).then_some(())?;
        let nearest = self.lexicon.trigrams[entity_type].nearest(long, CONFIRMING_CONCEPTS).into_iter();
        nearest
            .filter(|near| near.similarity >= CONFIRMING_SIMILARITY)
            .find(|near| near.concept == concept)
            .map(Link::from)
    }

    fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Link> {
        let similar = self.lexicon.trigrams[entity_type].nearest(text, count).into_iter().map(Link::from);
        self.after_exact(text, entity_type, similar, count)
    }
}

/// `non-small cell lung cancer` is spelt much like `small cell lung cancer`, and is the opposite.
fn agrees_on_non(text: &str, concept: Concept) -> bool {
    let has_non = |text: &str| {
        text.split([' ', '-']).any(|word| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("non")))
    };
    concept.names().take(NAMES_TRIED).any(|name| has_non(name) == has_non(text))
}

/// Whether the text has a form of every word of one of the concept's names. `chromosome 12` is very
/// like `ring chromosome 12`, and `C. ciliata` like `B. ciliata`, but the word that they lack makes the concept.
fn has_all_words(text: &str, concept: Concept) -> bool {
    let words =
        |text: &str| String::from_utf8_lossy(&fold_words(text)).split(' ').map(str::to_owned).collect::<Vec<_>>();
    let ours = words(text);
    let has = |word: &String| {
        is_function_word(word) && word.len() > 1
            || ours.iter().any(|our| strsim::normalized_levenshtein(our, word) >= WORD_SIMILARITY)
    };
    concept.names().take(NAMES_TRIED).any(|name| words(&natural_form(name)).iter().all(has))
}

/// The concept of the longest name that says what kind of thing the mention is: `cystitis` in `hemorrhagic cystitis`
/// and in `cystitis of infants`, but not `sodium` in `sodium polyacrylate`.
pub(super) fn name_at_head(mention: &LinkQuery, LinkContext { tokens, names, .. }: &LinkContext) -> Option<Link> {
    let from_start = names[names.partition_point(|name| name.span.start < mention.span.start)..].iter();
    let inside = from_start.take_while(|name| name.span.start < mention.span.end);
    let inside = inside.filter(|name| name.span.end <= mention.span.end && name.entity_type == mention.entity_type);
    let is_label = |index: usize| {
        let word = tokens.get(index);
        matches!(word, "type" | "strain") || word.len() < 3 || !word.chars().all(char::is_lowercase)
    };
    let is_preposition =
        |index: usize| matches!(tokens.get(index), "of" | "in" | "with" | "to" | "after" | "due" | "from");
    let inside = inside.filter(|name| {
        (name.span.end..mention.span.end).take_while(|&index| !is_preposition(index)).all(is_label)
            && !(mention.span.start..name.span.start).any(is_preposition)
    });
    let length = |span| tokens.slice(span).len();
    let longest = inside.max_by_key(|name| length(name.span))?;
    let share = length(longest.span) as f32 / length(mention.span) as f32;
    Some(Link { concept: longest.concept, kind: LinkKind::Broader(share), confidence: HEAD_CONFIDENCE })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dictionary::Dictionary;

    #[test]
    fn a_name_may_be_inflected_or_added_to_but_not_cut_short() {
        let dictionary = Dictionary::of(&[("t", "1", "Failure of the Kidney, Chronic")]);
        let texts = ["chronic kidney failures", "severe chronically failure in kidneys", "kidney failure"];
        assert_eq!(texts.map(|text| has_all_words(text, dictionary.concept(0))), [true, true, false]);
    }
}
