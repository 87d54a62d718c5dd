//! Splits a text into words and single punctuation marks.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::{ByteSpan, sentences};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub span: ByteSpan,
    /// Letters and digits, as opposed to one mark.
    pub is_word: bool,
}

/// Tokens of a [`Tokens`], end exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TokenSpan {
    pub start: usize,
    pub end: usize,
}

impl TokenSpan {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A text with its tokens and sentences.
pub(crate) struct Tokens<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// In order, none empty, covering all tokens. None crosses the end of a section.
    pub sentences: Vec<TokenSpan>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with_sections(text, [ByteSpan::new(0, text.len())])
    }

    pub fn with_sections(text: &'a str, sections: impl IntoIterator<Item = ByteSpan>) -> Self {
        let mut this = Self { text, tokens: Vec::with_capacity(text.len() / 5), sentences: Vec::new() };
        for section in sections {
            let mut start = this.tokens.len();
            split(text, section, &mut this.tokens);
            for end in start + 1..=this.tokens.len() {
                if end == this.tokens.len() || sentences::ends_before(&this, end) {
                    this.sentences.push(TokenSpan::new(start, end));
                    start = end;
                }
            }
        }
        this
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn get(&self, index: usize) -> &'a str {
        self.tokens[index].span.of(self.text)
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.tokens[index].is_word
    }

    /// Whether the token follows the previous one with no space between.
    pub fn is_attached(&self, index: usize) -> bool {
        index > 0 && index < self.len() && self.tokens[index - 1].span.end == self.tokens[index].span.start
    }

    pub fn is_hyphen(&self, index: usize) -> bool {
        matches!(self.get(index), "-" | "‐" | "‑" | "‒" | "–" | "−")
    }

    pub fn is_apostrophe(&self, index: usize) -> bool {
        matches!(self.get(index), "'" | "’" | "‘" | "′" | "´" | "`")
    }

    /// The `s` of `Crohn's`.
    pub fn is_possessive(&self, index: usize) -> bool {
        matches!(self.get(index), "s" | "S")
            && self.is_attached(index)
            && self.is_apostrophe(index - 1)
            && self.is_attached(index - 1)
    }

    pub fn bytes(&self, span: TokenSpan) -> ByteSpan {
        ByteSpan { start: self.tokens[span.start].span.start, end: self.tokens[span.end - 1].span.end }
    }

    pub fn slice(&self, span: TokenSpan) -> &'a str {
        self.bytes(span).of(self.text)
    }

    pub fn sentence_of(&self, token: usize) -> usize {
        self.sentences.partition_point(|sentence| sentence.end <= token)
    }
}

/// Characters that take no room. They may stand inside a word, but never at its ends.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}

fn split(text: &str, section: ByteSpan, tokens: &mut Vec<Token>) {
    let mut in_word = false;
    for (offset, c) in section.of(text).char_indices() {
        let start = section.start as usize + offset;
        let span = ByteSpan::new(start, start + c.len_utf8());
        if c.is_ascii_alphanumeric() || (!c.is_ascii() && (c.is_alphanumeric() || in_word && is_combining_mark(c))) {
            match tokens.last_mut() {
                Some(word) if in_word => word.span.end = span.end,
                _ => tokens.push(Token { span, is_word: true }),
            }
            in_word = true;
        } else if !is_invisible(c) {
            in_word = false;
            if !c.is_whitespace() && !c.is_control() {
                tokens.push(Token { span, is_word: false });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::CharCounter;

    fn sentences(text: &str) -> Vec<&str> {
        let tokens = Tokens::new(text);
        tokens.sentences.iter().map(|&sentence| tokens.slice(sentence)).collect()
    }

    #[test]
    fn invisible_characters_stay_inside_words_only() {
        let tokens = Tokens::new("\u{200b}asth\u{ad}ma\u{200b}\u{a0}(Ca2+)");
        let words: Vec<_> = (0..tokens.len()).map(|i| tokens.get(i)).collect();
        assert_eq!(words, ["asth\u{ad}ma", "(", "Ca2", "+", ")"]);
    }

    #[test]
    fn sentences_do_not_end_at_abbreviations_or_decimals() {
        assert_eq!(
            sentences("E. coli grew 2.5 times (Fig. 2). St. Louis vs. Boston? p53 was lost. mRNA fell."),
            ["E. coli grew 2.5 times (Fig. 2).", "St. Louis vs. Boston?", "p53 was lost.", "mRNA fell."]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn character_offsets_give_the_same_slices(text in "(\\PC|[ .A\n\u{200b}\u{301}]){0,60}") {
            let tokens = Tokens::new(&text);
            let chars: Vec<char> = text.chars().collect();
            let mut counter = CharCounter::new(&text);
            for index in (0..tokens.len()).chain((0..tokens.len()).rev()) {
                let span = counter.convert(tokens.tokens[index].span);
                let slice: String = chars[span.start as usize..span.end as usize].iter().collect();
                prop_assert_eq!(slice, tokens.get(index));
            }
            let covered: Vec<_> = tokens.sentences.iter().flat_map(|sentence| sentence.range()).collect();
            prop_assert_eq!(covered, (0..tokens.len()).collect::<Vec<_>>());
        }
    }
}
