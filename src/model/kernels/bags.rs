//! Weighted sums of a table's rows. It stands for embedding bags, gathers and pooling alike.

use burn::tensor::Tensor;

use super::simd::{add_scaled, vectorised};
use super::{Kernel, apply};

/// For each row of the result, the rows of the table that it sums, and their weights.
#[derive(Clone, Debug, Default)]
pub struct Bags {
    entries: Vec<(u32, f32)>,
    ends: Vec<usize>,
}

impl Bags {
    pub fn push(&mut self, entries: impl IntoIterator<Item = (usize, f32)>) {
        self.entries.extend(entries.into_iter().map(|(row, weight)| (row as u32, weight)));
        self.ends.push(self.entries.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    fn get(&self, bag: usize) -> &[(u32, f32)] {
        &self.entries[bag.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[bag]]
    }

    pub fn sum(&self, table: Tensor<2>) -> Tensor<2> {
        let width = table.dims()[1];
        apply(Sum { bags: self.clone(), width }, [table], [self.len(), width])
    }
}

impl<I: IntoIterator<Item = (usize, f32)>> FromIterator<I> for Bags {
    fn from_iter<T: IntoIterator<Item = I>>(all: T) -> Self {
        let mut bags = Self::default();
        all.into_iter().for_each(|entries| bags.push(entries));
        bags
    }
}

#[derive(Debug)]
struct Sum {
    bags: Bags,
    width: usize,
}

impl Kernel<1> for Sum {
    fn forward(&self, [table]: [&[f32]; 1]) -> Vec<f32> {
        let mut output = vec![0.0; self.bags.len() * self.width];
        vectorised!(for (bag, sum) in output.chunks_mut(self.width).enumerate() {
            for &(row, weight) in self.bags.get(bag) {
                add_scaled(sum, weight, &table[row as usize * self.width..][..self.width]);
            }
        });
        output
    }

    fn backward(&self, [table]: [&[f32]; 1], gradient: &[f32]) -> [Vec<f32>; 1] {
        let mut result = vec![0.0; table.len()];
        vectorised!(for (bag, gradient) in gradient.chunks(self.width).enumerate() {
            for &(row, weight) in self.bags.get(bag) {
                add_scaled(&mut result[row as usize * self.width..][..self.width], weight, gradient);
            }
        });
        [result]
    }
}
