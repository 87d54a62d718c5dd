//! Finds where a long form starts, by aligning the short form's characters with its letters, in order.
//!
//! Each alignment has a cost, which is low when it looks natural, as with initials. The cheapest one wins.

use std::borrow::Cow;

use super::{TokenSpan, Tokens, is_function_word, spell_out};

/// The costs of matching a character with the letter right after the last match, with a later letter of the same word,
/// and with a letter inside another word. Matching a word's first letter is free.
const NEXT_LETTER: f32 = 0.3;
const LATER_LETTER: f32 = 0.6;
const INSIDE_NEW_WORD: f32 = 1.4;
/// The costs of skipping a content word, a short or function word, and a comma or bracket.
const CONTENT_WORD: f32 = 1.0;
const MINOR_WORD: f32 = 0.2;
const COMMA: f32 = 0.8;
/// The extra cost of each content word that comes after the last matched word.
const TRAILING_WORD: f32 = 0.5;
/// The cost of starting on a function word or in the middle of a compound, which long forms seldom do.
const WEAK_START: f32 = 0.7;
/// The highest cost that is accepted is `ALLOWANCE`, plus `ALLOWANCE_PER_CHARACTER` for each character.
const ALLOWANCE: f32 = 0.6;
const ALLOWANCE_PER_CHARACTER: f32 = 0.55;
/// Only this many letters are searched. No long form has more, and the search takes quadratic time.
const MAX_LETTERS: usize = 400;

#[derive(Clone, Copy)]
struct Letter {
    byte: u8,
    token: usize,
    is_initial: bool,
    /// The summed cost of skipping all tokens before this letter's token. `skipped_after` includes that token too.
    skipped_before: f32,
    skipped_after: f32,
}

/// The token at which the long form of `short` starts, if it ends where `window` does.
pub(super) fn start_of_long_form(short: &str, tokens: &Tokens, window: TokenSpan) -> Option<usize> {
    let is_plural =
        short.len() > 2 && short.strip_suffix('s').is_some_and(|one| one.ends_with(|c: char| !c.is_lowercase()));
    let mut wanted = spell_out(&short[..short.len() - usize::from(is_plural)]).into_bytes();
    wanted.retain(u8::is_ascii_alphanumeric);
    let (letters, total) = letters(tokens, window);
    let letters = &letters[letters.len().saturating_sub(MAX_LETTERS)..];
    let in_order = align(&wanted, letters, total, tokens);
    in_order.or_else(|| initials_in_any_order(short, tokens, window)).or_else(|| {
        // Numbers may be spelt out, or stand elsewhere: `type 1 neurofibromatosis (NF1)`.
        let without_digits: Vec<_> = wanted.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect();
        (without_digits.len() >= 2 && without_digits.len() < wanted.len())
            .then(|| align(&without_digits, letters, total, tokens))?
    })
}

/// A short form may keep the word order of Latin or French: `myotonic dystrophy (DM)`.
fn initials_in_any_order(short: &str, tokens: &Tokens, window: TokenSpan) -> Option<usize> {
    if short.len() < 2 || !short.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let (mut left, mut words) =
        (short.as_bytes().to_vec(), window.range().rev().filter(|&token| !tokens.is_hyphen(token)));
    loop {
        let word = words.next().filter(|&word| !is_function_word(tokens.get(word)))?;
        let initial = tokens.get(word).as_bytes()[0].to_ascii_uppercase();
        left.swap_remove(left.iter().position(|&letter| letter == initial)?);
        if left.is_empty() {
            return Some(word);
        }
    }
}

fn letters(tokens: &Tokens, window: TokenSpan) -> (Vec<Letter>, f32) {
    let (mut letters, mut skipped) = (Vec::with_capacity(MAX_LETTERS), 0.0);
    for token in window.range() {
        let (text, skipped_before) = (tokens.get(token), skipped);
        skipped += match text {
            "," | "(" | "[" if !(tokens.is_attached(token) && tokens.is_attached(token + 1)) => COMMA,
            _ if !tokens.is_word(token) => continue,
            _ if tokens.is_possessive(token) => 0.0,
            _ if text.len() <= 2 || is_function_word(text) => MINOR_WORD,
            _ => CONTENT_WORD,
        };
        let mut previous = None;
        let plain = if text.is_ascii() { Cow::Borrowed(text) } else { spell_out(text).into() };
        for byte in plain.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()) {
            let is_initial = previous.is_none_or(|previous: u8| previous.is_ascii_digit() != byte.is_ascii_digit());
            letters.push(Letter { byte, token, is_initial, skipped_before, skipped_after: skipped });
            previous = Some(byte);
        }
    }
    (letters, skipped)
}

fn align(wanted: &[u8], letters: &[Letter], total: f32, tokens: &Tokens) -> Option<usize> {
    let places = |byte: u8| letters.iter().enumerate().filter(move |(_, letter)| letter.byte == byte);
    let start_cost = |token| {
        let is_weak = is_function_word(tokens.get(token))
            || tokens.is_attached(token)
                && token >= 2
                && tokens.get(token - 2).len() > 2
                && tokens.is_hyphen(token - 1);
        if is_weak { WEAK_START } else { 0.0 }
    };
    // Each path is a letter that the latest character may match, the least cost of reaching it, and the token where
    // that alignment starts.
    let starts = places(*wanted.first()?).filter(|(_, letter)| letter.is_initial);
    let mut paths: Vec<_> = starts.map(|(place, letter)| (place, start_cost(letter.token), letter.token)).collect();
    let cheapest = |a: &(usize, f32, usize), b: &(usize, f32, usize)| a.1.total_cmp(&b.1).then(b.2.cmp(&a.2));
    for &byte in &wanted[1..] {
        let extend = |(place, letter): (usize, &Letter)| {
            let step = |&(from, cost, start): &(usize, f32, usize)| {
                let is_same_word = letters[from].token == letter.token;
                let passed = if is_same_word { 0.0 } else { letter.skipped_before - letters[from].skipped_after };
                let placed = match (letter.is_initial, is_same_word) {
                    (true, _) => 0.0,
                    (false, true) if from + 1 == place => NEXT_LETTER,
                    (false, true) => LATER_LETTER,
                    (false, false) => INSIDE_NEW_WORD,
                };
                (place, cost + passed + placed, start)
            };
            paths.iter().take_while(|path| path.0 < place).map(step).min_by(cheapest)
        };
        paths = places(byte).filter_map(extend).collect();
    }
    let finish = |(place, cost, start): (usize, f32, usize)| {
        (place, cost + (total - letters[place].skipped_after) * (1.0 + TRAILING_WORD), start)
    };
    let (_, cost, start) = paths.into_iter().map(finish).min_by(cheapest)?;
    let allowance = if wanted.len() == 1 { 0.1 } else { ALLOWANCE + ALLOWANCE_PER_CHARACTER * wanted.len() as f32 };
    (cost <= allowance).then_some(start)
}
