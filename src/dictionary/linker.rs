//! Finds the concept whose names are most like a text: the cosine of TF-IDF vectors of character
//! trigrams, through an inverted index.

use std::cell::RefCell;
use std::cmp::Reverse;

use foldhash::HashMap;

use super::{ConceptId, Dictionary, natural_form};
use crate::text::fold_words;

type Gram = [u8; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub concept: ConceptId,
    /// From 0 to 1.
    pub score: f32,
}

/// The index of one entity type's names.
pub(crate) struct Linker {
    /// Each distinct folded name's concept. Names are in order of precedence, so a tie goes to the first.
    concepts: Vec<ConceptId>,
    /// For each trigram, the names that have it and its weight in their unit vectors.
    postings: HashMap<Gram, Vec<(u32, f32)>>,
}

thread_local! {
    /// One sum for each name, all zero between searches.
    static SUMS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

impl Linker {
    pub fn new(dictionary: &Dictionary, entity_type: usize) -> Self {
        let mut ranked: Vec<_> =
            (0..).zip(&dictionary.concepts).filter(|(_, concept)| concept.entity_type == entity_type).collect();
        ranked.sort_by_key(|(_, concept)| Reverse(concept.names.len()));
        let mut linker = Self { concepts: Vec::new(), postings: HashMap::default() };
        for (id, concept) in ranked {
            let mut names: Vec<_> = concept.names.iter().map(|name| grams(&natural_form(&name.text))).collect();
            names.sort_unstable();
            names.dedup();
            for name in names {
                for (gram, count) in counted(&name) {
                    linker.postings.entry(gram).or_default().push((linker.concepts.len() as u32, count));
                }
                linker.concepts.push(id);
            }
        }
        // In a fixed order, so that sums round alike in every run.
        let mut postings: Vec<_> = linker.postings.iter_mut().collect();
        postings.sort_unstable_by_key(|(gram, _)| **gram);
        let mut squares = vec![0.0f32; linker.concepts.len()];
        for (_, names) in &mut postings {
            let idf = idf(squares.len(), names.len());
            for (name, weight) in names.iter_mut() {
                *weight *= idf;
                squares[*name as usize] += *weight * *weight;
            }
        }
        for (_, names) in postings {
            names.iter_mut().for_each(|(name, weight)| *weight /= squares[*name as usize].sqrt());
            names.shrink_to_fit();
        }
        linker
    }

    pub fn best(&self, text: &str) -> Option<Link> {
        self.nearest(text, 1).pop()
    }

    /// Up to `count` concepts, each with the score of its best name, best first.
    pub fn nearest(&self, text: &str, count: usize) -> Vec<Link> {
        let grams = grams(text);
        let names_of = |gram: &Gram| self.postings.get(gram).map_or(&[][..], Vec::as_slice);
        let weigh =
            |(gram, times): (Gram, f32)| (names_of(&gram), times * idf(self.concepts.len(), names_of(&gram).len()));
        let query: Vec<_> = counted(&grams).map(weigh).collect();
        let length = query.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        SUMS.with_borrow_mut(|sums| {
            sums.resize(sums.len().max(self.concepts.len()), 0.0);
            for (names, weight) in &query {
                names.iter().for_each(|&(name, other)| sums[name as usize] += weight * other);
            }
            let mut best: Vec<(Reverse<u32>, u32)> = Vec::new();
            let mut least = f32::MIN_POSITIVE;
            for &(name, _) in query.iter().flat_map(|(names, _)| *names) {
                let sum = std::mem::take(&mut sums[name as usize]);
                if sum >= least {
                    // Rounding makes near-equal scores tie, whatever order they were summed in.
                    let entry = (Reverse((sum / length * SCALE).round() as u32), name);
                    best.insert(best.partition_point(|other| *other < entry), entry);
                    let same = |(_, (_, other)): &(usize, &(_, u32))| {
                        self.concepts[*other as usize] == self.concepts[name as usize]
                    };
                    if let Some((worse, _)) = best.iter().enumerate().filter(same).nth(1) {
                        best.remove(worse);
                    }
                    best.truncate(count);
                    if let Some(&(Reverse(score), _)) = best.get(count - 1) {
                        least = least.max((score as f32 - 1.0) / SCALE * length);
                    }
                }
            }
            let link = |(Reverse(score), name): (Reverse<u32>, u32)| Link {
                concept: self.concepts[name as usize],
                score: (score as f32 / SCALE).min(1.0),
            };
            best.into_iter().map(link).collect()
        })
    }
}

/// Scores are rounded to one part in this many.
const SCALE: f32 = 10_000.0;

fn idf(names: usize, with_gram: usize) -> f32 {
    ((names + 1) as f32 / (with_gram + 1) as f32).ln() + 1.0
}

/// The sorted trigrams of each folded word with a space on either side. Word order plays no part.
fn grams(text: &str) -> Vec<Gram> {
    let padded = [b" ", &fold_words(text)[..], b" "].concat();
    let mut grams: Vec<Gram> = padded.array_windows().copied().filter(|gram: &Gram| gram[1] != b' ').collect();
    grams.sort_unstable();
    grams
}

fn counted(sorted: &[Gram]) -> impl Iterator<Item = (Gram, f32)> {
    sorted.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nearest(rows: &[(&str, &str, &str)], text: &str) -> Vec<(String, f32)> {
        let dictionary = Dictionary::of(rows);
        let links = Linker::new(&dictionary, 0).nearest(text, 2);
        links.iter().map(|link| (dictionary.concept(link.concept).id.clone(), link.score)).collect()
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
        let rows =
            [("t", "C", "gout"), ("t", "B", "gout"), ("t", "A", "gout"), ("t", "C", "podagra"), ("u", "0", "gouty")];
        let ids: Vec<_> = nearest(&rows, "gouty").into_iter().map(|(id, _)| id).collect();
        assert_eq!(ids, ["C", "A"]);
    }
}
