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
mod norm;
pub(super) mod portable;
pub(super) mod simd;

use std::fmt::Debug;

pub(super) use attention::attention;
pub(super) use bags::Bags;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData, activation};

use super::device::Device;

#[cfg(target_arch = "x86_64")]
pub(super) use bfloat::linear as coarse_linear;

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn coarse_linear(_: &Tensor<2>, _: &Tensor<2>, _: &Tensor<2>) -> Option<Tensor<2>> {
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

/// A function of `N` row-major matrices.
trait Kernel<const N: usize>: Debug + Send + 'static {
    fn forward(&self, inputs: [&[f32]; N]) -> Vec<f32>;

    /// The gradient of each input, given that of the output.
    fn backward(&self, inputs: [&[f32]; N], gradient: &[f32]) -> [Vec<f32>; N];
}

#[derive(Debug)]
struct Recorded<K>(K);

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Recorded<K> {
    type State = [FlexTensor; N];

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let results = self.0.backward(ops.state.each_ref().map(values), values(&gradient));
        for ((parent, input), result) in ops.parents.into_iter().zip(&ops.state).zip(results) {
            if let Some(parent) = parent {
                let data = TensorData::new(result, input.layout().shape().clone());
                gradients.register::<Flex>(parent.id, FlexTensor::from_data(data));
            }
        }
    }
}

fn values(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("the tensor is contiguous f32")
}

fn apply<K: Kernel<N>, const N: usize>(kernel: K, inputs: [Tensor<2>; N], shape: [usize; 2]) -> Tensor<2> {
    const ON_FLEX: &str = "all tensors are on the flex device";
    let forward = |inputs: &[FlexTensor; N]| {
        FlexTensor::from_data(TensorData::new(kernel.forward(inputs.each_ref().map(values)), shape))
    };
    if !inputs.iter().any(Tensor::is_autodiff) {
        let inputs = inputs.map(|input| input.try_into_primitive::<Flex>().expect(ON_FLEX).to_contiguous());
        return Tensor::from_primitive::<Flex>(forward(&inputs));
    }
    let inputs = inputs.map(|input| input.autodiff().try_into_primitive::<Autodiff<Flex>>().expect(ON_FLEX));
    let nodes = inputs.each_ref().map(|input| input.node());
    let inputs = inputs.map(|input| input.into_primitive().to_contiguous());
    let output = forward(&inputs);
    Tensor::from_primitive::<Autodiff<Flex>>(
        match Recorded(kernel).prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(inputs, output),
            OpsKind::UnTracked(step) => step.finish(output),
        },
    )
}

#[cfg(test)]
mod tests;
