//! Remembers spans' scores across documents, in bounded memory.

use foldhash::HashMap;

/// A cache with two generations. New entries go into the young one. When that is full it becomes the old one, and the
/// previous old one is dropped. A hit in the old one is copied to the young one, so common spans stay.
pub(super) struct ScoreCache {
    young: Generation,
    old: Generation,
    generation_size: usize,
    /// Scores per span.
    width: usize,
}

#[derive(Default)]
struct Generation {
    starts: HashMap<u64, usize>,
    scores: Vec<f32>,
}

impl ScoreCache {
    pub fn new(capacity: usize, width: usize) -> Self {
        Self { young: Generation::default(), old: Generation::default(), generation_size: capacity / 2, width }
    }

    /// Copies the span's scores to `scores`, if they are known.
    pub fn get(&mut self, key: u64, scores: &mut [f32]) -> bool {
        if let Some(&start) = self.young.starts.get(&key) {
            scores.copy_from_slice(&self.young.scores[start..start + self.width]);
        } else if let Some(&start) = self.old.starts.get(&key) {
            scores.copy_from_slice(&self.old.scores[start..start + self.width]);
            self.insert(key, scores);
        } else {
            return false;
        }
        true
    }

    pub fn insert(&mut self, key: u64, scores: &[f32]) {
        if self.young.scores.len() >= self.generation_size.saturating_mul(self.width) {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.starts.insert(key, self.young.scores.len());
        self.young.scores.extend_from_slice(scores);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_in_use_outlives_any_number_of_others() {
        let (mut cache, mut scores) = (ScoreCache::new(10, 2), [0.0; 2]);
        cache.insert(0, &[0.25, 0.75]);
        for key in 1..100 {
            cache.insert(key, &[0.0, 0.0]);
            assert!(cache.get(0, &mut scores));
        }
        assert_eq!(scores, [0.25, 0.75]);
        assert!(!cache.get(1, &mut scores));
        assert!(cache.young.starts.len() + cache.old.starts.len() <= 10);
    }
}
