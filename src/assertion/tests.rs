use proptest::prelude::*;

use super::*;
use crate::text::{ByteSpan, CharCounter, CharSpan, TokenSpan, Tokens};

/// Mentions stand in braces. Each gives `-` if it is negated, `?` if uncertain, `!` if both, and otherwise `+`.
fn flags_with(settings: &AssertionSettings, marked: &str) -> String {
    let (mut text, mut spans) = (String::new(), Vec::new());
    for (position, part) in marked.split(['{', '}']).enumerate() {
        spans.extend((position % 2 == 1).then(|| ByteSpan::new(text.len(), text.len() + part.len())));
        text += part;
    }
    let tokens = Tokens::new(&text);
    let spans: Vec<_> = spans.into_iter().map(|span| tokens.covering(span).unwrap()).collect();
    let flag = |one: Assertion| {
        ['+', '-', '?', '!'][usize::from(one.negation.is_some()) + 2 * usize::from(one.uncertainty.is_some())]
    };
    Asserter::new(settings).unwrap().assert(&tokens, &spans).into_iter().map(flag).collect()
}

fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(text, expected)| (text, flags_with(&AssertionSettings::default(), text), expected));
    assert_eq!(found.filter(|(_, found, expected)| found != expected).collect::<Vec<_>>(), []);
}

#[test]
fn cues_stand_before_and_after_mentions_and_lists() {
    check(&[
        ("No {hepatotoxicity} was seen.", "-"),
        ("She denies {fever}, {chills}, {nausea} or {chest pain}.", "----"),
        ("No {fever}, {rash}, or {gout} was found.", "---"),
        ("{Fever}, {rash} and {gout} were not observed.", "---"),
        ("In these {patients}, {pneumonia} was ruled out.", "+-"),
        ("Tests for {malaria} were negative.", "-"),
        ("{Hepatitis} did not occur.", "-"),
        ("{Fever} was not due to {malaria}.", "+-"),
        ("She didn't have {asthma}.", "-"),
        ("{Fever}: no\n{Cough}: yes", "-+"),
        ("NO EVIDENCE OF {PNEUMONIA}.", "-"),
        ("{HIV}-negative men with {gout} were {pain}-free.", "-+-"),
        ("No acute {kidney injury} ({AKI}) occurred.", "--"),
    ]);
}

#[test]
fn a_scope_ends_with_its_clause() {
    check(&[
        ("No {fever}, but {gout}.", "-+"),
        ("No {fever}. {Gout} is present.", "-+"),
        ("no {fever}. {gout} is present.", "-+"),
        ("No {fever}; {gout}.", "-+"),
        ("Patients without {diabetes} had more {gout}.", "-+"),
        ("She has no {fever}, and she reports {pain}.", "-+"),
        ("{Gout} (no {fever}) and {asthma}.", "+-+"),
        ("No {hepatotoxicity} was seen with {isoniazid}.", "-+"),
        ("{Hepatitis} was not seen in patients given {isoniazid}.", "-+"),
        ("{Isoniazid} did not cause {hepatitis}.", "+-"),
        ("None of the patients given {isoniazid} developed {hepatitis}.", "+-"),
        ("{Gout} was common and {asthma} was not seen.", "+-"),
    ]);
}

#[test]
fn false_cues_deny_nothing() {
    check(&[
        ("It causes not only {gout} but also {asthma}.", "++"),
        ("There was no change in {hypertension}.", "+"),
        ("{Sepsis} from {Gram}-negative {bacteria}.", "+++"),
        ("NO worsens {asthma}.", "+"),
        ("Patient No. 5 had {gout}.", "+"),
        ("In May she had {gout}.", "+"),
        ("{Absence of speech} and {ataxia}.", "++"),
        ("Patients with or without {diabetes}.", "+"),
        ("{Insulin} gives negative feedback.", "+"),
        ("The action potential in {epilepsy}.", "+"),
        ("{Hepatitis} resolved.", "+"),
    ]);
}

