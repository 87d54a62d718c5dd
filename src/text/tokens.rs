//! A text as tokens: words and single punctuation marks, grouped into sentences.

use std::ops::Range;
use std::sync::OnceLock;

use super::{ByteSpan, TextHash};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub span: ByteSpan,
    /// Whether it is a run of letters and digits. Otherwise it is a single punctuation mark or symbol.
    pub is_word: bool,
}

/// A range of positions in a [`Tokens`], end exclusive.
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
    /// The sentences in order. They cover all tokens, and none is empty or crosses the end of a section.
    pub sentences: Vec<TokenSpan>,
    /// The hash of each token's folded form, once it has been asked for.
    pub(super) keys: OnceLock<Vec<TextHash>>,
}

impl<'a> Tokens<'a> {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    #[inline]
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
        matches!(self.get(index), "'" | "’" | "ʼ" | "ʹ" | "‘" | "′" | "´" | "`")
    }

    /// Whether the token is the `s` of a possessive such as `Crohn's`.
    pub fn is_possessive(&self, index: usize) -> bool {
        matches!(self.get(index), "s" | "S")
            && self.is_attached(index)
            && self.is_apostrophe(index - 1)
            && self.is_attached(index - 1)
    }

    /// The token's text, or an empty text past the end.
    pub fn get_or_empty(&self, index: usize) -> &'a str {
        if index < self.len() { self.get(index) } else { "" }
    }

    /// The token before this one, or an empty text at the start.
    pub fn before(&self, index: usize) -> &'a str {
        self.get_or_empty(index.wrapping_sub(1))
    }

    /// What stands between the token and the one before it.
    pub fn gap_before(&self, index: usize) -> &'a str {
        let [end, start] = [self.tokens[index - 1].span.end, self.tokens[index].span.start];
        &self.text[end as usize..start as usize]
    }

    /// Whether the token is a hyphen that joins two words, as in `TTN-AS1`, also over the end of a line.
    pub fn is_joining_hyphen(&self, index: usize) -> bool {
        let is_between_words =
            index > 0 && index + 1 < self.len() && self.is_word(index - 1) && self.is_word(index + 1);
        is_between_words
            && self.is_hyphen(index)
            && self.is_attached(index)
            && (self.is_attached(index + 1) || self.gap_before(index + 1).contains('\n'))
    }

    pub fn bytes(&self, span: TokenSpan) -> ByteSpan {
        ByteSpan { start: self.tokens[span.start].span.start, end: self.tokens[span.end - 1].span.end }
    }

    pub fn slice(&self, span: TokenSpan) -> &'a str {
        self.bytes(span).of(self.text)
    }

    /// The tokens that a span touches.
    pub fn covering(&self, span: ByteSpan) -> Option<TokenSpan> {
        let start = self.tokens.partition_point(|token| token.span.end <= span.start);
        let end = self.tokens.partition_point(|token| token.span.start < span.end);
        (start < end).then_some(TokenSpan::new(start, end))
    }

    pub fn sentence_of(&self, token: usize) -> usize {
        self.sentences.partition_point(|sentence| sentence.end <= token)
    }
}

/// Whether a character has no width, like a soft hyphen. A word's token may contain one, but never starts or ends with
/// it.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}
