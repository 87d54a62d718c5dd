//! Weighted sums of a table's rows. This one operation serves for embedding bags, gathers and pooling.

use burn::tensor::{IndexingUpdateOp, Tensor};

use super::kernel::{Kernel, apply};
use super::simd::{add_scaled, vectorised};
use crate::nn::device::Device;

/// On a GPU all bags are padded to one size. Bags with more entries than this are summed in pieces, so that one long
/// bag does not pad all the others.
const CELL: usize = 8;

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

    /// Sums each bag into one row. The result is padded with zeros to `rows` rows. On the CPU there is no padding, so
    /// `rows` must equal the number of bags.
    pub(in crate::nn) fn sum(&self, table: Tensor<2>, rows: usize, device: &Device) -> Tensor<2> {
        let width = table.dims()[1];
        match (device.is_portable, table.is_autodiff()) {
            (false, _) => apply(Sum { bags: self.clone(), width }, [table], [rows, width]),
            (true, false) => self.gather(table, rows, device),
            (true, true) => self.multiply(table, rows, device),
        }
    }

    fn longest(&self) -> usize {
        (0..self.len()).map(|bag| self.get(bag).len()).max().unwrap_or(0)
    }

    /// Pads all bags to one size with weights of 0. Returns their table rows, their weights and that size.
    fn grid(&self, rows: usize) -> (Vec<usize>, Vec<f32>, usize) {
        let size = self.longest().next_power_of_two();
        let (mut positions, mut weights) = (vec![0; rows * size], vec![0.0; rows * size]);
        for bag in 0..self.len() {
            for (at, &(row, weight)) in (bag * size..).zip(self.get(bag)) {
                (positions[at], weights[at]) = (row as usize, weight);
            }
        }
        (positions, weights, size)
    }

    fn gather(&self, table: Tensor<2>, rows: usize, device: &Device) -> Tensor<2> {
        if self.longest() > CELL {
            let (mut cells, mut wholes) = (Self::default(), Self::default());
            for bag in 0..self.len() {
                let first = cells.len();
                for cell in self.get(bag).chunks(CELL) {
                    cells.push(cell.iter().map(|&(row, weight)| (row as usize, weight)));
                }
                wholes.push((first..cells.len()).map(|cell| (cell, 1.0)));
            }
            return wholes.gather(cells.gather(table, device.padded(cells.len()), device), rows, device);
        }
        let ((positions, weights, size), width) = (self.grid(rows), table.dims()[1]);
        let terms = table.select(0, device.indices(positions)) * device.matrix(weights, 1);
        terms.reshape([rows, size, width]).sum_dim(1).reshape([rows, width])
    }

    /// Computes the sums as a matrix product, for training. On a GPU, burn adds up the gradient of a gather one entry
    /// at a time, while that of a product is parallel.
    fn multiply(&self, table: Tensor<2>, rows: usize, device: &Device) -> Tensor<2> {
        let (positions, weights, size) = self.grid(rows);
        let (positions, weights) = (device.indices(positions).reshape([rows, size]), device.matrix(weights, size));
        device.zeros([rows, table.dims()[0]]).scatter(1, positions, weights, IndexingUpdateOp::Add).matmul(table)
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
