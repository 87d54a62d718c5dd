//! Examples from unlabelled text: the dictionary says what is a mention, and SynGen what may be one.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::Example;
use super::example::{Mark, MarkKind};
use super::random::rng;
use crate::annotate::{AnnotateSettings, Annotator, Candidate, LinkedSpan, Lists};
use crate::corpus::Document;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::text::{Glossary, Tokens, fold_words};

/// The share of the chosen sentences that have a dictionary match. The others have none.
const MATCHED_SHARE: f64 = 0.75;
/// Longer sentences are left out, because they are really tables or lists.
const MAX_SENTENCE_BYTES: usize = 1000;
/// SynGen is asked about spans of up to this many words.
const PLAUSIBLE_WORDS: usize = 3;
/// A span that SynGen scores at least this high may be a mention that the dictionary lacks, so it is not a safe
/// negative.
const PLAUSIBLE: f32 = 0.15;
const LIKELY: f32 = 0.5;
/// A name is a positive example at most this many times, so that the model must judge it by what it learns from other
/// names, and cannot memorise it.
const TIMES_SHOWN: usize = 4;

/// The training text's sentences, in random order, with the `dictionary` method's mentions.
pub(crate) fn matched_sentences(texts: &[String], model: &Model, seed: u64) -> Result<Vec<Example>> {
    let documents: Vec<_> = texts.iter().map(|text| Document::new(String::new(), 1, text)).collect();
    let (defaults, lists) = (AnnotateSettings::default(), Lists::default());
    let matches = Annotator::new(model, &defaults, &lists)?.annotate_all(&documents, "match");
    let mut all: Vec<_> =
        documents.iter().zip(matches).flat_map(|(document, mentions)| sentences(document, &mentions)).collect();
    all.retain(|example| example.text.len() <= MAX_SENTENCE_BYTES);
    if all.iter().all(|example| example.marks.is_empty()) {
        return Err(Error::Failed(
            "no name of the dictionary occurs in the training text, so there are no examples to learn from".into(),
        ));
    }
    all.shuffle(&mut rng(seed, "sentences", 0));
    Ok(all)
}

/// Up to `count` sentences, most of them with a match.
pub(crate) fn choose(sentences: &[Example], count: usize) -> Vec<Example> {
    let (matched, mut others): (Vec<_>, Vec<_>) = sentences.iter().partition(|example| !example.marks.is_empty());
    let mut chosen = rare_names_first(matched);
    chosen.truncate((count as f64 * MATCHED_SHARE).ceil() as usize);
    others.truncate((count - chosen.len()).min(chosen.len()));
    chosen.into_iter().chain(others).cloned().collect()
}

/// Adds the spans that a SynGen model finds plausible. Its settings are fixed here, so that those
/// of `annotate` never cause retraining.
pub(crate) fn mark_plausible_spans(examples: &mut [Example], teacher: &Model) -> Result<()> {
    let settings = AnnotateSettings {
        threshold: PLAUSIBLE,
        max_words: PLAUSIBLE_WORDS,
        grow_above: 0.1,
        abbreviations: false,
        ..AnnotateSettings::default()
    };
    let documents: Vec<_> = examples.iter().map(|example| Document::new(String::new(), 1, &example.text)).collect();
    let plausible = Annotator::new(teacher, &settings, &Lists::default())?.propose_all(&documents, "label");
    for (example, plausible) in examples.iter_mut().zip(plausible) {
        let tokens = Tokens::new(&example.text);
        let mark = |c: Candidate| Mark {
            span: tokens.bytes(c.span),
            entity_type: c.entity_type,
            kind: MarkKind::Soft(c.score),
        };
        example.marks.extend(plausible.into_iter().map(mark));
    }
    Ok(())
}

/// Turns the dictionary's matches and SynGen's guesses into labels. Each becomes a positive, or `Unknown`, which the
/// loss ignores, or loses its mark and so becomes a negative.
pub(crate) fn assign_labels(examples: &mut [Example]) {
    let mut counts: HashMap<_, usize> = HashMap::default();
    for Example { text, marks } in examples {
        let (mut names, guesses): (Vec<_>, Vec<_>) =
            marks.drain(..).partition(|mark| !matches!(mark.kind, MarkKind::Soft(_)));
        for guess in guesses.into_iter().filter(|guess| guess.target() >= PLAUSIBLE) {
            // A name of another type is a safe negative. So is an acronym, because SynGen's score for one means
            // nothing.
            let spelling = guess.span.of(text);
            let is_acronym = !spelling.contains(char::is_lowercase) && !spelling.contains(' ');
            if names.iter().any(|name| name.span == guess.span) || is_acronym {
                continue;
            }
            let mut touched: Vec<_> = names
                .iter_mut()
                .filter(|name| name.entity_type == guess.entity_type && name.overlaps(guess.span))
                .collect();
            // Most spans that touch a match stay negatives: that is how the model learns where names end.
            if touched.is_empty() || is_compound(text, &guess, &touched) {
                touched.iter_mut().for_each(|name| name.kind = MarkKind::Unknown);
                marks.push(Mark { kind: MarkKind::Unknown, ..guess });
            }
        }
        for name in names.iter_mut().filter(|name| name.is_mention()) {
            let count = counts.entry((name.entity_type, fold_words(name.span.of(text)))).or_default();
            *count += 1;
            if *count > TIMES_SHOWN {
                name.kind = MarkKind::Unknown;
            }
        }
        marks.append(&mut names);
        marks.sort_by_key(|mark| mark.span);
    }
}