#[test]
fn hedges_make_a_mention_uncertain() {
    check(&[
        ("{Aspirin} may cause {asthma}.", "+?"),
        ("Possible {pneumonia}, known {gout}.", "?+"),
        ("{Pneumonia} cannot be excluded.", "?"),
        ("{Pneumonia} has not been ruled out.", "?"),
        ("Admitted to rule out {sepsis}.", "?"),
        ("{Gout} is suspected.", "?"),
        ("This suggests that {aspirin} does not cause {asthma}.", "?!"),
        ("To test whether {aspirin} helps, we studied {gout}.", "?+"),
    ]);
}

#[test]
fn a_users_cues_are_added_and_replace_built_in_ones() {
    let settings = AssertionSettings {
        negation_before: vec!["kein".into()],
        uncertainty_after: vec!["to be confirmed".into()],
        false_cues: vec!["denies".into()],
        scope_ends: vec!["aber".into()],
        ..AssertionSettings::default()
    };
    let text = "Kein {Fieber}, aber {Gicht}. {Asthma} to be confirmed. He denies {pain}. No {gout}.";
    assert_eq!(flags_with(&settings, text), "-+?+-");
}

proptest! {
    #![proptest_config(crate::seeded_cases())]

    #[test]
    fn a_cue_lies_outside_the_mention_and_in_its_sentence(
        text in "(no|not|was|seen|free|negative|may|but|and|gout|No|é|[-(),.:;\n]| | ){1,40}",
        place in any::<prop::sample::Index>(),
    ) {
        let tokens = Tokens::new(&text);
        prop_assume!(tokens.len() > 0);
        let at = place.index(tokens.len());
        let found = Asserter::new(&AssertionSettings::default()).unwrap().assert(&tokens, &[TokenSpan::new(at, at + 1)])[0];
        for cue in [found.negation, found.uncertainty].into_iter().flatten().filter_map(|cue| tokens.covering(cue)) {
            prop_assert!(cue.start != at);
            prop_assert_eq!(tokens.sentence_of(cue.start), tokens.sentence_of(at));
        }
    }
}

/// The rules were chosen on the odd-numbered reports, so the figure is for the even-numbered ones.
#[test]
#[ignore = "needs SYNGEN_DATA"]
fn real_data_negex_concepts_are_negated_as_labelled() {
    #[derive(serde::Deserialize)]
    struct Row {
        report: String,
        text: String,
        span: Option<[u32; 2]>,
        label: String,
    }
    let path = std::path::Path::new(&std::env::var_os("SYNGEN_DATA").unwrap()).join("gold/negation/negex.jsonl.gz");
    let file = flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap());
    let rows = serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter::<Row>();
    let (asserter, mut counts) = (Asserter::new(&AssertionSettings::default()).unwrap(), [[0.0; 2]; 2]);
    for row in rows.map(Result::unwrap).filter(|row| row.report.parse::<u32>().unwrap() % 2 == 0) {
        // The concept is written in capitals, which would give it away.
        let text = row.text.to_lowercase();
        let tokens = Tokens::new(&text);
        let span =
            row.span.and_then(|[start, end]| tokens.covering(CharCounter::new(&text).locate(CharSpan { start, end })));
        let is_negated = span.is_some_and(|span| asserter.assert(&tokens, &[span])[0].negation.is_some());
        counts[usize::from(row.label == "Negated")][usize::from(is_negated)] += 1.0;
    }
    let [[_, wrong], [missed, right]] = counts;
    let [precision, recall] = [wrong, missed].map(|errors| 100.0 * right / (right + errors));
    let f1 = 2.0 * precision * recall / (precision + recall);
    println!("{} negated concepts: precision {precision:.1}, recall {recall:.1}, F1 {f1:.1}", right + missed);
    assert!(f1 >= 91.5);
}
