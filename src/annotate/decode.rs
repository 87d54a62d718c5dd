//! Greedy extraction: from overlapping candidates to mentions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Candidate, Evidence, Extraction};

/// Scores at or above this count as equal, so that the longer span wins. Differences up there mean nothing, and would
/// let `cancer` beat `breast cancer`.
const CERTAIN: f32 = 0.99;

/// The candidates that win, in order of their starts. Types do not compete with each other.
pub(crate) fn extract(mut candidates: Vec<Candidate>, extraction: Extraction) -> Vec<Candidate> {
    candidates.sort_unstable_by_key(|c| (c.span, c.entity_type, c.evidence));
    candidates.dedup_by(|next, kept| {
        let is_same = (next.span, next.entity_type) == (kept.span, kept.entity_type);
        kept.score = if is_same { kept.score.max(next.score) } else { kept.score };
        is_same
    });
    if extraction == Extraction::None {
        return candidates;
    }
    candidates.sort_by_key(|candidate| {
        // The bits of positive floats sort as the floats do.
        let (score, length) = (candidate.score.min(CERTAIN).to_bits(), candidate.span.range().len() as u32);
        (Reverse(if extraction == Extraction::Score { (score, length) } else { (length, score) }), candidate.evidence)
    });
    let mut taken = BTreeMap::new();
    candidates.retain(|&Candidate { span, entity_type, .. }| {
        let before = taken.range((entity_type, 0)..(entity_type, span.end)).next_back();
        let is_free = before.is_none_or(|(_, &end)| end <= span.start);
        if is_free {
            taken.insert((entity_type, span.start), span.end);
        }
        is_free
    });
    candidates.sort_unstable_by_key(|c| (c.span, c.entity_type));
    candidates
}

/// Leaves only the names that matching alone would choose, and the network's spans that cut none of those. The network
/// may then widen a name, but never turns `non-small cell lung cancer` into `lung cancer`.
pub(super) fn protect_names(candidates: &mut Vec<Candidate>) {
    let names = candidates.iter().filter(|candidate| candidate.evidence != Evidence::Model);
    let chosen = extract(names.map(|&name| Candidate { score: 1.0, ..name }).collect(), Extraction::Length);
    let ends: BTreeMap<_, _> = chosen.iter().map(|name| ((name.entity_type, name.span.start), name.span.end)).collect();
    candidates.retain(|&Candidate { span, entity_type, .. }| {
        let cuts_at = |place: usize| {
            ends.range((entity_type, 0)..(entity_type, place)).next_back().is_some_and(|(_, &end)| place < end)
        };
        !cuts_at(span.start) && !cuts_at(span.end)
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::TokenSpan;

    fn candidate(start: usize, end: usize, score: f32) -> Candidate {
        Candidate { span: TokenSpan::new(start, end), entity_type: 0, score, evidence: Evidence::Model, link: None }
    }

    fn spans(candidates: &[Candidate], extraction: Extraction) -> Vec<(usize, usize)> {
        extract(candidates.to_vec(), extraction).iter().map(|c| (c.span.start, c.span.end)).collect()
    }

    #[test]
    fn each_strategy_picks_its_own_winner() {
        let nested = [candidate(0, 3, 0.8), candidate(1, 3, 0.991), candidate(2, 3, 0.999)];
        assert_eq!(spans(&nested, Extraction::Score), [(1, 3)]);
        assert_eq!(spans(&nested, Extraction::Length), [(0, 3)]);
        assert_eq!(spans(&nested, Extraction::None).len(), 3);
    }

    #[test]
    fn the_network_may_widen_a_name_but_not_cut_it() {
        let name = Candidate { evidence: Evidence::Dictionary, ..candidate(1, 4, 0.7) };
        let mut all = vec![name, candidate(2, 4, 1.0), candidate(3, 5, 1.0), candidate(0, 4, 0.9)];
        protect_names(&mut all);
        assert_eq!(spans(&all, Extraction::None), [(0, 4), (1, 4)]);
    }

    #[test]
    fn types_may_overlap() {
        let other = Candidate { entity_type: 1, ..candidate(0, 1, 0.9) };
        assert_eq!(spans(&[candidate(0, 2, 0.9), other], Extraction::Score), [(0, 1), (0, 2)]);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn winners_are_disjoint_and_each_loser_overlaps_one(raw in prop::collection::vec((0..20usize, 1..5usize, 0.5..1f32), 0..30)) {
            let all: Vec<_> = raw.iter().map(|&(start, length, score)| candidate(start, start + length, score)).collect();
            let winners = spans(&all, Extraction::Score);
            prop_assert!(winners.windows(2).all(|pair| pair[0].1 <= pair[1].0));
            prop_assert!(all.iter().all(|c| winners.iter().any(|w| w.0 < c.span.end && c.span.start < w.1)));
        }
    }
}
