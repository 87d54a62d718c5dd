//! Finds the nearest of many vectors. They are grouped by k-means, and a search reads only the nearest groups, so it
//! takes about the same time among three million as among three thousand.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::vector::{Code, Vector, WIDTH, cosine, product, product_of};
use crate::error::Result;
use crate::nn::kernels::simd::vectorised;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter};

/// So few vectors make a single group.
const FEW_VECTORS: usize = 3000;
/// A search reads groups until it has seen this many vectors, within these limits.
const VECTORS_READ: usize = 1000;
const GROUPS_READ: [usize; 2] = [2, 64];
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
        let count = if codes.len() <= FEW_VECTORS { 1 } else { 2 * codes.len().isqrt().min(1024) };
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

    /// The positions of vectors that have at least this cosine to the query, nearest first.
    pub fn nearest(&self, query: &Code, least: f32) -> impl Iterator<Item = usize> + use<'_> {
        let (codes, least) = (self.codes.as_chunks::<WIDTH>().0, product_of(least));
        let (mut products, mut found, mut read) = (Vec::new(), Vec::new(), 0);
        score(query, self.centroids.as_chunks().0, &mut products);
        let groups = (0..).zip(&products).map(|(group, &product)| (product, Reverse(group)));
        for (count, group) in (1..=GROUPS_READ[1]).zip(best_first(groups.collect())) {
            let [start, end] = [group, group + 1].map(|group| self.starts[group as usize]);
            score(query, &codes[start as usize..end as usize], &mut products);
            let near = (start..).zip(&products).filter(|&(_, &product)| product >= least);
            found.extend(near.map(|(slot, &product)| (product, Reverse(slot))));
            read += products.len();
            if read >= VECTORS_READ && count >= GROUPS_READ[0] {
                break;
            }
        }
        best_first(found).map(|slot| self.positions[slot as usize] as usize)
    }
}

/// Leaves each code's product with the query in `products`.
fn score(query: &Code, codes: &[Code], products: &mut Vec<i32>) {
    products.resize(codes.len(), 0);
    vectorised!(for (code, target) in codes.iter().zip(products) {
        *target = product(query, code);
    });
}

/// Only the first few are wanted, so they are not all sorted.
fn best_first(scored: Vec<(i32, Reverse<u32>)>) -> impl Iterator<Item = u32> {
    let mut heap = BinaryHeap::from(scored);
    std::iter::from_fn(move || heap.pop().map(|(_, Reverse(number))| number))
}

/// The nearest centroid of each code.
fn groups(codes: &[Code], centroids: &[Code]) -> Vec<u32> {
    let nearest = |products: &mut Vec<i32>, code: &Code| {
        score(code, centroids, products);
        let highest = products.iter().max();
        products.iter().position(|product| Some(product) == highest).unwrap_or(0) as u32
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
        let codes: Vec<_> = (0..2 * FEW_VECTORS).map(random).collect();
        let index = VectorIndex::new(&codes);
        for position in (0..codes.len()).step_by(97) {
            assert_eq!(index.nearest(&codes[position], 0.5).next(), Some(position));
            assert!(index.cosine(&codes[position], position) > 0.98);
        }
        assert_eq!(VectorIndex::new(&[]).nearest(&codes[0], -1.0).count(), 0);
    }
}
