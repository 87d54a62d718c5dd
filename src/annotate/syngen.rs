//! SynGen's inference: spans grow word by word for as long as the network finds them plausible.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Mutex;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::cache::ScoreCache;
use super::{AnnotateSettings, Candidate, SpanLattice};
use crate::nn::{Packed, SpanClassifier};
use crate::text::Tokens;

/// Spans of up to this many words are always scored, because two words can make a name where neither is one alone:
/// `Down syndrome`, `heart failure`.
const ALWAYS_SCORED_WORDS: usize = 2;

pub(super) struct SyngenScorer<'a> {
    classifier: &'a SpanClassifier,
    settings: &'a AnnotateSettings,
    cache: &'a Mutex<ScoreCache>,
}

impl<'a> SyngenScorer<'a> {
    pub fn new(classifier: &'a SpanClassifier, cache: &'a Mutex<ScoreCache>, settings: &'a AnnotateSettings) -> Self {
        Self { classifier, settings, cache }
    }

    /// For each text, the spans that reach the threshold.
    pub fn candidates(&self, texts: &[Tokens]) -> Vec<Vec<Candidate>> {
        let lattices: Vec<_> = texts.iter().map(|tokens| SpanLattice::new(tokens, self.settings.max_words)).collect();
        let mut candidates = vec![Vec::new(); texts.len()];
        // Each entry is a text and the first content word of a span of `length` such words.
        let mut frontier: Vec<_> = lattices
            .iter()
            .enumerate()
            .flat_map(|(text, words)| (0..words.len()).map(move |start| (text, start)))
            .collect();
        for length in 1..=self.settings.max_words {
            let words = |start: usize| -> Range<usize> { start..start + length };
            frontier.retain(|&(text, start)| lattices[text].reaches(&words(start)));
            let spans: Vec<_> =
                frontier.iter().map(|&(text, start)| Some((text, lattices[text].span(&words(start))?))).collect();
            let scores = self.score(spans.iter().flatten().map(|&(text, span)| texts[text].slice(span)));
            let mut scores = scores.chunks(self.classifier.type_count);
            let mut next = Vec::new();
            for (&(text, start), span) in frontier.iter().zip(spans) {
                // A range that is no span, such as one with an open bracket, may still grow into one.
                let mut grows = span.is_none() || length < ALWAYS_SCORED_WORDS;
                if let Some((_, span)) = span {
                    for (entity_type, &score) in scores.next().expect("each span was scored").iter().enumerate() {
                        grows |= score >= self.settings.grow_above;
                        if score >= self.settings.threshold {
                            candidates[text].push(Candidate::of_network(span, entity_type, score));
                        }
                    }
                }
                if grows {
                    next.extend([(text, start.saturating_sub(1)), (text, start)]);
                }
            }
            next.dedup();
            frontier = next;
        }
        candidates
    }

    /// The probability of each type for each span. The network sees each distinct span once.
    fn score<'t>(&self, spans: impl Iterator<Item = &'t str>) -> Vec<f32> {
        let width = self.classifier.type_count;
        let cache = || self.cache.lock().expect("no holder panics");
        let mut scores = Vec::new();
        let mut unknown: Vec<(u64, Vec<u32>)> = Vec::new();
        let mut waiting: HashMap<u64, Vec<usize>> = HashMap::default();
        for span in spans {
            let pieces = self.classifier.encoder.encode(span);
            let (key, start) = (FixedState::default().hash_one(&pieces), scores.len());
            scores.resize(start + width, 0.0);
            if !cache().get(key, &mut scores[start..]) {
                let starts = waiting.entry(key).or_default();
                if starts.is_empty() {
                    unknown.push((key, pieces));
                }
                starts.push(start);
            }
        }
        let budget = self.settings.batch_pieces.unwrap_or(self.classifier.encoder.batch_pieces());
        let batches = Packed::batches(unknown.iter().map(|(_, pieces)| pieces), budget);
        let computed: Vec<f32> = batches.flat_map(|batch| self.classifier.probabilities(&batch)).collect();
        let mut cache = cache();
        for ((key, _), computed) in unknown.iter().zip(computed.chunks(width)) {
            cache.insert(*key, computed);
            waiting[key].iter().for_each(|&start| scores[start..start + width].copy_from_slice(computed));
        }
        scores
    }
}
