//! Splits a text into tokens and sentences.

use std::sync::OnceLock;

use unicode_normalization::char::is_combining_mark;

use super::tokens::{Token, is_invisible};
use super::{ByteSpan, TokenSpan, Tokens, sentences};

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with_sections(text, [ByteSpan::new(0, text.len())])
    }

    pub fn with_sections(text: &'a str, sections: impl IntoIterator<Item = ByteSpan>) -> Self {
        let mut this =
            Self { text, tokens: Vec::with_capacity(text.len() / 5), sentences: Vec::new(), keys: OnceLock::new() };
        for section in sections {
            let mut start = this.tokens.len();
            split(text, section, &mut this.tokens);
            let has_lines = memchr::memchr(b'\n', section.of(text).as_bytes()).is_some();
            for end in start + 1..=this.tokens.len() {
                if end == this.tokens.len()
                    || !this.is_word(end - 1) && sentences::ends_before(&this, end)
                    || has_lines && sentences::line_ends_before(&this, end)
                {
                    this.sentences.push(TokenSpan::new(start, end));
                    start = end;
                }
            }
        }
        this
    }
}

fn split(text: &str, section: ByteSpan, tokens: &mut Vec<Token>) {
    let text = &text[..section.end as usize];
    let (mut start, mut in_word) = (section.start as usize, false);
    while let Some(c) = text[start..].chars().next() {
        let mut end = start + c.len_utf8();
        let is_letter = || c.is_alphanumeric() && !matches!(c, 'ʼ' | 'ʹ') || in_word && is_combining_mark(c);
        if in_word
            && is_superscript(c)
            && is_citation(tokens.last().map_or("", |word| word.span.of(text)), &text[start..])
        {
            end = text.len() - text[start..].trim_start_matches(is_superscript).len();
            tokens.push(Token { span: ByteSpan::new(start, end), is_word: false });
            in_word = false;
        } else if c.is_ascii_alphanumeric() || !c.is_ascii() && is_letter() {
            end += text.as_bytes()[end..].iter().take_while(|&&byte| IS_ASCII_WORD[usize::from(byte)]).count();
            match tokens.last_mut() {
                Some(word) if in_word => word.span.end = end as u32,
                _ => tokens.push(Token { span: ByteSpan::new(start, end), is_word: true }),
            }
            in_word = text.as_bytes().get(end) != Some(&b' ');
            end += usize::from(!in_word);
        } else if !is_invisible(c) {
            in_word = false;
            if !c.is_whitespace() && !c.is_control() {
                tokens.push(Token { span: ByteSpan::new(start, end), is_word: false });
            }
        }
        start = end;
    }
}

fn is_superscript(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹')
}

/// Whether the raised digits at the start of `rest` cite a source, as in `asthma¹²` and `IL-6⁵`. In `m²` and `Ca²⁺`
/// they belong to the word.
fn is_citation(word: &str, rest: &str) -> bool {
    const LONGEST_NUMBER: usize = 4;
    let after = rest.chars().take(LONGEST_NUMBER + 1).find(|&c| !is_superscript(c)).unwrap_or(' ');
    let is_long = word.chars().nth(2).is_some() && !word.ends_with(is_superscript);
    (is_long || word.ends_with(|c: char| c.is_ascii_digit())) && !matches!(after, '⁺' | '⁻') && !after.is_alphanumeric()
}

/// One look-up is faster than three comparisons that the processor cannot predict.
const IS_ASCII_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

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
                prop_assert_eq!(tokens.covering(counter.locate(span)), Some(TokenSpan::new(index, index + 1)));
            }
            let covered: Vec<_> = tokens.sentences.iter().flat_map(|sentence| sentence.range()).collect();
            prop_assert_eq!(covered, (0..tokens.len()).collect::<Vec<_>>());
        }
    }
}
