//! Tokens, sentences, normalisation and abbreviations: pure functions that keep offsets.

mod abbreviations;
mod alignment;
mod fold;
mod glossary;
mod hash;
pub(crate) mod numerals;
mod offsets;
mod ordinary;
mod sentences;
mod shape;
mod token_hashes;
mod tokenize;
mod tokens;
mod words;

pub(crate) use abbreviations::{Definition, definitions};
pub(crate) use fold::{fold_token, fold_words, is_greek, is_index_bracket, spell_out};
pub(crate) use glossary::Glossary;
pub(crate) use hash::TextHash;
pub(crate) use offsets::{ByteSpan, CharCounter, CharSpan};
pub(crate) use ordinary::{is_distinctive, is_ordinary_word, is_short_symbol};
pub(crate) use shape::{SHAPES, shape};
pub(crate) use tokens::{TokenSpan, Tokens};
pub(crate) use words::{is_clause_word, is_function_word};
