//! Rows of CSV and TSV that a spreadsheet shows as they are.

use std::io::{self, Write};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Whether a spreadsheet may save the cell as something else: `MARCH1` as a date, `0042` as 42, or `2310009E13` as a
/// very large number.
fn may_be_converted(text: &str) -> bool {
    let is_plain_integer = text.len() < 12 && !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_part_of_value = |word: &str| {
        let word = word.to_lowercase();
        matches!(&*word, "" | "e" | "a" | "p" | "am" | "pm" | "t")
            || word.len() > 2 && MONTHS.iter().any(|month| month.starts_with(&word))
    };
    let is_value =
        text.contains(|c: char| c.is_ascii_digit()) && text.split(|c: char| !c.is_alphabetic()).all(is_part_of_value);
    is_value && !is_plain_integer || ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    is_formula(text) || may_be_converted(text)
}

/// For a cell that is to be read back: puts an apostrophe before it if a spreadsheet would not keep it as it is.
pub(crate) fn guarded(text: &str) -> String {
    if needs_guard(text) { format!("'{text}") } else { text.to_owned() }
}

/// Undoes [`guarded`].
pub(crate) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// Writes one row. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
pub(crate) fn write_row(out: &mut dyn Write, cells: &[&str], separator: &str) -> io::Result<()> {
    let cell = |text: &&str| {
        let text = if is_formula(text) { format!("'{text}") } else { (*text).to_owned() };
        // Some spreadsheets split at semicolons or tabs whatever the file's separator is, so those are quoted too.
        if text.contains(['"', ',', ';', '\t', '\r', '\n']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    writeln!(out, "{}", cells.iter().map(cell).collect::<Vec<_>>().join(separator))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_change_is_guarded() {
        let changed = ["MARCH1", "Sept-2", "1-2", "0042", "2310009E13", "=1+1", "-ve", "TRUE", "1234567890123456"];
        assert_eq!(changed.into_iter().find(|text| guarded(text) == *text), None);
        let kept = ["BRCA1", "7157", "MESH:D001249", "march", "5-HT", "'tis"];
        assert_eq!(kept.map(guarded), kept);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_guard_is_always_undone(text in "['=0-9eMAR -]{0,6}") {
            let guarded = guarded(&text);
            prop_assert_eq!(unguarded(&guarded), text);
        }
    }
}
