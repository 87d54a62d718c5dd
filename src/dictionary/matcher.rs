//! Finds every span of a text whose folded form is a name.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::concepts::Concept;
use super::{ConceptId, Dictionary, natural_form};
use crate::text::{Key, TokenSpan, Tokens, fold_token, is_function_word};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub span: TokenSpan,
    pub entity_type: usize,
    pub concept: ConceptId,
}

/// Which spellings of a folded name count. Case is all that tells `WAS` from `was`, and `cat` from `CAT`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Case {
    /// The hash of the name's letters and digits as written.
    Exact(u64),
    NotUpper,
    Any,
}

/// How a form was got from a name. Where forms collide, the earlier kind wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Name,
    Rewritten,
    /// `Pain, Abdominal` as it stands. It must not match in `chest pain, abdominal cramps`.
    Inverted,
}

#[derive(Clone, Copy)]
struct Form {
    key: u64,
    entity_type: u32,
    case: Case,
    origin: Origin,
    concept: ConceptId,
}

pub(crate) struct Matcher {
    /// Sorted by key, type and then precedence.
    forms: Vec<Form>,
    /// Where each key's forms start. The start of a longer name that is not one itself maps to `PREFIX`.
    index: HashMap<u64, u32>,
}

const PREFIX: u32 = u32::MAX;

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Self {
        let mut matcher = Self { forms: Vec::new(), index: HashMap::default() };
        for (id, concept) in (0..).zip(&dictionary.concepts) {
            for name in &concept.names {
                let natural = natural_form(&name.text);
                let is_inverted = natural != name.text && name.text.contains(", ");
                matcher.add(&name.text, if is_inverted { Origin::Inverted } else { Origin::Name }, id, concept);
                if natural != name.text {
                    matcher.add(&natural, Origin::Rewritten, id, concept);
                }
            }
        }
        // A name under several ids goes to the concept with the most names, then to the lowest id.
        matcher.forms.sort_unstable_by_key(|form| {
            let names = dictionary.concept(form.concept).names.len();
            (form.key, form.entity_type, form.case, form.origin, Reverse(names), form.concept)
        });
        matcher.forms.dedup_by_key(|form| (form.key, form.entity_type, form.case));
        for (position, form) in matcher.forms.iter().enumerate().rev() {
            matcher.index.insert(form.key, position as u32);
        }
        matcher
    }

    fn add(&mut self, name: &str, origin: Origin, id: ConceptId, concept: &Concept) {
        let tokens = Tokens::new(name);
        let Some(case) = case_rule(&tokens, concept) else { return };
        let (mut key, mut folded) = (Key::EMPTY, Vec::new());
        for index in 0..tokens.len() {
            folded.clear();
            fold_token(&tokens, index, &mut folded);
            // A text may put a space where the name goes from letters to digits.
            for run in folded.chunk_by(|a, b| *a != b' ' && (*b == b' ' || a.is_ascii_digit() == b.is_ascii_digit())) {
                key = key.then(Key::new(run));
                self.index.insert(key.hash, PREFIX);
            }
        }
        self.forms.push(Form { key: key.hash, entity_type: concept.entity_type as u32, case, origin, concept: id });
    }

    /// All matches, nested ones too, in order of their starts. None crosses a sentence's end.
    pub fn find(&self, tokens: &Tokens) -> Vec<Match> {
        let mut folded = Vec::new();
        let key_of = |index| {
            folded.clear();
            fold_token(tokens, index, &mut folded);
            Key::new(&folded)
        };
        let keys: Vec<Key> = (0..tokens.len()).map(key_of).collect();
        let mut matches = Vec::new();
        for sentence in &tokens.sentences {
            for start in sentence.range().filter(|&start| keys[start] != Key::EMPTY) {
                let mut key = Key::EMPTY;
                for last in (start..sentence.end).filter(|&last| keys[last] != Key::EMPTY) {
                    key = key.then(keys[last]);
                    match self.index.get(&key.hash) {
                        None => break,
                        Some(&PREFIX) => {}
                        Some(&first) => {
                            self.accept(tokens, TokenSpan::new(start, last + 1), first as usize, &mut matches)
                        }
                    }
                }
            }
        }
        matches
    }

    /// Adds, for each type, the first form with this key that fits the span as it is written.
    fn accept(&self, tokens: &Tokens, span: TokenSpan, first: usize, matches: &mut Vec<Match>) {
        let mut accepted_type = None;
        for form in self.forms[first..].iter().take_while(|form| form.key == self.forms[first].key) {
            if accepted_type != Some(form.entity_type) && fits(form, tokens, span) {
                accepted_type = Some(form.entity_type);
                matches.push(Match { span, entity_type: form.entity_type as usize, concept: form.concept });
            }
        }
    }
}

