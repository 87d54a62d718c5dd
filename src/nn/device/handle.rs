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
    /// Smaller tensors cost no less, and each new size is tuned anew.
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

    /// How many rows a tensor of `count` rows gets.
    pub fn padded(&self, count: usize) -> usize {
        if self.is_portable { fixed_size(count.max(Self::LEAST_ROWS)) } else { count }
    }

    /// Those rows of the table, then its first row as padding.
    pub fn rows(&self, table: Tensor<2>, positions: impl IntoIterator<Item = usize>) -> Tensor<2> {
        let mut positions: Vec<_> = positions.into_iter().collect();
        positions.resize(self.padded(positions.len()), 0);
        table.select(0, self.indices(positions))
    }

    /// The input of an encoder's matrix product.
    pub fn narrowed(&self, x: Tensor<2>) -> Tensor<2> {
        if self.is_half { x.cast(FloatDType::F16) } else { x }
    }

    /// The same device for training, whose small gradients f16 would lose.
    pub fn in_full_precision(&self) -> Self {
        Self { is_half: false, ..self.clone() }
    }

    /// Lets other programs, and the next network, have what freed tensors took.
    pub fn release_memory(&self) {
        self.burn.memory_cleanup();
    }

    /// Waits for a result, and returns its first `rows` rows.
    pub fn read(&self, result: Tensor<2>, rows: usize) -> Vec<f32> {
        let columns = result.dims()[1];
        let mut values = values(result);
        values.truncate(rows * columns);
        // A score that is no number reaches no threshold, so its mention would be lost in silence.
        if self.is_half && !values.iter().all(|value| value.is_finite()) {
            Error::Failed("this encoder overflows half precision: set `device.precision` to full".into()).raise();
        }
        values
    }
}

/// The next of 1, 2, 3, 4, 6, 8, 12, ... A device tunes its kernels and pools its memory by size.
pub(in crate::nn) fn fixed_size(count: usize) -> usize {
    let power = count.next_power_of_two();
    if power >= 4 && count <= power / 4 * 3 { power / 4 * 3 } else { power }
}

/// The first `rows` rows.
pub(in crate::nn) fn unpadded(tensor: Tensor<2>, rows: usize) -> Tensor<2> {
    if tensor.dims()[0] == rows { tensor } else { tensor.narrow(0, 0, rows) }
}
