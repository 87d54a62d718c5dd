//! Counts how a text uses the dictionary's names.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::contexts::{Context, Examples, mix};
use super::table::{Key, has_capitals, is_capital_expected, key};
use crate::dictionary::ConceptId;
use crate::lexicon::{Lexicon, Match};
use crate::text::{Glossary, TokenSpan, Tokens, is_function_word};

/// So many contexts of a name are kept to judge it by, and so many to learn from.
const JUDGED_CONTEXTS: usize = 200;
const LEARNT_CONTEXTS: usize = 10;
/// One word in so many is an example of what is no name.
const WORD_SHARE: u64 = 12;

/// How one name is used, with or without capitals. Occurrences within a longer name are left out.
#[derive(Default)]
pub(super) struct Usage {
    pub name: String,
    pub concept: ConceptId,
    pub is_class_word: bool,
    pub occurrences: usize,
    pub contexts: Vec<Context>,
    /// Occurrences after `the` or `this` that end their phrase, and so refer back to something else.
    pub referring: usize,
    /// Occurrences at places where a capital would be the word's own.
    pub within_sentences: usize,
    /// How often it is defined as a name of its type, and as something else.
    pub definitions: [usize; 2],
    /// For an adjective, how many documents have it, and how many of those also have a noun for its concept.
    pub documents: usize,
    pub documents_with_noun: usize,
}

#[derive(Default)]
pub(super) struct Survey {
    pub names: BTreeMap<Key, Usage>,
    /// For each type and folded name, the longer names in the text that contain it.
    pub containing: HashMap<(usize, u64), HashSet<u64>>,
    /// The contexts of words that are in no name.
    pub words: Examples,
    pub token_count: usize,
}

impl Survey {
    pub fn add(&mut self, text: &str, lexicon: &Lexicon) {
        let tokens = Tokens::new(text);
        let (glossary, mut names) = (Glossary::new(&tokens), lexicon.matcher.find(&tokens));
        self.add_words(&tokens, &names);
        names.retain(|name| name.doubt.is_none());
        let nouns: HashSet<_> = names.iter().filter(|name| !name.is_adjective).map(|name| name.concept).collect();
        let (names, mut adjectives) = (self.outermost(&tokens, names), HashSet::default());
        let ends: HashSet<_> = names.iter().map(|name| (name.entity_type, name.span.end)).collect();
        for name in &names {
            let usage = self.names.entry(key(&tokens, name)).or_insert_with(|| Usage {
                name: tokens.slice(name.span).into(),
                concept: name.concept,
                is_class_word: name.is_class_word,
                ..Usage::default()
            });
            if let Some((_, definition)) = glossary.uses_in(name.span).find(|(span, _)| *span == name.span) {
                let is_other = !ends.contains(&(name.entity_type, definition.long.end));
                usage.definitions[usize::from(is_other)] += usize::from(definition.short == name.span);
                continue;
            }
            if name.is_adjective && adjectives.insert(key(&tokens, name)) {
                usage.documents += 1;
                usage.documents_with_noun += usize::from(nouns.contains(&name.concept));
            }
            usage.occurrences += 1;
            usage.referring += usize::from(refers_back(&tokens, name.span));
            usage.within_sentences +=
                usize::from(has_capitals(&tokens, name.span) || !is_capital_expected(&tokens, name.span));
            if usage.contexts.len() < JUDGED_CONTEXTS {
                usage.contexts.push(Context::of(&tokens, name.span));
            }
        }
    }

    fn add_words(&mut self, tokens: &Tokens, names: &[Match]) {
        let mut is_in_name = vec![false; tokens.len()];
        names.iter().for_each(|name| is_in_name[name.span.range()].fill(true));
        for index in (0..tokens.len()).filter(|index| mix((self.token_count + index) as u64).is_multiple_of(WORD_SHARE))
        {
            let word = tokens.get(index);
            if !is_in_name[index] && word.len() > 1 && word.starts_with(char::is_alphabetic) && !is_function_word(word)
            {
                let contexts = self.words.entry(tokens.keys()[index].hash).or_default();
                if contexts.len() < 3 * LEARNT_CONTEXTS {
                    contexts.push(Context::of(tokens, TokenSpan::new(index, index + 1)));
                }
            }
        }
        self.token_count += tokens.len();
    }

    /// Keeps the names that lie within no longer one of their type, and notes which contain the others.
    fn outermost(&mut self, tokens: &Tokens, mut names: Vec<Match>) -> Vec<Match> {
        names.sort_by_key(|name| (name.entity_type, name.span.start, std::cmp::Reverse(name.span.end)));
        names.dedup_by(|name, outer| {
            let is_within = name.entity_type == outer.entity_type && name.span.end <= outer.span.end;
            if is_within {
                let containing = self.containing.entry((name.entity_type, tokens.key(name.span).hash)).or_default();
                containing.insert(tokens.key(outer.span).hash);
            }
            is_within
        });
        names
    }

    /// The contexts of a type's distinctive names.
    pub fn examples(&self, entity_type: usize, is_example: impl Fn(Key, &Usage) -> bool) -> Examples {
        let mut examples = Examples::default();
        for (&key, usage) in
            self.names.iter().filter(|&(&key, usage)| key.entity_type == entity_type && is_example(key, usage))
        {
            let contexts = examples.entry(key.hash).or_default();
            contexts.extend(usage.contexts.iter().take(LEARNT_CONTEXTS - contexts.len()));
        }
        examples
    }
}

fn refers_back(tokens: &Tokens, span: TokenSpan) -> bool {
    let next = tokens.get_or_empty(span.end);
    ["the", "this", "these"].iter().any(|word| tokens.before(span.start).eq_ignore_ascii_case(word))
        && (is_function_word(next) || !next.starts_with(char::is_alphanumeric) && next != "-")
}