fn fits(form: &Form, tokens: &Tokens, span: TokenSpan) -> bool {
    let text = tokens.slice(span);
    let goes_on = span.end < tokens.len() && tokens.is_word(span.end) && !is_function_word(tokens.get(span.end));
    let has_case = match form.case {
        Case::Exact(hash) => written(text) == hash || text.strip_suffix('s').is_some_and(|one| written(one) == hash),
        Case::NotUpper => !text.chars().skip(1).any(char::is_uppercase),
        Case::Any => true,
    };
    has_case && !is_function_word(text) && !(form.origin == Origin::Inverted && goes_on)
}

fn written(text: &str) -> u64 {
    let characters = text.chars().filter(|c| c.is_alphanumeric());
    characters.fold(Key::EMPTY, |key, c| key.then(Key::new(c.encode_utf8(&mut [0; 4]).as_bytes()))).hash
}

/// `None` for a name that would match everywhere: a number, or one ASCII letter.
fn case_rule(name: &Tokens, concept: &Concept) -> Option<Case> {
    let count = |test: fn(char) -> bool| name.text.chars().filter(|&c| test(c)).count();
    let (length, upper, lower) = (count(char::is_alphanumeric), count(char::is_uppercase), count(char::is_lowercase));
    if count(char::is_alphabetic) == 0 || (length == 1 && name.text.len() == 1) {
        return None;
    }
    // In a list that is all in capitals, `ASTHMA` is a word. Beside a longer name, `CHARGE` is an acronym.
    let longest_acronym = || if concept.names.iter().any(|other| other.text.contains(' ')) { 7 } else { 4 };
    let is_acronym = upper > lower && !name.text.contains(' ') && length <= longest_acronym();
    Some(match length {
        _ if is_acronym || length <= 2 => Case::Exact(written(name.text)),
        3..=4 if name.len() == 1 && !name.text.chars().skip(1).any(char::is_uppercase) => Case::NotUpper,
        3..=4 if name.len() == 1 => Case::Exact(written(name.text)),
        _ => Case::Any,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(names: &[&str], text: &str) -> Vec<String> {
        let rows: Vec<_> = names.iter().map(|&name| ("type", name, name)).collect();
        let tokens = Tokens::new(text);
        Matcher::new(&Dictionary::of(&rows)).find(&tokens).iter().map(|m| tokens.slice(m.span).to_owned()).collect()
    }

    #[test]
    fn short_names_keep_their_case() {
        let text = "It was WAS, not CAT scans of cats or asthma. As is NSAIDs' way, Ca and CA fell.";
        assert_eq!(
            find(&["WAS", "Cat", "ASTHMA", "As", "NSAID", "Ca"], text),
            ["WAS", "cats", "asthma", "NSAIDs", "Ca"]
        );
    }

    #[test]
    fn names_may_start_or_end_with_punctuation() {
        assert_eq!(find(&["(+)-catechin", "Ca2+"], "Both (+)-catechin and Ca2+ rose"), ["(+)-catechin", "Ca2+"]);
    }

    #[test]
    fn unusual_spaces_do_not_hide_a_name() {
        for text in ["heart\u{a0}failure", "heart\u{200b}failure", "he\u{200b}art \n failure", "NGX 4010"] {
            assert_eq!(find(&["Heart Failure", "ngx4010"], &format!("\u{200b}{text}.")), [text]);
        }
    }

    #[test]
    fn an_inverted_name_does_not_match_across_a_list() {
        let text = "Chest pain, abdominal cramps. Abdominal pain. Pain, abdominal.";
        assert_eq!(find(&["Pain, Abdominal"], text), ["Abdominal pain", "Pain, abdominal"]);
    }

    #[test]
    fn a_name_under_two_ids_gets_the_same_one_in_any_order() {
        let mut rows = [("t", "B", "gout"), ("t", "A", "gout")];
        for _ in 0..2 {
            let dictionary = Dictionary::of(&rows);
            let found = Matcher::new(&dictionary).find(&Tokens::new("gout"));
            assert_eq!(dictionary.concept(found[0].concept).id, "A");
            rows.reverse();
        }
    }
}
