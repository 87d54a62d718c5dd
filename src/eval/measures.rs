//! The figures of one method on one entity type.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::gold::Answers;
use super::{AltIds, Gold, Score, Scorer, Share, lenient};
use crate::annotate::{Annotator, LinkedSpan};
use crate::corpus::pubtator::Label;
use crate::model::Model;
use crate::progress;
use crate::text::{ByteSpan, CharCounter};

#[derive(Serialize)]
pub(crate) struct Counted {
    pub text: String,
    pub count: usize,
}

#[derive(Serialize)]
pub(crate) struct Evaluation {
    pub entity_type: String,
    pub method: String,
    pub scorer: Scorer,
    pub ner: Score,
    /// The score of linking, which compares each document's set of concepts. `None` if the gold has no ids.
    pub linking: Option<Score>,
    /// `linking_seen` is that score for only the concepts in `train.gold`, and `linking_unseen` for all others.
    pub linking_seen: Option<Score>,
    pub linking_unseen: Option<Score>,
    /// Strict recall on gold mentions that are no name of the dictionary, even when folded.
    pub recall_outside_dictionary: Option<Share>,
    /// How often the linker, given a gold span, picks one of its concepts.
    pub linking_of_gold_spans: Option<Share>,
    pub misses: Vec<Counted>,
    pub false_hits: Vec<Counted>,
}

/// A document's position, and a span of its text.
type Place = (usize, ByteSpan);

