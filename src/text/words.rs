//! Closed word classes of English.

use std::sync::LazyLock;

use foldhash::HashMap;

/// Words that may stand inside a name (`carcinoma of the lung`) but not at either end.
const FUNCTION_WORDS: &str = "a an the of and or in on at to for with without by from as not no non \
    into onto per via due other after before during between within under over through upon about against all any \
    both each more most less some such same only also very than up out off";

/// Words that show that a span runs over the end of a noun phrase.
const CLAUSE_WORDS: &str = "is are was were be been being am has have had having do does did can could may might \
    must shall should will would we our us they their them it its he his she her this these those that which who \
    whom whose what when where why how while whereas whether because although though however therefore thus \
    hence but nor if then there here since until either neither among including versus vs respectively";

/// Maps each word of both lists, [`packed`], to whether it is a clause word.
static CLASSES: LazyLock<HashMap<u128, bool>> = LazyLock::new(|| {
    let of = |words: &'static str, is_clause| words.split(' ').filter_map(move |word| Some((packed(word)?, is_clause)));
    of(FUNCTION_WORDS, false).chain(of(CLAUSE_WORDS, true)).collect()
});

/// Whether the word is a function word or a clause word. `the` and `The` count, but `WAS` and `A` do not, because they
/// may be names or parts of names.
pub(crate) fn is_function_word(word: &str) -> bool {
    packed(word).is_some_and(|word| CLASSES.contains_key(&word))
}

pub(crate) fn is_clause_word(word: &str) -> bool {
    packed(word).is_some_and(|word| CLASSES.get(&word) == Some(&true))
}

/// Packs a word's bytes into one number, with its first letter in lower case unless that is the only one. Returns
/// `None` for a word that is longer than any in the lists.
fn packed(word: &str) -> Option<u128> {
    let (&first, rest) = word.as_bytes().split_first().filter(|(_, rest)| rest.len() < 12)?;
    let first = if rest.is_empty() { first } else { first.to_ascii_lowercase() };
    Some(rest.iter().fold(u128::from(first), |packed, &byte| packed << 8 | u128::from(byte)))
}
