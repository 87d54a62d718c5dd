//! Which names could mean something else: ordinary words and short symbols. Any other name is distinctive.

use std::sync::LazyLock;

use foldhash::HashSet;

/// The whole words of three letters or more in the vocabulary of BERT (Devlin et al. 2019, Apache License 2.0), which
/// are the commonest in English books and Wikipedia.
const ENGLISH: &str = include_str!("english.txt");
/// Words of any research paper that are too rare in books to be among those.
const RESEARCH: &str = "abstract adjuvant agonist analyte assay biomarker biopsy buffer cohort comparator dosage \
    endpoint follow-up incidence morbidity placebo prognosis protocol reagent relapse remission sham subgroup";

/// A word is ordinary too if it is a listed one with another of these endings: `activator`, `recurrence`.
const ENDINGS: [&str; 17] =
    ["", "e", "s", "es", "ed", "ing", "er", "or", "ion", "ation", "ence", "ance", "ment", "ive", "ible", "al", "ly"];
const SHORTEST_STEM: usize = 5;
const LONGEST_SYMBOL: usize = 4;

static WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| ENGLISH.split_whitespace().chain(RESEARCH.split_whitespace()).collect());

pub(crate) fn is_distinctive(name: &str) -> bool {
    !is_short_symbol(name) && !is_ordinary_word(name)
}

/// Whether the text is one everyday word, in any case.
pub(crate) fn is_ordinary_word(text: &str) -> bool {
    let word = text.to_ascii_lowercase();
    let singular = word.strip_suffix('s').unwrap_or(&word);
    let stems = ENDINGS.iter().filter_map(|ending| singular.strip_suffix(ending));
    WORDS.contains(&*word)
        || WORDS.contains(singular)
        || stems
            .filter(|stem| stem.len() >= SHORTEST_STEM && stem.len() + 1 < singular.len())
            .any(|stem| ENDINGS.iter().any(|ending| WORDS.contains(&*format!("{stem}{ending}"))))
}

/// Whether the text is a symbol of up to four characters. A word like `gout` is none, and three letters with a number,
/// as in `HIV-1`, are distinctive.
pub(crate) fn is_short_symbol(text: &str) -> bool {
    let text = text.strip_suffix('s').filter(|one| !one.ends_with(char::is_lowercase)).unwrap_or(text);
    let count = |test: fn(char) -> bool| text.chars().filter(|&c| test(c)).count();
    let (letters, digits) = (count(char::is_alphabetic), count(char::is_numeric));
    let is_word = letters == LONGEST_SYMBOL && !text.chars().skip(1).any(char::is_uppercase);
    letters + digits <= LONGEST_SYMBOL && !is_word && !text.contains(". ") && (letters < 3 || digits == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_everyday_words_and_short_symbols_could_mean_something_else() {
        let is_open = |name: &&str| !is_distinctive(name);
        let open = ["water", "Data", "LEAD", "activators", "recurrence", "placebo", "PCR", "S-1", "min", "MSCs"];
        assert_eq!(open.into_iter().filter(is_open).count(), open.len());
        let distinctive = ["haloperidol", "varicella", "murine", "HIV-1", "gout", "heart failure", "BRCA1"];
        assert_eq!(distinctive.into_iter().find(is_open), None);
    }
}
