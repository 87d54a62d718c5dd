//! Finds the nearest of many vectors. They are grouped by k-means, and a search reads only the nearest groups, so it
//! takes about the same time among three million as among three thousand.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::vector::{Code, Vector, WIDTH, cosine, product};
use crate::error::Result;
use crate::nn::kernels::simd::vectorised;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter};

/// A search reads groups until it has seen this many vectors.
const VECTORS_READ: usize = 3000;
const MOST_GROUPS_READ: usize = 64;
const ITERATIONS: usize = 6;
/// The centroids are found from this many vectors for each group.
const SAMPLE_PER_GROUP: usize = 40;

/// Vectors are known by their position in the list that the index was made from.
pub(crate) struct VectorIndex {
    centroids: Array<i8>,
    /// Each group's first slot, followed by the number of slots.
    starts: Array<u32>,
    /// The vector in each slot, and its position.
    codes: Array<i8>,
    positions: Array<u32>,
    /// The slot of each position.
    slots: Array<u32>,
}

impl VectorIndex {
    pub fn new(codes: &[Code]) -> Self {
        let count = if codes.len() <= VECTORS_READ { 1 } else { 2 * codes.len().isqrt().min(1024) };
        let spread = |wanted: usize| codes.iter().step_by((codes.len() / wanted).max(1)).take(wanted).copied();
        let (mut centroids, sample): (Vec<_>, Vec<_>) =
            (spread(count).collect(), spread(SAMPLE_PER_GROUP * count).collect());
        for _ in 0..ITERATIONS {
            let mut sums: Vec<_> = centroids.iter().map(Vector::of_code).collect();
            for (code, group) in sample.iter().zip(groups(&sample, &centroids)) {
                sums[group as usize].add(1.0, &Vector::of_code(code));
            }
            centroids = sums.iter().map(Vector::code).collect();
        }
        let groups = groups(codes, &centroids);
        let mut positions: Vec<u32> = (0..codes.len() as u32).collect();
        positions.sort_by_key(|&position| groups[position as usize]);
        let mut slots = vec![0; codes.len()];
        (0..).zip(&positions).for_each(|(slot, &position)| slots[position as usize] = slot);
        let start = |group| positions.partition_point(|&position| groups[position as usize] < group) as u32;
        Self {
            starts: (0..=centroids.len() as u32).map(start).collect(),
            centroids: centroids.into_flattened().into(),
            codes: positions
                .iter()
                .map(|&position| codes[position as usize])
                .collect::<Vec<_>>()
                .into_flattened()
                .into(),
            positions: positions.into(),
            slots: slots.into(),
        }
    }

    pub fn put(&self, writer: &mut ArrayWriter, name: &str) {
        writer.put(&format!("{name}.centroids"), &self.centroids);
        writer.put(&format!("{name}.starts"), &self.starts);
        writer.put(&format!("{name}.codes"), &self.codes);
        writer.put(&format!("{name}.positions"), &self.positions);
        writer.put(&format!("{name}.slots"), &self.slots);
    }

    pub fn open(file: &ArrayFile, name: &str) -> Result<Self> {
        Ok(Self {
            centroids: file.get(&format!("{name}.centroids"))?,
            starts: file.get(&format!("{name}.starts"))?,
            codes: file.get(&format!("{name}.codes"))?,
            positions: file.get(&format!("{name}.positions"))?,
            slots: file.get(&format!("{name}.slots"))?,
        })
    }

    pub fn cosine(&self, query: &Code, position: usize) -> f32 {
        cosine(product(query, &self.codes.as_chunks::<WIDTH>().0[self.slots[position] as usize]))
    }

    /// The positions of up to `count` near vectors, nearest first.
    pub fn nearest(&self, query: &Code, count: usize) -> Vec<usize> {
        let (codes, mut found) = (self.codes.as_chunks::<WIDTH>().0, Vec::with_capacity(2 * VECTORS_READ));
        let mut groups = Vec::new();
        score(query, self.centroids.as_chunks().0, 0, &mut groups);
        for (_, group) in best(groups, MOST_GROUPS_READ) {
            let [start, end] = [group, group + 1].map(|group| self.starts[group as usize]);
            score(query, &codes[start as usize..end as usize], start, &mut found);
            if found.len() >= VECTORS_READ.max(count) {
                break;
            }
        }
        best(found, count).into_iter().map(|(_, slot)| self.positions[slot as usize] as usize).collect()
    }
}

type Scored = Vec<(Reverse<i32>, u32)>;

/// Adds each code's product with the query, and its number counted from `first`.
fn score(query: &Code, codes: &[Code], first: u32, scored: &mut Scored) {
    let start = scored.len();
    scored.resize(start + codes.len(), (Reverse(0), 0));
    vectorised!(for (number, (code, scored)) in (first..).zip(codes.iter().zip(&mut scored[start..])) {
        *scored = (Reverse(product(query, code)), number);
    });
}

fn best(mut scored: Scored, count: usize) -> Scored {
    if scored.len() > count {
        scored.select_nth_unstable(count);
        scored.truncate(count);
    }
    scored.sort_unstable();
    scored
}

/// The nearest centroid of each code.
fn groups(codes: &[Code], centroids: &[Code]) -> Vec<u32> {
    let nearest = |scored: &mut Scored, code: &Code| {
        scored.clear();
        score(code, centroids, 0, scored);
        scored.iter().min().map_or(0, |&(_, group)| group)
    };
    codes.par_iter().map_init(Vec::new, nearest).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_vector_finds_itself_among_more_than_a_search_reads() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(1);
        let random = |_| Vector(std::array::from_fn(|_| rng.random_range(-1.0..1.0))).code();
        let codes: Vec<_> = (0..2 * VECTORS_READ).map(random).collect();
        let index = VectorIndex::new(&codes);
        for position in (0..codes.len()).step_by(97) {
            assert_eq!(index.nearest(&codes[position], 2)[0], position);
            assert!(index.cosine(&codes[position], position) > 0.98);
        }
        assert!(VectorIndex::new(&[]).nearest(&codes[0], 2).is_empty());
    }
}
