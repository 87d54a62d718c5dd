use std::collections::BTreeSet;
use std::io::Read;

use proptest::prelude::*;

use super::*;

fn pairs(text: &str) -> Vec<String> {
    let tokens = Tokens::new(text);
    definitions(&tokens)
        .iter()
        .map(|found| format!("{}|{}", tokens.slice(found.short), tokens.slice(found.long)))
        .collect()
}

#[test]
fn definitions_are_found_in_both_orders() {
    assert_eq!(pairs("heart failure (HF) with renal failure (RF)"), ["HF|heart failure", "RF|renal failure"]);
    assert_eq!(pairs("Adults with CF (cystic fibrosis)"), ["CF|cystic fibrosis"]);
    assert_eq!(pairs("in myotonic dystrophy (DM)"), ["DM|myotonic dystrophy"]);
    assert_eq!(pairs("We gave 6-mercaptopurine (MP; n = 4)"), ["MP|6-mercaptopurine"]);
    assert_eq!(pairs("high tumor necrosis factor-α (TNF-alpha)"), ["TNF-alpha|tumor necrosis factor-α"]);
}

#[test]
fn other_brackets_define_nothing() {
    for text in ["rose in liver (Lee et al., 2001)", "(AD) is rare", "pain (p < 0.05)", "in rats (mice)", "x () y ("] {
        assert_eq!(pairs(text), [""; 0], "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases())]

    #[test]
    fn the_two_forms_never_overlap(text in "(ab|AB|a|Bc|β|é|1|[ ()\\[\\],;'\"-]| \\(AB\\)){0,30}") {
        for Definition { short, long } in definitions(&Tokens::new(&text)) {
            prop_assert!(short.start < short.end && long.start < long.end);
            prop_assert!(long.end < short.start || short.end < long.start);
        }
    }
}

/// The corpus has no splits. Only the errors on its even records were read, so the odd ones are held out.
#[test]
#[ignore = "needs SYNGEN_DATA"]
fn real_definitions_of_the_ab3p_corpus_are_found() {
    let folder = std::path::PathBuf::from(std::env::var_os("SYNGEN_DATA").expect("SYNGEN_DATA names the data folder"));
    let mut bytes = Vec::new();
    crate::formats::Input::open(&folder.join("gold/ab3p/MED1250_labeled.gz")).unwrap().read_to_end(&mut bytes).unwrap();
    let corpus = String::from_utf8_lossy(&bytes).replace('\r', "");
    // Gold, predicted and correct pairs of each half.
    let mut counts = [[0; 3]; 2];
    for (number, record) in corpus.split("\n\n").enumerate() {
        let (labels, text): (Vec<_>, Vec<_>) = record
            .trim()
            .lines()
            .skip(1)
            .filter(|line| !line.starts_with("//"))
            .partition(|line| line.starts_with("  "));
        let trimmed = |label: &&str| label.split('|').map(str::trim).take(2).collect::<Vec<_>>().join("|");
        let gold: BTreeSet<_> = labels.iter().map(trimmed).collect();
        let predicted: BTreeSet<_> = text.into_iter().flat_map(pairs).collect();
        for (total, count) in
            counts[number % 2].iter_mut().zip([gold.len(), predicted.len(), gold.intersection(&predicted).count()])
        {
            *total += count;
        }
    }
    let all = [0, 1, 2].map(|column| counts[0][column] + counts[1][column]);
    let f1s = [("even", counts[0]), ("odd", counts[1]), ("all", all)].map(|(name, [gold, predicted, correct])| {
        let percent = |whole: usize| 100.0 * correct as f64 / whole as f64;
        let f1 = 2.0 * percent(gold + predicted);
        println!(
            "{name}: precision {:.1}, recall {:.1}, F1 {f1:.1}, {gold} gold pairs",
            percent(predicted),
            percent(gold)
        );
        f1
    });
    assert!(f1s[2] >= 88.0);
}
