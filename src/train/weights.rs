//! Learns a weight for each common name: the mean probability that the joint model gives it in sentences of the corpus.
//!
//! Training showed the model each name only a few times, so that probability comes mostly from what it learnt from
//! other names.

use std::collections::BTreeMap;

use super::Example;
use crate::annotate::{AnnotateSettings, Annotator, Lists};
use crate::corpus::Document;
use crate::error::Result;
use crate::model::{Model, NameWeight, NameWeights};
use crate::text::{ByteSpan, TokenSpan, Tokens};

const LEAST_OCCURRENCES: usize = 4;
/// A name that occurs n times is scored in `JUDGED - 1 + log2(n)` of its sentences: three for the rarest names, and one
/// more for each doubling of the count.
const JUDGED: usize = 2;
const MAX_NAMES: usize = 3000;
/// A lower probability counts as 0.
const FLOOR: f32 = 0.01;

/// A sentence, and where in it a name stands.
type Place = (usize, TokenSpan, ByteSpan);

/// `matched` are sentences with the dictionary's mentions, in random order.
pub(crate) fn learn(matched: &[Example], model: &Model) -> Result<NameWeights> {
    let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (sentence, example) in matched.iter().enumerate() {
        let tokens = Tokens::new(&example.text);
        for mark in example.marks.iter().filter(|mark| mark.is_name(&example.text)) {
            if let Some(span) = tokens.covering(mark.span) {
                places.entry((mark.entity_type, tokens.key(span).hash)).or_default().push((sentence, span, mark.span));
            }
        }
    }
    let mut names: Vec<_> = places.into_iter().filter(|(_, places)| places.len() >= LEAST_OCCURRENCES).collect();
    names.sort_by_key(|(_, places)| std::cmp::Reverse(places.len()));
    names.truncate(MAX_NAMES);
    let judged = names.iter().flat_map(|(_, places)| places.iter().take(JUDGED + places.len().ilog2() as usize - 1));
    let mut sentences: Vec<_> = judged.map(|&(sentence, ..)| sentence).collect();
    sentences.sort_unstable();
    sentences.dedup();
    let documents: Vec<_> = sentences.iter().map(|&at| Document::new(String::new(), 1, &matched[at].text)).collect();
    let settings = AnnotateSettings { threshold: FLOOR, abbreviations: false, ..AnnotateSettings::default() };
    let proposals = Annotator::new(model, &settings, &Lists::default())?.propose_all(&documents, "weigh");
    let row = |((entity_type, _), places): ((usize, u64), Vec<Place>)| {
        // An occurrence gets the best score of any span that contains it, so a longer mention counts in its favour.
        let beliefs = places.iter().filter_map(|&(sentence, span, _)| {
            let of_type =
                proposals[sentences.binary_search(&sentence).ok()?].iter().filter(|c| c.entity_type == entity_type);
            Some(
                of_type
                    .filter(|c| c.span.start <= span.start && span.end <= c.span.end)
                    .fold(0.0, |most, c| c.score.max(most)),
            )
        });
        let beliefs: Vec<f32> = beliefs.collect();
        let (sentence, _, bytes) = places[0];
        NameWeight {
            entity_type,
            name: bytes.of(&matched[sentence].text).to_owned(),
            occurrences: places.len(),
            weight: beliefs.iter().sum::<f32>() / beliefs.len() as f32,
        }
    };
    Ok(NameWeights::new(names.into_iter().map(row).collect()))
}
