//! Fused CPU operations for burn's flex back end, each with its gradient.
//!
//! Burn does the matrix products and the differentiation. Its own GELU is scalar, and its layer
//! norm and attention make several passes over padded tensors, so those three are done here.
//! Every other device uses the forms in `portable`.

mod attention;
mod bags;
#[cfg(target_arch = "x86_64")]
mod bfloat;
mod gelu;
mod kernel;
mod norm;
pub(super) mod portable;
pub(super) mod simd;

pub(super) use attention::attention;
pub(super) use bags::Bags;
use burn::tensor::{Tensor, activation};

use super::device::Device;

#[cfg(target_arch = "x86_64")]
pub(super) use bfloat::linear as bfloat16_linear;

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn bfloat16_linear(_: &Tensor<2>, _: &Tensor<2>, _: &Tensor<2>) -> Option<Tensor<2>> {
    None
}

impl Device {
    pub(super) fn gelu(&self, x: Tensor<2>) -> Tensor<2> {
        match self.is_portable {
            false => gelu::gelu(x),
            true if self.is_libtorch => activation::gelu(x),
            true => portable::gelu(x),
        }
    }

    /// LayerNorm(x + residual), with a scale and a shift of shape [1, width].
    pub(super) fn add_norm(
        &self,
        x: Tensor<2>,
        residual: Tensor<2>,
        affine: [Tensor<2>; 2],
        epsilon: f32,
    ) -> Tensor<2> {
        let add_norm = if self.is_portable { portable::add_norm } else { norm::add_norm };
        add_norm(x, residual, affine, epsilon)
    }
}

#[cfg(test)]
mod tests;
