//! Tokens, sentences and normalisation: pure functions that keep offsets.

mod fold;
mod offsets;
mod sentences;
mod tokens;
mod words;

pub(crate) use fold::{Key, fold_token};
pub(crate) use offsets::{ByteSpan, CharCounter, CharSpan};
pub(crate) use tokens::{TokenSpan, Tokens};
pub(crate) use words::{is_clause_word, is_function_word};
