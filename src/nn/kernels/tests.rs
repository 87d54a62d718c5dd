//! Each kernel, and its gradient, against the same function written with burn's own operations.

use burn::tensor::{Tensor, activation};

use super::attention;
use super::gelu::gelu;
use super::norm::add_norm;
use crate::nn::device::Device;
use crate::nn::tensors::{matrix, values};

fn wavy([rows, columns]: [usize; 2], phase: usize) -> Tensor<2> {
    matrix((0..rows * columns).map(|i| 3.0 * ((i * i + 7 * phase) as f32).sin()).collect(), columns)
}

fn assert_same<const N: usize>(
    shapes: [[usize; 2]; N],
    fused: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    reference: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    assert_near(shapes, fused, reference, 0.0);
}

fn assert_near<const N: usize>(
    shapes: [[usize; 2]; N],
    fused: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    reference: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    slack: f32,
) {
    let run = |function: &dyn Fn([Tensor<2>; N]) -> Tensor<2>| {
        let inputs: [_; N] = std::array::from_fn(|i| wavy(shapes[i], i).autodiff().require_grad());
        let output = function(inputs.clone());
        let gradients = (output.clone() * wavy(output.dims(), N)).sum().backward();
        let of_inputs = inputs.iter().flat_map(|input| values(input.grad(&gradients).unwrap()));
        values(output).into_iter().chain(of_inputs).collect::<Vec<_>>()
    };
    let (actual, expected) = (run(&fused), run(&reference));
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() < slack + 5e-5 * expected.abs().max(1.0), "{actual} is not {expected}");
    }
}

#[test]
fn gelu_equals_burns() {
    assert_same([[5, 21]], |[x]| gelu(x * 4.0), |[x]| activation::gelu(x * 4.0));
}

#[test]
fn add_norm_equals_its_definition() {
    assert_same(
        [[5, 21], [5, 21], [1, 21], [1, 21]],
        |[x, residual, scale, shift]| add_norm(x, residual, [scale, shift], 1e-12),
        |[x, residual, scale, shift]| {
            let sum = x + residual;
            let centred = sum.clone() - sum.mean_dim(1);
            centred.clone() / centred.square().mean_dim(1).sqrt() * scale + shift
        },
    );
}

#[test]
fn packed_attention_equals_each_sequence_alone() {
    let (sequences, head_width) = ([0..4, 4..5, 5..16], 10);
    let reference = |[qkv]: [Tensor<2>; 1]| {
        let attend = |rows: &std::ops::Range<usize>, head: usize| {
            let rows = qkv.clone().narrow(0, rows.start, rows.len());
            let [q, k, v] = [0, 2, 4].map(|part| rows.clone().narrow(1, (part + head) * head_width, head_width));
            activation::softmax(q.matmul(k.transpose()) / (head_width as f32).sqrt(), 1).matmul(v)
        };
        Tensor::cat(sequences.iter().map(|rows| Tensor::cat(vec![attend(rows, 0), attend(rows, 1)], 1)).collect(), 0)
    };
    assert_same([[16, 6 * head_width]], |[qkv]| attention(qkv, &sequences, 2), reference);
}

#[test]
fn bags_equal_a_product_with_their_weights() {
    let bags: super::Bags = [vec![(2, 0.5), (0, 2.0), (2, 1.0)], vec![], vec![(1, -1.0)]].into_iter().collect();
    let weights = matrix(vec![2.0, 0.0, 1.5, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0], 3);
    assert_same([[3, 21]], |[table]| bags.sum(table, 3, &Device::default()), |[table]| weights.clone().matmul(table));
}

#[test]
fn a_bfloat16_product_is_close_to_the_exact_one() {
    let exact = |[x, weight, bias]: [Tensor<2>; 3]| x.matmul(weight) + bias;
    let rounded = |inputs: [Tensor<2>; 3]| super::bfloat16_linear(&inputs[0], &inputs[1], &inputs[2]);
    // Each result is a sum of up to 192 products of about 4.5, each off by up to 1 part in 128.
    assert_near([[101, 128], [128, 192], [1, 192]], |x| rounded(x.clone()).unwrap_or_else(|| exact(x)), exact, 1.0);
}
