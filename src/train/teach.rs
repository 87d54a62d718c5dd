//! Examples from unlabelled text: the dictionary says what is a mention, and SynGen what may be one.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::example::{Example, Kind, Mark};
use super::{TrainSettings, rng};
use crate::annotate::{AnnotateSettings, Annotator, Extraction, Glossary, Lists, Mention, Method, Model};
use crate::corpus::Document;
use crate::error::{Error, Result};

/// The share of the sentences that are drawn among those with a match. The others are drawn among the rest.
const MATCHED_SHARE: f64 = 0.75;
/// SynGen is asked about spans of up to this many words.
const DOUBTED_WORDS: usize = 3;
/// Above this probability, a span that is no match is no safe negative either.
const PLAUSIBLE: f32 = 0.1;

/// `teacher` is a SynGen model. Its settings are fixed here, so that those of `annotate` never cause retraining.
pub(crate) fn label(texts: &[String], teacher: &Model, train: &TrainSettings) -> Result<Vec<Example>> {
    let documents: Vec<_> = texts.iter().map(|text| Document::new(String::new(), 1, text)).collect();
    let (defaults, lists) = (AnnotateSettings::default(), Lists::default());
    let matches = Annotator::new(teacher, Method::Dictionary, &defaults, &lists)?.annotate_all(&documents, "match");
    let sentences = documents.iter().zip(matches).flat_map(|(document, mentions)| sentences(document, &mentions));
    let (mut examples, mut others): (Vec<_>, Vec<_>) = sentences.partition(|example| !example.marks.is_empty());
    if examples.is_empty() {
        return Err(Error::Failed(
            "no name of the dictionary occurs in the training text, so there are no examples to learn from".into(),
        ));
    }
    let mut rng = rng(train.seed, "sentences", 0);
    examples.shuffle(&mut rng);
    others.shuffle(&mut rng);
    let mut examples = rare_names_first(examples);
    examples.truncate((train.joint.sentences as f64 * MATCHED_SHARE).ceil() as usize);
    others.truncate((train.joint.sentences - examples.len()).min(examples.len()));
    examples.append(&mut others);

    let doubting = AnnotateSettings {
        threshold: PLAUSIBLE,
        max_words: DOUBTED_WORDS,
        extraction: Extraction::None,
        exact_matches: false,
        abbreviations: false,
        ..defaults
    };
    let documents: Vec<_> = examples.iter().map(|example| Document::new(String::new(), 1, &example.text)).collect();
    let plausible = Annotator::new(teacher, Method::Syngen, &doubting, &lists)?.annotate_all(&documents, "label");
    for (example, plausible) in examples.iter_mut().zip(plausible) {
        // A span that touches a match stays a negative: that is how the model learns where names end.
        let is_apart = |found: &&Mention| {
            !example.marks.iter().any(|mark| mark.entity_type == found.entity_type && mark.overlaps(found.span))
        };
        let unknown = |&Mention { span, entity_type, .. }: &Mention| Mark { span, entity_type, kind: Kind::Unknown };
        let marks: Vec<_> = plausible.iter().filter(is_apart).map(unknown).collect();
        example.marks.extend(marks);
        example.marks.sort_by_key(|mark| mark.span);
    }
    Ok(examples)
}

/// The thousandth sentence with `pain` teaches nothing.
fn rare_names_first(examples: Vec<Example>) -> Vec<Example> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    let mut times_seen = |example: &Example| {
        let count = |mark: &Mark| {
            *counts.entry(mark.span.of(&example.text).to_lowercase()).and_modify(|count| *count += 1).or_insert(1)
        };
        example.marks.iter().map(count).min()
    };
    let mut ranked: Vec<_> = examples.into_iter().map(|example| (times_seen(&example), example)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, example)| example).collect()
}

fn sentences(document: &Document, mentions: &[Mention]) -> Vec<Example> {
    let tokens = document.tokens();
    let glossary = Glossary::new(&tokens);
    let mark = |&Mention { span, entity_type, link, .. }: &Mention| {
        let linked = link
            .zip(tokens.covering(span))
            .map(|(link, span)| Kind::Linked(link.concept, glossary.expand(&tokens, span)));
        Mark { span, entity_type, kind: linked.unwrap_or(Kind::Mention) }
    };
    Example::of_sentences(&tokens, mentions.iter().map(mark).collect())
}
