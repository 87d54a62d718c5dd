//! Closed word classes of English.

use std::sync::LazyLock;

use foldhash::HashSet;

/// Words that may stand inside a name (`carcinoma of the lung`) but not at either end.
const FUNCTION_WORDS: &str = "a an the of and or in on at to for with without by from as not no non \
    into onto per via due other after before during between within under over through upon about against all any \
    both each more most less some such same only also very than up out off";

/// Words that show that a span runs over the end of a noun phrase.
const CLAUSE_WORDS: &str = "is are was were be been being am has have had having do does did can could may might \
    must shall should will would we our us they their them it its he his she her this these those that which who \
    whom whose what when where why how while whereas whether because although though however therefore thus \
    hence but nor if then there here since until either neither among including versus vs respectively";

static FUNCTION: LazyLock<HashSet<&str>> =
    LazyLock::new(|| FUNCTION_WORDS.split(' ').chain(CLAUSE_WORDS.split(' ')).collect());
static CLAUSE: LazyLock<HashSet<&str>> = LazyLock::new(|| CLAUSE_WORDS.split(' ').collect());

/// True for `the` and `The`, and for clause words. `WAS` and `A` may be names or parts of names.
pub(crate) fn is_function_word(word: &str) -> bool {
    contains(&FUNCTION, word)
}

pub(crate) fn is_clause_word(word: &str) -> bool {
    contains(&CLAUSE, word)
}

fn contains(set: &HashSet<&str>, word: &str) -> bool {
    let mut buffer = [0; 12];
    let Some(copy) = buffer.get_mut(..word.len()) else { return false };
    copy.copy_from_slice(word.as_bytes());
    if copy.len() > 1 {
        copy[0].make_ascii_lowercase();
    }
    str::from_utf8(copy).is_ok_and(|word| set.contains(word))
}