/// The gold of one entity type, ready to score predictions against.
pub(crate) struct Evaluator<'a> {
    gold: &'a Gold,
    alt_ids: &'a AltIds,
    model: &'a Model,
    entity_type: usize,
    labels: BTreeMap<Place, Vec<&'a str>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(gold: &'a Gold, alt_ids: &'a AltIds, model: &'a Model, entity_type: usize) -> Self {
        let name = model.lexicon.entity_types()[entity_type].to_lowercase();
        let mut labels: BTreeMap<_, Vec<_>> = BTreeMap::new();
        if let Answers::Labels(all) = &gold.answers {
            for (position, (document, all)) in gold.documents.iter().zip(all).enumerate() {
                let mut counter = CharCounter::new(&document.text);
                for Label { span, concept_ids, .. } in all.iter().filter(|label| label.entity_type == name) {
                    labels
                        .entry((position, counter.locate(*span)))
                        .or_default()
                        .extend(concept_ids.iter().flat_map(|id| alt_ids.main(id)));
                }
            }
        }
        Self { gold, alt_ids, model, entity_type, labels }
    }

    /// `predicted` has each document's mentions. `errors` is how many of the commonest to list.
    pub fn evaluate(&self, method: &str, predicted: &[Vec<LinkedSpan>], scorer: Scorer, errors: usize) -> Evaluation {
        let mentions =
            predicted.iter().enumerate().flat_map(|(position, all)| all.iter().map(move |mention| (position, mention)));
        let mentions = mentions.filter(|(_, mention)| mention.entity_type == self.entity_type);
        let gold: BTreeSet<Place> = self.labels.keys().copied().collect();
        let spans: BTreeSet<Place> = mentions.clone().map(|(position, mention)| (position, mention.span)).collect();
        let gold_concepts: BTreeSet<_> =
            self.labels.iter().flat_map(|(place, ids)| ids.iter().map(|&id| (place.0, id))).collect();
        let links = mentions.flat_map(|(position, mention)| mention.concepts().map(move |concept| (position, concept)));
        let concepts = links.flat_map(|(position, concept)| self.ids(concept).map(move |id| (position, id))).collect();
        let outside = gold
            .iter()
            .filter(|&&place| self.model.lexicon.matcher.lookup(self.text(place), self.entity_type).is_none());
        let seen =
            self.model.gold_ids().map(|ids| ids.iter().flat_map(|id| self.alt_ids.main(id)).collect::<BTreeSet<_>>());
        let [linking_seen, linking_unseen] = [true, false].map(|is_seen| {
            let seen = seen.as_ref()?;
            let part = |all: &BTreeSet<(usize, &'a str)>| {
                all.iter().copied().filter(|(_, id)| seen.contains(id) == is_seen).collect()
            };
            Some(Score::of_sets(&part(&gold_concepts), &part(&concepts))).filter(|score| score.gold > 0)
        });
        let errors = if self.gold.has_offsets() { errors } else { 0 };
        Evaluation {
            entity_type: self.model.lexicon.entity_types()[self.entity_type].clone(),
            method: method.to_owned(),
            scorer,
            ner: match scorer {
                Scorer::Strict => Score::of_sets(&gold, &spans),
                Scorer::SyngenPaper => self.lenient(&gold, &spans),
            },
            linking: (!gold_concepts.is_empty()).then(|| Score::of_sets(&gold_concepts, &concepts)),
            linking_seen,
            linking_unseen,
            recall_outside_dictionary: Share::of(outside.map(|place| spans.contains(place))),
            linking_of_gold_spans: None,
            misses: self.commonest(gold.difference(&spans), errors),
            false_hits: self.commonest(spans.difference(&gold), errors),
        }
    }

    /// Warns if no id of the gold file is in the dictionary, because the linking scores then mean nothing.
    pub fn check_ids(&self) {
        let (gold, dictionary): (BTreeSet<_>, _) =
            (self.labels.values().flatten().copied().collect(), &self.model.lexicon.dictionary);
        let mut concepts = dictionary.concepts_of(self.entity_type);
        if let (Some(theirs), Some(ours)) = (gold.first(), concepts.clone().next())
            && !concepts.any(|concept| self.ids(concept.position).any(|id| gold.contains(id)))
        {
            progress::warn(format_args!(
                "the gold file's ids for `{}`, such as {theirs}, and the dictionary's, such as {}, have nothing in common, \
                 so the linking scores mean nothing. `--alt-ids` maps one kind to the other",
                dictionary.entity_types[self.entity_type],
                ours.id()
            ));
        }
    }

    /// Measures how often a gold span gets a right concept. Gold mentions without an id are left out, and one that gets
    /// no concept counts as wrong.
    pub fn link_gold_spans(&self, annotator: &Annotator) -> Option<Share> {
        let labels: Vec<_> = self.labels.iter().filter(|(_, ids)| !ids.is_empty()).collect();
        Share::of(labels.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|labels| {
            let tokens = self.gold.documents[labels[0].0.0].tokens();
            let spans: Vec<_> = labels.iter().map(|((_, span), _)| tokens.covering(*span)).collect();
            let typed: Vec<_> = spans.iter().flatten().map(|&span| (span, self.entity_type)).collect();
            let mut links = annotator.link_spans(&tokens, &typed).into_iter();
            labels.iter().zip(spans).map(move |((_, ids), span)| {
                let link = span.and_then(|_| links.next().flatten());
                link.is_some_and(|link| self.ids(link.concept).any(|id| ids.contains(&id)))
            })
        }))
    }

    fn ids(&self, concept: crate::dictionary::ConceptId) -> impl Iterator<Item = &'a str> + use<'a> {
        self.alt_ids.main(self.model.lexicon.dictionary.concept(concept).id())
    }

    fn text(&self, (position, span): Place) -> &'a str {
        span.of(&self.gold.documents[position].text)
    }

    fn lenient(&self, gold: &BTreeSet<Place>, predicted: &BTreeSet<Place>) -> Score {
        let texts = |places: &BTreeSet<Place>, position, within: ByteSpan| {
            let from = |start| (position, ByteSpan { start, end: 0 });
            places.range(from(within.start)..from(within.end)).map(|&place| self.text(place)).collect()
        };
        let mut sentences = Vec::new();
        for (position, document) in self.gold.documents.iter().enumerate() {
            if let Answers::Strings(strings) = &self.gold.answers {
                let whole = ByteSpan::new(0, document.text.len());
                sentences
                    .push([strings[position].iter().map(String::as_str).collect(), texts(predicted, position, whole)]);
            } else {
                let tokens = document.tokens();
                let spans = tokens.sentences.iter().map(|&sentence| tokens.bytes(sentence));
                sentences.extend(spans.map(|within| [gold, predicted].map(|places| texts(places, position, within))));
            }
        }
        lenient::score(sentences)
    }

    fn commonest<'p>(&self, places: impl Iterator<Item = &'p Place>, count: usize) -> Vec<Counted> {
        let mut counts = BTreeMap::new();
        places.for_each(|&place| *counts.entry(self.text(place)).or_insert(0) += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts.into_iter().take(count).map(|(text, count)| Counted { text: text.to_owned(), count }).collect()
    }
}
