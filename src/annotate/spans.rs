//! The spans of a text that are worth scoring.
//!
//! A span starts and ends on a content word. It stays inside one phrase, has balanced brackets,
//! and holds a letter.

use std::ops::Range;

use crate::text::{TokenSpan, Tokens, is_clause_word, is_function_word};

/// The most tokens in a span. `max_words` is not enough of a limit, because a formula or a URL can hold any number of
/// tokens without a space.
const MAX_TOKENS: usize = 48;

struct Word {
    token: usize,
    phrase: usize,
    /// The position of its space-separated word in the text. All parts of `2-amino-5-nitro-phenol` have the same rank.
    rank: usize,
    /// How many brackets come before it.
    brackets: usize,
    has_letter: bool,
    /// Whether a span that starts with it, or one that ends with it, may take in a mark outside.
    follows_hyphen: bool,
    precedes_plus: bool,
}

/// A text's content words. A span is a range of them.
pub(crate) struct SpanLattice<'a> {
    tokens: &'a Tokens<'a>,
    words: Vec<Word>,
    max_words: usize,
}

impl<'a> SpanLattice<'a> {
    pub fn new(tokens: &'a Tokens<'a>, max_words: usize) -> Self {
        let (mut words, mut phrase, mut rank, mut brackets) = (Vec::with_capacity(tokens.len()), 0, 0, 0);
        for sentence in &tokens.sentences {
            phrase += 1;
            for token in sentence.range() {
                let (text, is_attached) = (tokens.get(token), tokens.is_attached(token));
                let is_article = || text == "A" && token == sentence.start && !tokens.is_attached(token + 1);
                rank += usize::from(!is_attached);
                if !tokens.is_word(token) {
                    phrase += usize::from(ends_phrase(tokens, token));
                    brackets += usize::from(matches!(text, "(" | ")" | "[" | "]"));
                } else if is_function_word(text) {
                    phrase += usize::from(is_clause_word(text) && !(is_attached && tokens.is_attached(token + 1)));
                } else if !tokens.is_possessive(token) && !is_article() {
                    let (has_letter, follows_hyphen) =
                        (text.contains(char::is_alphabetic), tokens.before(token) == "-");
                    let precedes_plus = tokens.get_or_empty(token + 1) == "+";
                    words.push(Word { token, phrase, rank, brackets, has_letter, follows_hyphen, precedes_plus });
                }
            }
        }
        Self { tokens, words, max_words }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// All spans, by their first and then their last word.
    pub fn spans(&self) -> impl Iterator<Item = TokenSpan> {
        (0..self.len()).flat_map(|first| self.spans_from(first))
    }

    /// The spans that start with one word, shortest first.
    #[inline]
    pub fn spans_from(&self, first: usize) -> impl Iterator<Item = TokenSpan> {
        let ranges = (first + 1..).map(move |end| first..end).take_while(|words| self.reaches(words));
        ranges.filter_map(|words| self.span(&words))
    }

    /// Whether the words lie in one phrase and are few enough for a span. If not, no wider range around them can be a
    /// span either.
    #[inline]
    pub fn reaches(&self, words: &Range<usize>) -> bool {
        let (Some(first), Some(last)) = (self.words.get(words.start), self.words.get(words.end - 1)) else {
            return false;
        };
        first.phrase == last.phrase && last.rank - first.rank < self.max_words && last.token - first.token < MAX_TOKENS
    }

    /// The tokens of a range of content words, if they make a span.
    #[inline]
    pub fn span(&self, words: &Range<usize>) -> Option<TokenSpan> {
        if !self.reaches(words) {
            return None;
        }
        let (first, last) = (&self.words[words.start], &self.words[words.end - 1]);
        let is_plain = first.brackets == last.brackets && !first.follows_hyphen && !last.precedes_plus;
        let span = TokenSpan::new(first.token, last.token + 1);
        if is_plain && (first.has_letter || last.has_letter) { Some(span) } else { self.with_marks(span) }
    }

    /// Widens a span over the marks that belong to it. `None` if its brackets do not balance, or it has no letter.
    fn with_marks(&self, TokenSpan { mut start, mut end }: TokenSpan) -> Option<TokenSpan> {
        let tokens = self.tokens;
        let is_next = |index: usize, mark| tokens.is_attached(index) && tokens.get(index) == mark;
        // `(+)-catechin`, `(R)-ketamine`, `Ca2+` and `poly(A)` start or end on a mark.
        if start >= 4 && ["(+)-", "(-)-", "(±)-"].contains(&tokens.slice(TokenSpan::new(start - 4, start))) {
            start -= 4;
        }
        end += usize::from(is_next(end, "+") && !(tokens.is_attached(end + 1) && tokens.is_word(end + 1)));
        let (mut depth, mut lowest) = (0, 0);
        for index in (start..end).filter(|&index| !tokens.is_word(index)) {
            depth +=
                i32::from(matches!(tokens.get(index), "(" | "[")) - i32::from(matches!(tokens.get(index), ")" | "]"));
            lowest = lowest.min(depth);
        }
        if lowest == -1 && tokens.is_attached(start) && matches!(tokens.get(start - 1), "(" | "[") {
            (start, depth, lowest) = (start - 1, depth + 1, 0);
        }
        if depth == 1 && (is_next(end, ")") || is_next(end, "]")) {
            (end, depth) = (end + 1, 0);
        }
        let span = TokenSpan::new(start, end);
        (depth == 0 && lowest == 0 && tokens.slice(span).contains(char::is_alphabetic)).then_some(span)
    }
}

/// Whether a mark ends a phrase.
fn ends_phrase(tokens: &Tokens, index: usize) -> bool {
    match tokens.get(index) {
        "," | ":" => !tokens.is_attached(index + 1),
        "(" | "[" => !tokens.is_attached(index),
        "-" => tokens.is_attached(index + 1) && tokens.get(index + 1) == "-",
        mark => matches!(mark, ";" | "=" | "<" | ">" | "%" | "\"" | "“" | "”" | "—" | "±" | "≤" | "≥"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(text: &str) -> Vec<&str> {
        let tokens = Tokens::new(text);
        SpanLattice::new(&tokens, 4).spans().map(|span| tokens.bytes(span).of(text)).collect()
    }

    #[test]
    fn spans_have_content_words_at_both_ends_and_stay_in_their_phrase() {
        assert_eq!(
            spans("The cancer of the lung was rare (12), sadly."),
            ["cancer", "cancer of the lung", "lung", "rare", "sadly"]
        );
    }

    #[test]
    fn chemical_names_keep_their_marks() {
        assert_eq!(spans("(+)-catechin, Ca2+, poly(A)"), ["(+)-catechin", "Ca2+", "poly", "poly(A)", "A"]);
        assert_eq!(spans("(R)-ketamine, Ca(2+)"), ["R", "(R)-ketamine", "ketamine", "Ca", "Ca(2+)"]);
        assert!(spans("2-amino-1-methyl-6-phenylpyridine").contains(&"2-amino-1-methyl-6-phenylpyridine"));
    }
}
