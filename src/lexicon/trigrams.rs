//! Finds the concept whose names are most like a text: the cosine of TF-IDF vectors of character trigrams.
//!
//! An inverted index proposes names from the text's rarest trigrams, and the best of those are scored
//! exactly. So a search takes the same time in a dictionary of any size.

use std::cell::RefCell;
use std::cmp::Reverse;

use foldhash::HashMap;

use super::natural_form;
use crate::dictionary::{ConceptId, Dictionary};
use crate::error::Result;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter, Strings, StringsBuilder};
use crate::text::fold_words;
use crate::timing::Step;

/// A trigram: three bytes of folded text, packed into a number.
type Gram = u32;

/// A search reads about this many entries of the index.
const POSTINGS_READ: usize = 4096;
/// A search scores `SCORED_NAMES` names exactly, plus `SCORED_NAMES_PER_CONCEPT` for each concept that is asked for.
const SCORED_NAMES: usize = 32;
const SCORED_NAMES_PER_CONCEPT: usize = 16;
/// Scores are rounded to one part in this many, so that near-equal ones tie whatever order they were summed in.
const SCALE: f32 = 10_000.0;

/// A concept, and how similar its nearest name is to a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Neighbour {
    pub concept: ConceptId,
    /// From 0 to 1.
    pub similarity: f32,
}

/// The index of one entity type's names.
pub(crate) struct TrigramIndex {
    /// Each concept's distinct folded names. They are in order of precedence, so a tie goes to the first.
    names: Strings,
    concepts: Array<ConceptId>,
    /// The length of each name's vector.
    lengths: Array<f32>,
    /// All trigrams that occur in a name, sorted.
    grams: Array<Gram>,
    /// How many names have each trigram.
    counts: Array<u32>,
    /// Each trigram's first entry in `postings`, which lists the first [`POSTINGS_READ`] names that have it.
    starts: Array<u32>,
    postings: Array<u32>,
}

/// A trigram of the text that is searched for.
struct Term<'a> {
    gram: Gram,
    /// What each occurrence of the trigram in a name adds to the product of the two vectors.
    gain: f32,
    names: &'a [u32],
}

