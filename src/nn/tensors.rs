//! Converts between tensors and plain vectors.

use burn::tensor::{Tensor, TensorData};

/// A row-major matrix on the CPU.
pub(super) fn matrix(values: Vec<f32>, columns: usize) -> Tensor<2> {
    let rows = values.len() / columns;
    Tensor::from_data(TensorData::new(values, [rows, columns]), &burn::tensor::Device::flex())
}

pub(super) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("all tensors are f32")
}