/// Whether the matches may be mere parts of a likely name: `8-oxo-GTP` around `GTP`, or `sodium` beside `arsenite`.
fn is_compound(text: &str, guess: &Mark, names: &[&mut Mark]) -> bool {
    let (first, last) = (names[0].span, names[names.len() - 1].span);
    let between = |start: u32, end: u32| text.get(start as usize..end as usize);
    let is_glued = between(guess.span.start, first.start).is_some_and(|prefix| !prefix.contains(' '));
    let are_adjacent = names.array_windows().all(|[a, b]| matches!(between(a.span.end, b.span.start), Some(" " | "-")));
    guess.target() >= LIKELY && is_glued && are_adjacent && last.end == guess.span.end
}

/// Sorts the sentences so that those with a name not seen before come first. The thousandth sentence with `pain`
/// teaches nothing new.
fn rare_names_first(examples: Vec<&Example>) -> Vec<&Example> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    let mut times_seen = |example: &Example| {
        let count = |mark: &Mark| {
            *counts.entry(mark.span.of(&example.text).to_lowercase()).and_modify(|count| *count += 1).or_insert(1)
        };
        example.marks.iter().map(count).min()
    };
    let mut ranked: Vec<_> = examples.into_iter().map(|example| (times_seen(example), example)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, example)| example).collect()
}

fn sentences(document: &Document, mentions: &[LinkedSpan]) -> Vec<Example> {
    let tokens = document.tokens();
    let glossary = Glossary::new(&tokens);
    let mark = |&LinkedSpan { span, entity_type, link, .. }: &LinkedSpan| {
        let linked = link
            .zip(tokens.covering(span))
            .map(|(link, span)| MarkKind::Linked(link.concept, glossary.expand(&tokens, span)));
        Mark { span, entity_type, kind: linked.unwrap_or(MarkKind::Mention) }
    };
    Example::of_sentences(&tokens, mentions.iter().map(mark).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::ByteSpan;

    /// Each mark is a text, a type, and SynGen's probability, or 1 for a match. Each result is its text and `+` or `?`.
    fn labelled(text: &str, marks: &[(&str, usize, f32)], copies: usize) -> Vec<String> {
        let mark = |&(part, entity_type, score): &(&str, usize, f32)| {
            let start = text.find(part).unwrap();
            let kind = if score == 1.0 { MarkKind::Mention } else { MarkKind::Soft(score) };
            Mark { span: ByteSpan::new(start, start + part.len()), entity_type, kind }
        };
        let mut examples = vec![Example { text: text.into(), marks: marks.iter().map(mark).collect() }; copies];
        assign_labels(&mut examples);
        let show = |mark: &Mark| format!("{}{}", mark.span.of(text), if mark.is_mention() { '+' } else { '?' });
        examples[copies - 1].marks.iter().map(show).collect()
    }

    #[test]
    fn a_plausible_span_is_unknown_unless_it_is_an_acronym_or_touches_a_match() {
        let matches = [("gout", 0, 1.0), ("urate", 1, 1.0)];
        let guesses =
            [("severe gout", 0, 0.9), ("urate", 0, 0.9), ("MRI", 0, 0.9), ("tophi", 0, 0.3), ("scan", 0, 0.1)];
        let (text, marks) = ("severe gout, urate, MRI, tophi, scan", [&matches[..], &guesses].concat());
        assert_eq!(labelled(text, &marks, TIMES_SHOWN), ["gout+", "urate+", "tophi?"]);
        assert_eq!(labelled(text, &marks, TIMES_SHOWN + 1), ["gout?", "urate?", "tophi?"]);
    }

    #[test]
    fn a_match_inside_a_likely_compound_is_unknown() {
        assert_eq!(labelled("p-cresol", &[("cresol", 0, 1.0), ("p-cresol", 0, 0.9)], 1), ["p-cresol?", "cresol?"]);
        let marks = [("iron", 0, 1.0), ("oxide", 0, 1.0), ("iron oxide", 0, 0.9)];
        assert_eq!(labelled("iron oxide", &marks, 1), ["iron?", "iron oxide?", "oxide?"]);
    }
}
