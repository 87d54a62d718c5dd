//! What the fused kernels compute, in burn's own operations, for every device but the CPU.

use burn::tensor::activation::softmax;
use burn::tensor::{FloatDType, Tensor, module};

use crate::nn::device::Device;

/// Builds the mask that is added to attention's scores, so that a piece attends only to its own sequence. `owners` has
/// the number of the sequence in each row of each lane.
pub fn mask(owners: Tensor<2>) -> Tensor<4> {
    let [lanes, lane] = owners.dims();
    (owners.clone().reshape([lanes, 1, lane, 1]) - owners.reshape([lanes, 1, 1, lane])).abs() * -1e9
}

/// Masked attention within each lane. Burn's flash attention is not used: lanes are too short to gain from it, and the
/// libtorch back end reads its mask inverted.
pub fn attention(qkv: Tensor<2>, mask: Tensor<4>, heads: usize) -> Tensor<2> {
    let ([lanes, _, lane, _], width, precision) = (mask.dims(), qkv.dims()[1] / 3, qkv.dtype());
    let parts = qkv.reshape([lanes, lane, 3 * heads, width / heads]).swap_dims(1, 2);
    let [query, key, value] = [0, 1, 2].map(|part| parts.clone().narrow(1, part * heads, heads));
    let scores = (query / ((width / heads) as f32).sqrt()).matmul(key.transpose());
    let weights = softmax(scores.cast(FloatDType::F32) + mask, 3).cast(precision);
    weights.matmul(value).swap_dims(1, 2).reshape([lanes * lane, width])
}

/// The exact GELU. Burn's own is not used because, except on libtorch, its gradient is that of the tanh approximation.
pub fn gelu(x: Tensor<2>) -> Tensor<2> {
    x.clone() * ((x * std::f32::consts::FRAC_1_SQRT_2).erf() + 1.0) * 0.5
}

/// LayerNorm(x + residual). `x` may be in half precision, but the result is always f32.
pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, [scale, shift]: [Tensor<2>; 2], epsilon: f32) -> Tensor<2> {
    let (sum, width) = (x.cast(FloatDType::F32) + residual, scale.dims()[1]);
    module::layer_norm(sum, scale.reshape([width]), Some(shift.reshape([width])), epsilon.into())
}

/// For each start, end and weight, a row of `length` that has the weight from start to end, and 0 elsewhere.
pub fn intervals(device: &Device, bounds: &[[f32; 3]], length: usize) -> Tensor<2> {
    let [start, end, weight] = [0, 1, 2].map(|part| device.matrix(bounds.iter().map(|all| all[part]).collect(), 1));
    let at = device.matrix((0..length).map(|at| at as f32).collect(), length);
    (at.clone() - start + 1.0).clamp(0.0, 1.0) * (end - at).clamp(0.0, 1.0) * weight
}
