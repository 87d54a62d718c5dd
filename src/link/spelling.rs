//! What the spelling of two words says about their meaning. Biomedical words lie close together, so most that differ by
//! a letter are different words: `cytokine` and `cytosine`. Only the kinds of slip that writers commonly make are forgiven.

/// The shorter of two words needs so many letters for them to be compared, and twice as many for a second difference.
const SHORTEST: usize = 6;
/// The same for each kind of slip. A likelier slip may be in a shorter word.
const SHORTEST_WITH_DOUBLING_OR_SWAP: usize = 7;
const SHORTEST_WITH_WRONG_VOWEL: usize = 8;
const SHORTEST_WITH_LOST_CONSONANT: usize = 9;

const ADJECTIVE_ENDINGS: [&str; 12] =
    ["ic", "al", "ical", "eal", "ular", "ive", "ous", "ian", "ent", "ar", "ed", "ory"];
const NOUN_ENDINGS: [&str; 9] = ["a", "e", "i", "y", "is", "us", "um", "on", "ism"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spelling {
    /// One word, spelt rightly or not: `olanzepine` and `olanzapine`.
    Same,
    /// Different words that look alike. Their vectors are close, whatever they mean.
    Lookalike,
    /// The spelling does not decide.
    Other,
}

/// Compares two folded words. Most differences at either end are left to the vectors, which learn prefixes and suffixes.
pub(super) fn compare(a: &str, b: &str) -> Spelling {
    let shortest = a.len().min(b.len());
    if a == b {
        return Spelling::Same;
    }
    if shortest >= SHORTEST && (is_other_thing(a, b) || is_other_thing(b, a)) {
        return Spelling::Lookalike;
    }
    if shortest < SHORTEST || a.as_bytes()[..2] != b.as_bytes()[..2] {
        return Spelling::Other;
    }
    let [a, b] = [a, b].map(|word| without_silent_e(word.as_bytes()));
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    if a != b && a[a.len() - 2..] != b[b.len() - 2..] {
        return Spelling::Other;
    }
    let (before, after) = (a[start - 1], &a[a.len() - end..]);
    // A vowel carries meaning in a prefix, as in `prebiotic`, and in an ending: `hexenal`, `diimide`, `nephrotic`.
    let is_in_affix = start <= 2 || matches!(after, [b'n' | b'm' | b's', ..] | b"tic");
    let slip = |fewest| if shortest >= fewest { Spelling::Same } else { Spelling::Other };
    match (&a[start..a.len() - end], &b[start..b.len() - end]) {
        ([], []) => Spelling::Same,
        ([letter], []) | ([], [letter]) if *letter == before => slip(SHORTEST_WITH_DOUBLING_OR_SWAP),
        (&[letter], []) | ([], &[letter]) if is_vowel(letter) => slip(SHORTEST_WITH_WRONG_VOWEL),
        ([_], []) | ([], [_]) => slip(SHORTEST_WITH_LOST_CONSONANT),
        ([one, two], [b_one, b_two]) if (one, two) == (b_two, b_one) => slip(SHORTEST_WITH_DOUBLING_OR_SWAP),
        (b"s", b"z") | (b"z", b"s") if matches!(before, b'i' | b'y') => Spelling::Same,
        (b"c", b"k") | (b"k", b"c") | (b"i", b"y") | (b"y", b"i") => slip(SHORTEST_WITH_WRONG_VOWEL),
        (&[one], &[other]) if is_vowel(one) && is_vowel(other) && !is_in_affix => slip(SHORTEST_WITH_WRONG_VOWEL),
        ([_], [_]) => Spelling::Lookalike,
        (ours, its) if shortest >= 2 * SHORTEST && is_within_two_edits(ours, its) => Spelling::Lookalike,
        _ => Spelling::Other,
    }
}

/// Whether the words are an adjective and its noun, such as `nephrotoxic` and `nephrotoxicity`, or two adjectives of one stem.
pub(super) fn is_derived(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    // The stem's last letter may change, as in `psoriatic` and `psoriasis`.
    let is_adjective =
        |word: &str| ADJECTIVE_ENDINGS.iter().any(|end| word.ends_with(end) && word.len() - end.len() <= shared + 1);
    let is_noun = |word: &str| word.len() == shared || NOUN_ENDINGS.iter().any(|end| word.ends_with(end));
    shared >= 5
        && a.len().max(b.len()) <= shared + 4
        && (is_adjective(a) && (is_adjective(b) || is_noun(b)) || is_noun(a) && is_adjective(b))
}

/// Whether the first word is the lack of the second, as `achondrogenesis` is, or its enzyme, as `tyrosinase` is.
fn is_other_thing(word: &str, base: &str) -> bool {
    matches!(word.strip_suffix(base), Some("a" | "an"))
        || word
            .strip_suffix("ase")
            .is_some_and(|stem| matches!(base.strip_prefix(stem), Some("" | "e" | "ose" | "ate")))
}

fn is_vowel(letter: u8) -> bool {
    b"aeiouy".contains(&letter)
}

/// The `e` of `pneumoniae` is not silent.
fn without_silent_e(word: &[u8]) -> &[u8] {
    word.strip_suffix(b"e").filter(|stem| !stem.ends_with(b"a")).unwrap_or(word)
}

fn is_within_two_edits(a: &[u8], b: &[u8]) -> bool {
    a.len().abs_diff(b.len()) <= 2 && strsim::generic_damerau_levenshtein(a, b) <= 2
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn assert_all<T: PartialEq + std::fmt::Debug>(pairs: &str, test: fn(&str, &str) -> T, expected: T) {
        for (a, b) in pairs.split(' ').map(|pair| pair.split_once('/').unwrap()) {
            assert_eq!((&test(a, b), &test(b, a)), (&expected, &expected), "{a} and {b}");
        }
    }

    #[test]
    fn common_slips_leave_a_word_the_same() {
        let pairs = "olanzepine/olanzapine amoxicilin/amoxicillin flourouracil/fluorouracil venlafaxin/venlafaxine \
            gonadotrophin/gonadotropin virilisation/virilization aneurism/aneurysm aluminium/aluminum preeclampia/preeclampsia";
        assert_all(pairs, compare, Spelling::Same);
    }

    #[test]
    fn another_consonant_or_a_vowel_with_a_meaning_makes_another_word() {
        let pairs = "cytokine/cytosine dysphoria/dysphonia epistasis/epistaxis ureteral/urethral stenting/stunting \
            probiotic/prebiotic nephritic/nephrotic androstanediol/androstenediol aminopyrimidine/aminopyridine";
        assert_all(pairs, compare, Spelling::Lookalike);
    }

    #[test]
    fn a_lack_or_an_enzyme_is_another_word() {
        let pairs = "achondrogenesis/chondrogenesis anovulation/ovulation tyrosinase/tyrosine lactase/lactose";
        assert_all(pairs, compare, Spelling::Lookalike);
    }

    #[test]
    fn short_words_and_the_ends_of_words_are_left_to_the_vectors() {
        let pairs = "ethanol/methanol sulfate/sulfite gout/goat amacrine/amsacrine gallium/galium pneumoniae/pneumonia";
        assert_all(pairs, compare, Spelling::Other);
    }

    #[test]
    fn an_adjective_is_derived_only_from_a_noun_of_its_stem() {
        let pairs = "nephrotoxic/nephrotoxicity psoriatic/psoriasis hypertensive/hypertension mandibular/mandible";
        assert_all(pairs, is_derived, true);
        assert_all("methanal/methanogen bufal/bufalin pyridoxal/pyridyl", is_derived, false);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]
        #[test]
        fn the_order_of_two_words_does_not_matter(a in "ab[aelné]{0,12}", b in "ab[aelné]{0,12}") {
            prop_assert_eq!((compare(&a, &b), is_derived(&a, &b)), (compare(&b, &a), is_derived(&b, &a)));
        }
    }
}
