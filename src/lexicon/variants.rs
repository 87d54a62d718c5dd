//! Turns names as catalogues write them into names as authors write them.

use crate::text::is_function_word;
use crate::text::numerals::roman_value;

/// Bookkeeping that OMIM, SNOMED CT and ICD attach to a name.
const REMARKS: [&str; 8] = [
    "included",
    "formerly",
    "susceptibility to",
    "nos",
    "nec",
    "unspecified",
    "not otherwise specified",
    "not elsewhere classified",
];
const SEMANTIC_TAGS: [&str; 9] = [
    "disorder",
    "finding",
    "disease",
    "diagnosis",
    "morphologic abnormality",
    "substance",
    "product",
    "organism",
    "medication",
];

/// The name without remarks, and with `Leukemia, Myeloid, Acute` turned into `Acute Myeloid Leukemia`.
/// It is empty if the name is only a remark.
pub(crate) fn natural_form(name: &str) -> String {
    let name = without_tags(name);
    let mut parts = name.split(", ").map(str::trim).filter(|part| !part.is_empty());
    let mut natural = parts.next().unwrap_or(name).to_owned();
    // A list that was split at commas has bare remarks among its names. `NOS` and `NEC` are kept, because they are
    // acronyms too.
    if name.len() > 3 && name.split(", ").all(is_remark) {
        return String::new();
    }
    // In `2-Propanol, 1-chloro-` and `Head (a, b)` the commas are not those of an inverted name.
    if name.ends_with('-') || natural.matches('(').count() != natural.matches(')').count() {
        return name.to_owned();
    }
    for part in parts.filter(|part| !is_remark(part)) {
        natural = if stays_behind(part) { format!("{natural} {part}") } else { format!("{part} {natural}") };
    }
    natural
}

/// Writes a name as it would stand in a sentence, without a catalogue's capitals: `Vitamin B12 Deficiency` becomes
/// `vitamin B12 deficiency`. Binomials and acronyms keep their capitals.
pub(crate) fn in_running_text(name: &str, starts_sentence: bool) -> String {
    let is_lower = |word: &str| !word.contains(char::is_uppercase);
    let is_binomial = name.split(' ').nth(1).is_some_and(|word| is_lower(word) && !is_function_word(word));
    let is_shouted = name.len() > 7 && !name.contains(char::is_lowercase);
    let word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| !c.is_alphabetic());
        let is_word = match letters.chars().count() {
            0 | 1 => false,
            2 => is_shouted && is_function_word(&letters.to_lowercase()),
            _ => is_shouted || !letters.chars().skip(1).any(char::is_uppercase),
        };
        if is_word && !is_binomial { part.to_lowercase() } else { part.to_owned() }
    };
    let mut text: String = name.split_inclusive(|c: char| !c.is_alphabetic()).map(word).collect();
    if let Some(first) = text.get_mut(..1).filter(|_| starts_sentence) {
        first.make_ascii_uppercase();
    }
    text
}

/// The name without its optional words in brackets: `Essential (primary) hypertension` and `Hypertension (HTN)` can
/// do without them. `Iron (III) oxide` and `Mus (subgenus)` cannot, and give `None`.
pub(super) fn without_asides(name: &str) -> Option<String> {
    let (before, rest) = name.split_once(" (")?;
    let (aside, after) = rest.split_once(')').filter(|(_, after)| after.is_empty() || after.starts_with(' '))?;
    let shorter = format!("{before}{after}");
    let is_words = aside.len() > 3 && aside.chars().all(|c| c.is_lowercase() || " -".contains(c));
    let is_acronym = (2..=8).contains(&aside.len())
        && aside.chars().filter(|c| c.is_uppercase()).count() > 1
        && roman_value(aside).is_none()
        && before.to_uppercase().split([' ', '-']).any(|word| word.starts_with(|initial| aside.starts_with(initial)));
    // At the end, words in brackets mostly tell two concepts of one name apart.
    (is_acronym || is_words && !after.is_empty()).then(|| without_asides(&shorter).unwrap_or(shorter))
}

fn is_remark(part: &str) -> bool {
    REMARKS.iter().any(|remark| part.eq_ignore_ascii_case(remark))
}

fn without_tags(name: &str) -> &str {
    let name = ["[D]", "[M]", "[X]", "[V]"].iter().find_map(|tag| name.strip_prefix(tag)).unwrap_or(name);
    let name = name.strip_suffix(" NOS").map_or(name, |rest| rest.trim_end_matches(','));
    match name.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '['])) {
        Some((head, tag))
            if head.ends_with(' ') && (SEMANTIC_TAGS.contains(&tag) || tag.contains('/') && name.ends_with(']')) =>
        {
            head.trim()
        }
        _ => name.trim(),
    }
}

/// Whether the part after a comma stays at the end of the name. It does in `Deafness, 6` and `Ataxia, with Deafness`,
/// while in `Diabetes Mellitus, Type 2` it moves to the front.
fn stays_behind(part: &str) -> bool {
    let first = part.split(' ').next().unwrap_or(part).to_lowercase();
    let is_numbering = !part.contains(' ') && part.len() <= 3 && !part.ends_with(char::is_lowercase);
    is_numbering || (is_function_word(&first) && first != "non" && first != "other")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn catalogue_names_become_natural() {
        for (name, natural) in [
            ("Leukemia, Myeloid, Acute", "Acute Myeloid Leukemia"),
            ("ASTHMA, SUSCEPTIBILITY TO, 2, INCLUDED", "ASTHMA 2"),
            ("Ataxia, Hereditary, with Deafness", "Hereditary Ataxia with Deafness"),
            ("[M]Folliculitis (disorder)", "Folliculitis"),
            ("1,2-Dichloroethane", "1,2-Dichloroethane"),
            ("Pentanoic acid, 2-propyl-", "Pentanoic acid, 2-propyl-"),
        ] {
            assert_eq!(natural_form(name), natural);
        }
    }

    #[test]
    fn only_a_catalogues_capitals_are_dropped() {
        let names = ["Vitamin B12 Deficiency", "CANCER OF SKIN", "Mus musculus", "NaCl", "AIDS"];
        let expected = ["vitamin B12 deficiency", "cancer of skin", "Mus musculus", "NaCl", "AIDS"];
        assert_eq!(names.map(|name| in_running_text(name, false)), expected);
        assert_eq!(in_running_text("HEART FAILURE", true), "Heart failure");
    }
}
