//! Sizes batches to a device's memory.

use super::{Device, fixed_size};
use crate::error::{Error, Result};

const GIB: f64 = (1u64 << 30) as f64;
const LEAST_ROWS: usize = 256;
/// The most rows in a batch. Larger batches make a GPU no faster.
const MOST_ROWS: usize = 16_384;
/// The limit for a device that really runs on the CPU, where fitting the caches matters more than large batches.
const MOST_SOFTWARE_ROWS: usize = 2048;
/// The estimate for each piece is multiplied by this, because allocators round sizes up and keep freed blocks.
const SLACK: usize = 2;

/// An estimate of what a network holds at its peak, in numbers of 4 bytes.
#[derive(Clone, Copy)]
pub(in crate::nn) struct Footprint {
    pub fixed: usize,
    pub per_piece: usize,
}

impl Footprint {
    fn gib(self, rows: usize) -> f64 {
        (4 * (self.fixed + SLACK * self.per_piece * rows)) as f64 / GIB
    }

    /// Returns how many word pieces a batch may have within `memory_gb`. That is a little under one of the fixed sizes,
    /// to leave room for padding, so that all full batches get the same shape.
    pub(super) fn pieces(self, device: &Device, memory_gb: f64) -> Result<usize> {
        let most = if device.is_gpu { MOST_ROWS } else { MOST_SOFTWARE_ROWS };
        let sizes = std::iter::successors(Some(LEAST_ROWS), |rows| Some(fixed_size(rows + 1)));
        let rows = sizes.take_while(|&rows| rows <= most && self.gib(rows) <= memory_gb).last();
        rows.map(|rows| rows - (rows / 16).max(LEAST_ROWS / 2)).ok_or_else(|| {
            let least = (self.gib(LEAST_ROWS) * 10.0).ceil() / 10.0;
            Error::Failed(format!(
                "`device.memory_gb` is {memory_gb}, but this network needs at least {least}: raise it, or use `--device cpu`"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_grow_with_the_budget_up_to_a_limit() {
        let gpu = Device { is_gpu: true, ..Device::default() };
        // 1 GiB, and 1 GiB for each 1,024 rows.
        let footprint = Footprint { fixed: 1 << 28, per_piece: (1 << 18) / SLACK };
        let pieces = [1.25, 4.0, 4.9, 80.0].map(|memory| footprint.pieces(&gpu, memory).unwrap());
        assert_eq!(pieces, [128, 2880, 2880, 15_360]);
        assert!(footprint.pieces(&gpu, 1.0).unwrap_err().to_string().contains("needs at least 1.3"));
    }
}
