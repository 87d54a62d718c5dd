use rayon::prelude::*;

use super::*;
use crate::corpus::pubtator::read_labelled;
use crate::dictionary::{self, DictionarySource, EntitySettings};

fn nearest(rows: &[(&str, &str, &str)], text: &str) -> Vec<(String, f32)> {
    let dictionary = Dictionary::of(rows);
    let neighbours = TrigramIndex::new(&dictionary, 0).nearest(text, 2);
    neighbours.iter().map(|near| (dictionary.concept(near.concept).id().to_owned(), near.similarity)).collect()
}

#[test]
fn the_score_is_the_cosine_with_the_best_synonym() {
    // " ab" is in two of three names, and the other trigrams in one. With c = ln(4/3) + 1 and
    // r = ln(2) + 1, the cosine of "abc" and "abd" is c² / (c² + 2r²).
    let rows = [("t", "1", "abc"), ("t", "2", "abd"), ("t", "2", "xyz")];
    assert_eq!(nearest(&rows, "ABC"), [("1".into(), 1.0), ("2".into(), 0.2243)]);
    assert_eq!(nearest(&rows, "(qq)"), []);
}

#[test]
fn a_tie_goes_to_more_names_and_then_to_the_lower_id() {
    let rows = [("t", "C", "gout"), ("t", "B", "gout"), ("t", "A", "gout"), ("t", "C", "podagra"), ("u", "0", "gouty")];
    let ids: Vec<_> = nearest(&rows, "gouty").into_iter().map(|(id, _)| id).collect();
    assert_eq!(ids, ["C", "A"]);
}

#[test]
#[ignore = "needs SYNGEN_DATA"]
fn real_data_searches_find_what_scoring_every_name_finds() {
    let data = std::path::PathBuf::from(std::env::var_os("SYNGEN_DATA").expect("SYNGEN_DATA names the data folder"));
    let path = data.join("dictionaries/disease-2012.tsv.gz");
    let source: DictionarySource = serde_json::from_value(serde_json::json!({ "path": path })).unwrap();
    let entity = EntitySettings { dictionary: vec![source], ..EntitySettings::default() };
    let index = TrigramIndex::new(&dictionary::read(&[("t".to_owned(), entity)].into()).unwrap().0, 0);
    let mut texts = std::collections::BTreeSet::new();
    for gold in read_labelled(&data.join("gold/ncbi/dev.pubtator.gz")).unwrap() {
        let mut counter = crate::text::CharCounter::new(&gold.document.text);
        texts.extend(gold.labels.iter().map(|label| counter.locate(label.span).of(&gold.document.text).to_owned()));
    }
    // For each text that has a name within the default threshold: whether the search finds one as near.
    const LEAST: f32 = 0.85;
    let is_found = |text: &String| {
        let (terms, length) = index.terms(text);
        // A name of half or twice the length cannot be that near.
        let is_possible = |&name: &u32| (0.5..2.0).contains(&(index.lengths[name as usize] / length));
        let all = (0..index.names.len() as u32).filter(is_possible).collect();
        let exact = index.rank(&terms, length, all, 1).pop().filter(|near| near.similarity >= LEAST)?;
        Some(index.best_above(text, LEAST).is_some_and(|near| near.similarity == exact.similarity))
    };
    let outcomes: Vec<_> = texts.par_iter().filter_map(is_found).collect();
    let found = outcomes.iter().filter(|&&is_found| is_found).count();
    println!("{found} of {} nearest names with a similarity of {LEAST} or more are found", outcomes.len());
    assert!(found * 100 >= outcomes.len() * 95);
}
