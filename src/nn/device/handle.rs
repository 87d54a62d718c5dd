//! One device, and how tensors are made on it and read back.

use std::sync::Arc;

use burn::tensor::{FloatDType, Int, Tensor, TensorData};

use crate::error::Error;
use crate::nn::tensors::values;

#[derive(Clone)]
pub(in crate::nn) struct Device {
    pub(super) burn: burn::tensor::Device,
    pub(super) name: Arc<str>,
    /// Whether it takes the path that is made for GPUs: burn's own operations, on a few fixed shapes.
    /// The CPU has fused kernels instead, and needs no padding.
    pub is_portable: bool,
    pub is_libtorch: bool,
    pub(super) is_gpu: bool,
    pub(super) is_half: bool,
}

impl Default for Device {
    /// The CPU.
    fn default() -> Self {
        Self {
            burn: burn::tensor::Device::flex(),
            name: "cpu".into(),
            is_portable: false,
            is_libtorch: false,
            is_gpu: false,
            is_half: false,
        }
    }
}

impl Device {
    /// Tensors are padded to at least this many rows. Smaller ones are no faster, and the device would have to tune its
    /// kernels for each further size.
    const LEAST_ROWS: usize = 64;

    pub fn matrix(&self, values: Vec<f32>, columns: usize) -> Tensor<2> {
        let rows = values.len() / columns;
        Tensor::from_data(TensorData::new(values, [rows, columns]), &self.burn)
    }

    pub fn zeros(&self, shape: [usize; 2]) -> Tensor<2> {
        Tensor::zeros(shape, &self.burn)
    }

    /// A copy of a matrix from any device.
    pub fn copy(&self, tensor: &Tensor<2>) -> Tensor<2> {
        Tensor::from_data(tensor.to_data(), &self.burn)
    }

    pub fn indices(&self, positions: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
        let positions: Vec<i32> = positions.into_iter().map(|position| position as i32).collect();
        let length = positions.len();
        Tensor::from_data(TensorData::new(positions, [length]), &self.burn)
    }

    /// Returns the number of rows after padding `count` rows for this device. The CPU does not pad.
    pub fn padded(&self, count: usize) -> usize {
        if self.is_portable { fixed_size(count.max(Self::LEAST_ROWS)) } else { count }
    }

    /// Selects rows of the table by position, and pads the result with copies of row 0.
    pub fn rows(&self, table: Tensor<2>, positions: impl IntoIterator<Item = usize>) -> Tensor<2> {
        let mut positions: Vec<_> = positions.into_iter().collect();
        positions.resize(self.padded(positions.len()), 0);
        table.select(0, self.indices(positions))
    }

    /// Casts the input of an encoder's matrix product to f16, if this device scores in half precision.
    pub fn narrowed(&self, x: Tensor<2>) -> Tensor<2> {
        if self.is_half { x.cast(FloatDType::F16) } else { x }
    }

    /// Returns this device set to f32. Training needs that, because f16 would lose small gradients.
    pub fn in_full_precision(&self) -> Self {
        Self { is_half: false, ..self.clone() }
    }

    /// Gives the memory of freed tensors back, for other programs and for the next network.
    pub fn release_memory(&self) {
        self.burn.memory_cleanup();
    }

    /// Waits for a result, and returns its first `rows` rows.
    pub fn read(&self, result: Tensor<2>, rows: usize) -> Vec<f32> {
        let columns = result.dims()[1];
        let mut values = values(result);
        values.truncate(rows * columns);
        // A NaN score reaches no threshold, so without this check its mention would be lost silently.
        if self.is_half && !values.iter().all(|value| value.is_finite()) {
            Error::Failed("this encoder overflows half precision: set `device.precision` to full".into()).raise();
        }
        values
    }
}

/// Rounds `count` up to one of 1, 2, 3, 4, 6, 8, 12, ... A device tunes its kernels and pools its memory for each size,
/// so it should see few sizes.
pub(in crate::nn) fn fixed_size(count: usize) -> usize {
    let power = count.next_power_of_two();
    if power >= 4 && count <= power / 4 * 3 { power / 4 * 3 } else { power }
}

/// Drops the padding, by keeping the first `rows` rows.
pub(in crate::nn) fn unpadded(tensor: Tensor<2>, rows: usize) -> Tensor<2> {
    if tensor.dims()[0] == rows { tensor } else { tensor.narrow(0, 0, rows) }
}
