//! BERT's word pieces, built from `vocab.txt`.

use foldhash::HashMap;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;

use crate::error::Result;

/// BERT turns any longer word into `[UNK]`.
const MAX_WORD_BYTES: usize = 100;

pub(super) struct Tokenizer {
    /// Two tables from a piece's text to its id: for the pieces that start a word, and for the `##` pieces that
    /// continue one.
    tables: [HashMap<Box<[u8]>, u32>; 2],
    pub(super) lowercase: bool,
    inner: tokenizers::Tokenizer,
    pub(super) vocabulary: String,
    start: u32,
    end: u32,
    unknown: u32,
}

impl Tokenizer {
    /// Fails unless the vocabulary has BERT's special pieces and fits an embedding table of `rows`.
    pub(super) fn new(vocabulary: String, lowercase: bool, rows: usize) -> Result<Self, String> {
        let count = vocabulary.lines().count();
        if count > rows {
            return Err(format!("it has {count} pieces, but the encoder's vocab_size is {rows}"));
        }
        let pieces = WordPiece::read_bytes(vocabulary.as_bytes()).map_err(|error| error.to_string())?;
        let special = |piece| pieces.get(piece).copied().ok_or(format!("it has no {piece}"));
        let (start, end, unknown) = (special("[CLS]")?, special("[SEP]")?, special("[UNK]")?);
        let mut tables: [HashMap<Box<[u8]>, u32>; 2] = Default::default();
        for (piece, &id) in &pieces {
            let rest = piece.strip_prefix("##");
            tables[usize::from(rest.is_some())].insert(rest.unwrap_or(piece).as_bytes().into(), id);
        }
        let model = WordPiece::builder().vocab(pieces).build().map_err(|error| error.to_string())?;
        let mut inner = tokenizers::Tokenizer::new(model);
        inner
            .with_normalizer(Some(BertNormalizer::new(true, true, None, lowercase)))
            .map_err(|error| error.to_string())?;
        inner.with_pre_tokenizer(Some(BertPreTokenizer));
        Ok(Self { tables, lowercase, inner, vocabulary, start, end, unknown })
    }

    /// The pieces of a text. One that the normaliser removes whole becomes `[UNK]`.
    pub fn pieces(&self, text: &str) -> Vec<u32> {
        let is_plain =
            (1..=MAX_WORD_BYTES).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_plain { self.plain_word(text).unwrap_or_else(|| vec![self.unknown]) } else { self.any_text(text) }
    }

    /// Splits a word of ASCII letters and digits. Most words are such, and skipping the normaliser makes them ten times
    /// as fast.
    fn plain_word(&self, word: &str) -> Option<Vec<u32>> {
        let word = if self.lowercase { word.to_ascii_lowercase() } else { word.to_owned() };
        let (mut pieces, mut rest) = (Vec::new(), word.as_bytes());
        while !rest.is_empty() {
            let table = &self.tables[usize::from(!pieces.is_empty())];
            let (length, &piece) =
                (1..=rest.len()).rev().find_map(|length| Some((length, table.get(&rest[..length])?)))?;
            pieces.push(piece);
            rest = &rest[length..];
        }
        Some(pieces)
    }

    fn any_text(&self, text: &str) -> Vec<u32> {
        let encoding = self.inner.encode_fast(text, false).expect("a vocabulary with [UNK] encodes any text");
        if encoding.is_empty() { vec![self.unknown] } else { encoding.get_ids().to_vec() }
    }

    /// Puts `[CLS]` before the pieces and `[SEP]` after them.
    pub fn sequence(&self, pieces: &[u32]) -> Vec<u32> {
        [&[self.start], pieces, &[self.end]].concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn plain_words_get_the_pieces_that_the_library_gives(word in "[abA1]{1,7}c?", lowercase: bool) {
            let vocabulary = "[UNK] [CLS] [SEP] a b A 1 ab aba ##a ##b ##A ##1 ##ba ##1c".replace(' ', "\n");
            let tokenizer = super::Tokenizer::new(vocabulary, lowercase, 20).unwrap();
            prop_assert_eq!(tokenizer.pieces(&word), tokenizer.any_text(&word));
        }
    }
}
