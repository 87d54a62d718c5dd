//! Where a batch's pieces stand among the rows of a tensor.
//!
//! On the CPU they lie end to end. For a GPU, sequences are packed into lanes of equal length, and a mask
//! keeps attention inside each sequence. That gives fixed shapes with little padding, however lengths vary.

use std::cmp::Reverse;
use std::ops::Range;

use burn::tensor::{Int, Tensor};

use super::Packed;
use super::device::{Device, fixed_size};
use super::kernels::{self, portable};

/// The usual lengths of a lane, in pieces. Names and spans fit the short one, and sentences the long one.
pub(super) const LANES: [usize; 2] = [32, 128];
const LEAST_ROWS: usize = 256;

pub(super) struct Layout<'a> {
    pub batch: &'a Packed,
    device: &'a Device,
    /// The row of each piece.
    rows: Vec<usize>,
    lane: usize,
    lanes: usize,
    mask: Option<Tensor<4>>,
}

impl<'a> Layout<'a> {
    pub fn new(batch: &'a Packed, device: &'a Device) -> Self {
        let count = batch.piece_count();
        if !device.is_portable {
            return Self { batch, device, rows: (0..count).collect(), lane: count, lanes: 1, mask: None };
        }
        let longest = batch.sequences.iter().map(Range::len).max().unwrap_or(0);
        let lane = LANES.into_iter().find(|&lane| lane >= longest).unwrap_or(longest.next_power_of_two());
        let (rows, used) = pack(&batch.sequences, lane);
        let lanes = fixed_size(used.max(LEAST_ROWS / lane));
        let mut owners = vec![-1.0; lanes * lane];
        for (owner, sequence) in batch.sequences.iter().enumerate() {
            owners[rows[sequence.start]..][..sequence.len()].fill(owner as f32);
        }
        Self { batch, device, rows, lane, lanes, mask: Some(portable::mask(device.matrix(owners, lane))) }
    }

    /// Takes one table index for each piece, and puts it in that piece's row. Rows of padding get the index 0.
    pub fn spread(&self, indices: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
        let mut spread = vec![0; self.lanes * self.lane];
        self.rows.iter().zip(indices).for_each(|(&row, index)| spread[row] = index);
        self.device.indices(spread)
    }

    /// The rows of these pieces, padded as by [`Device::rows`].
    pub fn select(&self, x: Tensor<2>, pieces: impl IntoIterator<Item = usize>) -> Tensor<2> {
        self.device.rows(x, pieces.into_iter().map(|piece| self.rows[piece]))
    }

    /// Each row of `qkv` is a piece's query, key and value, side by side.
    pub fn attention(&self, qkv: Tensor<2>, heads: usize) -> Tensor<2> {
        match &self.mask {
            Some(mask) => portable::attention(qkv, mask.clone(), heads),
            None => kernels::attention(qkv, &self.batch.sequences, heads),
        }
    }

    /// A function that sums a matrix's rows over each range of pieces, times that range's weight.
    /// No range may leave its sequence. The result is padded as by [`Device::rows`].
    pub fn sums(
        &self,
        ranges: impl IntoIterator<Item = (Range<usize>, f32)>,
    ) -> Box<dyn Fn(Tensor<2>) -> Tensor<2> + '_> {
        let Self { lane, lanes, device, .. } = *self;
        let ranges: Vec<_> = ranges.into_iter().collect();
        if !device.is_portable {
            let mut inside = vec![0.0; ranges.len() * lane];
            inside.chunks_mut(lane).zip(ranges).for_each(|(row, (range, weight))| row[range].fill(weight));
            let inside = device.matrix(inside, lane);
            return Box::new(move |x| inside.clone().matmul(x));
        }
        // Every lane gets as many slots for ranges as the fullest one needs, so that all sums are one batched product.
        let mut counts = vec![0; lanes];
        let take_slot = |(range, _): &(Range<usize>, f32)| {
            let home = self.rows[range.start] / lane;
            counts[home] += 1;
            (home, counts[home] - 1)
        };
        let places: Vec<_> = ranges.iter().map(take_slot).collect();
        let slots = counts.into_iter().fold(lane / 2, usize::max).next_power_of_two();
        let places: Vec<_> = places.into_iter().map(|(home, slot)| home * slots + slot).collect();
        let mut bounds = vec![[0.0; 3]; lanes * slots];
        for (&place, (range, weight)) in places.iter().zip(ranges) {
            let start = self.rows[range.start] % lane;
            bounds[place] = [start as f32, (start + range.len()) as f32, weight];
        }
        let inside = portable::intervals(device, &bounds, lane).reshape([lanes, slots, lane]);
        Box::new(move |x| {
            let width = x.dims()[1];
            let sums = inside.clone().matmul(x.reshape([lanes, lane, width]));
            device.rows(sums.reshape([lanes * slots, width]), places.iter().copied())
        })
    }
}

/// Packs sequences into lanes, and returns the row of each piece and the number of lanes. Sequences are placed longest
/// first, each into the fullest lane that has room.
fn pack(sequences: &[Range<usize>], lane: usize) -> (Vec<usize>, usize) {
    let mut order: Vec<_> = sequences.iter().collect();
    order.sort_by_key(|sequence| Reverse(sequence.len()));
    let (mut rows, mut lanes) = (vec![0; sequences.last().map_or(0, |last| last.end)], 0);
    let mut with_room = vec![Vec::new(); lane + 1];
    for sequence in order {
        let found = (sequence.len()..=lane).find_map(|room| Some((with_room[room].pop()?, room)));
        let (home, room) = found.unwrap_or((lanes, lane));
        lanes = lanes.max(home + 1);
        rows[sequence.clone()].iter_mut().zip((home + 1) * lane - room..).for_each(|(row, at)| *row = at);
        with_room[room - sequence.len()].push(home);
    }
    (rows, lanes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn each_sequence_has_rows_of_its_own_in_one_lane(lengths in prop::collection::vec(1..=32usize, 1..200)) {
            let mut batch = Packed::default();
            lengths.iter().for_each(|&length| batch.push(&vec![0; length]));
            let (rows, lanes) = pack(&batch.sequences, 32);
            for sequence in &batch.sequences {
                let own = &rows[sequence.clone()];
                prop_assert!(own.is_sorted_by(|a, b| a + 1 == *b && a / 32 == b / 32));
            }
            let distinct: std::collections::BTreeSet<_> = rows.iter().collect();
            prop_assert!(distinct.len() == rows.len() && rows.iter().all(|&row| row < 32 * lanes));
            prop_assert!(32 * (lanes - 1) < 2 * rows.len());
        }
    }
}
