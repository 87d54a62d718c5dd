//! Whether a mention that is no exact name may have a concept.

use super::Candidate;
use crate::dictionary::{Concept, Link, natural_form};
use crate::text::{Tokens, fold_words, is_function_word};

/// A concept may have thousands of names, and its first ones are enough to judge by.
const NAMES_TRIED: usize = 64;
/// Two words are forms of one if they are at least this alike.
const WORD_SIMILARITY: f64 = 0.6;

/// Whether the text has a form of every word of one of the concept's names. `chromosome 12` is very
/// like `ring chromosome 12`, and `C. ciliata` like `B. ciliata`, but the word that they lack makes the concept.
pub(super) fn has_all_words(text: &str, concept: Concept) -> bool {
    let words =
        |text: &str| String::from_utf8_lossy(&fold_words(text)).split(' ').map(str::to_owned).collect::<Vec<_>>();
    let ours = words(text);
    let has = |word: &String| {
        is_function_word(word) && word.len() > 1
            || ours.iter().any(|our| strsim::normalized_levenshtein(our, word) >= WORD_SIMILARITY)
    };
    concept.names().take(NAMES_TRIED).any(|name| words(&natural_form(name)).iter().all(has))
}

/// The concept of the longest name in the mention: `cystitis` in `hemorrhagic cystitis`. Its score
/// is the share of the mention that it covers. `names` are in order of their starts.
pub(super) fn name_within(tokens: &Tokens, mention: &Candidate, names: &[Candidate]) -> Option<Link> {
    let from_start = names[names.partition_point(|name| name.span.start < mention.span.start)..].iter();
    let inside = from_start.take_while(|name| name.span.start < mention.span.end);
    let inside = inside.filter(|name| name.span.end <= mention.span.end && name.entity_type == mention.entity_type);
    let length = |candidate: &Candidate| tokens.slice(candidate.span).len();
    let longest = inside.max_by_key(|name| length(name))?;
    Some(Link { concept: longest.link?.concept, score: length(longest) as f32 / length(mention) as f32 })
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
