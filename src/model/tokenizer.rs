//! BERT's word pieces, built from `vocab.txt`.

use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;

pub(super) struct Tokenizer {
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
        let model = WordPiece::builder().vocab(pieces).build().map_err(|error| error.to_string())?;
        let mut inner = tokenizers::Tokenizer::new(model);
        inner
            .with_normalizer(Some(BertNormalizer::new(true, true, None, lowercase)))
            .map_err(|error| error.to_string())?;
        inner.with_pre_tokenizer(Some(BertPreTokenizer));
        Ok(Self { inner, vocabulary, start, end, unknown })
    }

    /// The pieces of a text. One that the normaliser removes whole becomes `[UNK]`.
    pub fn pieces(&self, text: &str) -> Vec<u32> {
        let encoding = self.inner.encode_fast(text, false).expect("a vocabulary with [UNK] encodes any text");
        if encoding.is_empty() { vec![self.unknown] } else { encoding.get_ids().to_vec() }
    }

    /// The pieces between `[CLS]` and `[SEP]`.
    pub fn sequence(&self, pieces: &[u32]) -> Vec<u32> {
        [&[self.start], pieces, &[self.end]].concat()
    }
}
