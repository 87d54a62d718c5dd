//! Runs a hand-written CPU function as a burn operation, so that burn can differentiate through it.

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData};

/// A function of `N` row-major matrices.
pub(super) trait Kernel<const N: usize>: Debug + Send + 'static {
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

pub(super) fn apply<K: Kernel<N>, const N: usize>(kernel: K, inputs: [Tensor<2>; N], shape: [usize; 2]) -> Tensor<2> {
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
