//! Weighs the network's score for a span with what it cannot see: the span's repeats in the document, an abbreviation
//! that is defined for it, and how surely it links. The weights are added to its logit, and were chosen on dev splits.

use foldhash::{HashMap, HashSet};

use super::{Candidate, Evidence};
use crate::link::{LinkContext, LinkKind, LinkQuery, Linker};
use crate::text::{TextHash, TokenSpan, Tokens};

/// A span with a lower score is not looked at, unless the threshold is lower still.
pub(super) const FLOOR: f32 = 0.05;
/// What a span starts from, so that it needs some of the evidence below, or a high score.
const HANDICAP: f32 = -0.8;
/// The shares of the span's own logit, and of those of the mean and the highest score of its words in the document.
const SHARES: [f32; 3] = [0.35, 0.35, 0.3];
const IS_LONG_FORM: f32 = 1.5;
const HAS_SEVERAL_WORDS: f32 = 0.5;
/// It is multiplied by the confidence that the span is another name of a concept.
const IS_SYNONYM: f32 = 2.2;
const SURE_LINK: f32 = 0.8;

fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-4, 1.0 - 1e-4);
    (probability / (1.0 - probability)).ln()
}

fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Gives the network's candidates their final scores, and drops those below the threshold.
pub(super) fn rescore(candidates: &mut Vec<Candidate>, document: &LinkContext, linker: &dyn Linker, threshold: f32) {
    let tokens = document.tokens;
    let is_proposed = |candidate: &Candidate| candidate.evidence == Evidence::Model;
    let names: HashSet<_> = candidates.iter().filter(|c| !is_proposed(c)).map(|c| (c.span, c.entity_type)).collect();
    let is_new = |c: &Candidate| is_proposed(c) && !names.contains(&(c.span, c.entity_type));
    let repeats = Repeats::new(tokens, candidates.iter().filter(|candidate| is_new(candidate)));
    let long_forms: HashSet<_> = document.glossary.definitions.iter().map(|definition| definition.long).collect();
    candidates.retain_mut(|candidate| {
        if !is_new(candidate) {
            return !is_proposed(candidate) || candidate.score >= threshold;
        }
        let Candidate { span, entity_type, score, .. } = *candidate;
        let [mean, highest] = repeats.scores(candidate);
        let mut total = HANDICAP
            + SHARES.iter().zip([score, mean, highest]).map(|(share, score)| share * logit(score)).sum::<f32>()
            + IS_LONG_FORM * f32::from(long_forms.contains(&span))
            + HAS_SEVERAL_WORDS * f32::from(tokens.slice(span).contains(' '));
        // Linking takes time, so it is left out where even a sure link could not lift the span to the threshold.
        if probability(total + SURE_LINK * IS_SYNONYM) >= threshold {
            let link = linker.guess(&LinkQuery { span, entity_type, suggestion: None, is_guess: true }, document);
            total += IS_SYNONYM
                * link.filter(|link| matches!(link.kind, LinkKind::Similar(_))).map_or(0.0, |link| link.confidence);
        }
        candidate.score = probability(total);
        candidate.score >= threshold
    });
}

/// The scores of the same words throughout a document.
struct Repeats<'a> {
    tokens: &'a Tokens<'a>,
    /// How often each proposed text occurs.
    counts: HashMap<u64, usize>,
    /// The number, the sum and the highest of its scores, for each entity type.
    scores: HashMap<(u64, usize), (usize, f32, f32)>,
}

impl<'a> Repeats<'a> {
    fn new<'b>(tokens: &'a Tokens<'a>, proposals: impl Iterator<Item = &'b Candidate>) -> Self {
        let (mut counts, mut scores, mut lengths) =
            (HashMap::default(), HashMap::default(), HashMap::<u64, Vec<usize>>::default());
        for &Candidate { span, entity_type, score, .. } in proposals {
            let text = tokens.key(span).hash;
            let (count, sum, max) = scores.entry((text, entity_type)).or_insert((0, 0.0, 0.0f32));
            (*count, *sum, *max) = (*count + 1, *sum + score, max.max(score));
            counts.insert(text, 0);
            let lengths = lengths.entry(tokens.keys()[span.start].hash).or_default();
            lengths.extend(Some(span.range().len()).filter(|length| !lengths.contains(length)));
        }
        for (start, first) in tokens.keys().iter().enumerate().filter(|(_, first)| **first != TextHash::EMPTY) {
            for end in lengths
                .get(&first.hash)
                .into_iter()
                .flatten()
                .map(|length| start + length)
                .filter(|&end| end <= tokens.len())
            {
                counts.entry(tokens.key(TokenSpan::new(start, end)).hash).and_modify(|count| *count += 1);
            }
        }
        Self { tokens, counts, scores }
    }

    /// The mean and the highest score of the proposal's text. An occurrence that was not proposed counts as 0.
    fn scores(&self, proposal: &Candidate) -> [f32; 2] {
        let text = self.tokens.key(proposal.span).hash;
        let (count, sum, max) = self.scores[&(text, proposal.entity_type)];
        [sum / count.max(self.counts[&text]) as f32, max]
    }
}