thread_local! {
    /// Scratch space for each name's partial score. It is all zeros between searches.
    static SUMS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

impl TrigramIndex {
    pub fn new(dictionary: &Dictionary, entity_type: usize) -> Self {
        let mut ranked: Vec<_> = dictionary.concepts_of(entity_type).collect();
        ranked.sort_by_key(|concept| Reverse(concept.names().len()));
        let (mut names, mut concepts) = (StringsBuilder::default(), Vec::new());
        let mut index: HashMap<Gram, (u32, Vec<u32>)> = HashMap::default();
        for concept in ranked {
            let folded = concept.names().map(|name| padded(&natural_form(name)));
            let mut folded: Vec<_> = folded.map(|name| (counted(&name), name)).collect();
            folded.sort_unstable();
            folded.dedup_by(|a, b| a.0 == b.0);
            for (grams, name) in folded {
                for (gram, _) in grams {
                    let (count, postings) = index.entry(gram).or_default();
                    *count += 1;
                    postings.extend((postings.len() < POSTINGS_READ).then_some(concepts.len() as u32));
                }
                names.push(name);
                concepts.push(concept.position);
            }
        }
        let names = names.finish();
        let weight = |(gram, times)| times as f32 * idf(names.len(), index[&gram].0);
        let lengths = (0..names.len()).map(|name| length(counted(names.bytes(name)).into_iter().map(weight))).collect();
        let mut index: Vec<_> = index.into_iter().collect();
        index.sort_unstable_by_key(|(gram, _)| *gram);
        let (mut starts, mut postings) = (vec![0], Vec::new());
        for (_, (_, names)) in &index {
            postings.extend(names);
            starts.push(postings.len() as u32);
        }
        Self {
            names,
            concepts: concepts.into(),
            lengths,
            grams: index.iter().map(|(gram, _)| *gram).collect(),
            counts: index.iter().map(|(_, (count, _))| *count).collect(),
            starts: starts.into(),
            postings: postings.into(),
        }
    }

    pub(super) fn put(&self, writer: &mut ArrayWriter, entity_type: usize) {
        let name = |part| format!("linker.{entity_type}.{part}");
        self.names.put(writer, &name("names"));
        writer.put(&name("concepts"), &self.concepts);
        writer.put(&name("lengths"), &self.lengths);
        writer.put(&name("grams"), &self.grams);
        writer.put(&name("counts"), &self.counts);
        writer.put(&name("starts"), &self.starts);
        writer.put(&name("postings"), &self.postings);
    }

    pub(super) fn open(file: &ArrayFile, entity_type: usize) -> Result<Self> {
        let name = |part| format!("linker.{entity_type}.{part}");
        Ok(Self {
            names: Strings::open(file, &name("names"))?,
            concepts: file.get(&name("concepts"))?,
            lengths: file.get(&name("lengths"))?,
            grams: file.get(&name("grams"))?,
            counts: file.get(&name("counts"))?,
            starts: file.get(&name("starts"))?,
            postings: file.get(&name("postings"))?,
        })
    }

    pub fn best(&self, text: &str) -> Option<Neighbour> {
        self.nearest(text, 1).pop()
    }

    /// The best concept, if its score is at least `least`. The higher that is, the faster the search.
    pub fn best_above(&self, text: &str, least: f32) -> Option<Neighbour> {
        // Only the rarest trigrams need to be searched. If those that a name lacks make up more than 1 - least² of the
        // text's squared length, the others cannot bring it up to `least`.
        self.search(text, 1, 0.1 + 2.0 * (1.0 - least * least)).pop().filter(|neighbour| neighbour.similarity >= least)
    }

    /// A quick search for the name of which a word may be a misspelling. The two share some of the word's rarest trigrams.
    pub fn respelling(&self, word: &str) -> Option<Neighbour> {
        let (terms, length) = self.terms(word);
        let proposed = self.propose(&terms, length, f32::INFINITY, [POSTINGS_READ / 8, SCORED_NAMES / 4]);
        self.rank(&terms, length, proposed, 1).pop()
    }

    /// Up to `count` concepts, each with the score of its best name, best first.
    pub fn nearest(&self, text: &str, count: usize) -> Vec<Neighbour> {
        self.search(text, count, f32::INFINITY)
    }

    /// Finds the `count` best concepts. Candidates come only from the text's rarest trigrams, taken until they make up
    /// `share` of the squared length of its vector.
    fn search(&self, text: &str, count: usize, share: f32) -> Vec<Neighbour> {
        Step::Linking.time(|| {
            let (terms, length) = self.terms(text);
            let proposed =
                self.propose(&terms, length, share, [POSTINGS_READ, SCORED_NAMES + SCORED_NAMES_PER_CONCEPT * count]);
            self.rank(&terms, length, proposed, count)
        })
    }

    /// The text's trigrams in order, and the length of its vector.
    fn terms(&self, text: &str) -> (Vec<Term<'_>>, f32) {
        let term = |(gram, times): (Gram, u32)| {
            let found = self.grams.binary_search(&gram).ok();
            let idf = idf(self.names.len(), found.map_or(0, |at| self.counts[at]));
            let names = found.map(|at| &self.postings[self.starts[at] as usize..self.starts[at + 1] as usize]);
            (Term { gram, gain: times as f32 * idf * idf, names: names.unwrap_or_default() }, times as f32 * idf)
        };
        let (terms, weights): (Vec<_>, Vec<_>) = counted(&padded(text)).into_iter().map(term).unzip();
        (terms, length(weights))
    }

    /// Returns the `count` most promising names, judged only by about `postings` entries of the text's rarest trigrams.
    fn propose(&self, terms: &[Term], length: f32, share: f32, [postings, count]: [usize; 2]) -> Vec<u32> {
        let mut rarest: Vec<_> = terms.iter().collect();
        rarest.sort_by(|a, b| a.names.len().cmp(&b.names.len()).then(b.gain.total_cmp(&a.gain)));
        let (mut read, mut weight) = (0, 0.0);
        rarest.retain(|term| {
            let is_needed = read < postings && weight < share * length * length;
            (read, weight) = (read + term.names.len(), weight + term.gain);
            is_needed
        });
        let mut found = Vec::with_capacity(read.min(2 * POSTINGS_READ));
        SUMS.with_borrow_mut(|sums| {
            sums.resize(sums.len().max(self.names.len()), 0.0);
            for term in &rarest {
                for &name in term.names {
                    sums[name as usize] += term.gain;
                }
            }
            for &name in rarest.iter().flat_map(|term| term.names) {
                let sum = std::mem::take(&mut sums[name as usize]);
                if sum > 0.0 {
                    // A name much longer or shorter than the text cannot be close, whatever the other terms add.
                    let other = self.lengths[name as usize];
                    let promise = sum * other.min(length) / other.max(length);
                    found.push(u64::from(!promise.to_bits()) << 32 | u64::from(name));
                }
            }
        });
        if found.len() > count {
            found.select_nth_unstable(count);
        }
        found.into_iter().take(count).map(|entry| entry as u32).collect()
    }

    fn rank(&self, terms: &[Term], length: f32, names: Vec<u32>, count: usize) -> Vec<Neighbour> {
        let gains: HashMap<Gram, f32> = terms.iter().map(|term| (term.gram, term.gain)).collect();
        let score = |name: u32| {
            let product: f32 = grams(self.names.bytes(name as usize)).filter_map(|gram| gains.get(&gram)).sum();
            (Reverse((product / (length * self.lengths[name as usize]) * SCALE).round().min(SCALE) as u32), name)
        };
        let mut scored: Vec<_> = names.into_iter().map(score).collect();
        scored.sort_unstable();
        let mut neighbours: Vec<Neighbour> = Vec::new();
        for (Reverse(score), name) in scored {
            let concept = self.concepts[name as usize];
            if neighbours.len() < count && neighbours.iter().all(|neighbour| neighbour.concept != concept) {
                neighbours.push(Neighbour { concept, similarity: score as f32 / SCALE });
            }
        }
        neighbours
    }
}

fn idf(names: usize, with_gram: u32) -> f32 {
    ((names + 1) as f32 / (with_gram + 1) as f32).ln() + 1.0
}

fn length(weights: impl IntoIterator<Item = f32>) -> f32 {
    weights.into_iter().map(|weight| weight * weight).sum::<f32>().sqrt()
}

/// The folded words, each with a space on either side.
fn padded(text: &str) -> Vec<u8> {
    [b" ", &fold_words(text)[..], b" "].concat()
}

/// Returns the text's trigrams. None spans two words, so word order does not affect a similarity.
fn grams(padded: &[u8]) -> impl Iterator<Item = Gram> {
    padded.array_windows().filter(|[_, b, _]| *b != b' ').map(|&[a, b, c]| u32::from_be_bytes([0, a, b, c]))
}

/// The distinct trigrams in order, and how often each occurs.
fn counted(padded: &[u8]) -> Vec<(Gram, u32)> {
    let mut grams: Vec<_> = grams(padded).collect();
    grams.sort_unstable();
    grams.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect()
}

#[cfg(test)]
#[path = "trigrams_tests.rs"]
mod tests;
