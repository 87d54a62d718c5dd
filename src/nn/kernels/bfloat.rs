//! x·W + b with the factors rounded to bfloat16 and the sums in f32. Processors with AVX-512 BF16
//! do that twice as fast as f32, and training does not mind the rounding.

use std::arch::x86_64::{__m512, __m512bh, __m512i, _mm512_dpbf16_ps, _mm512_set1_epi32};
use std::mem::transmute;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernel::{Kernel, apply};
use super::simd::{add_scaled, vectorised};

/// The tile of the result that stays in registers.
const ROWS: usize = 6;
const COLUMNS: usize = 64;

/// Two bfloat16 values that are neighbours along the dimension that is summed over.
type Pair = u32;

/// `None` if the processor lacks the instructions, or the sizes do not suit them.
pub fn linear(x: &Tensor<2>, weight: &Tensor<2>, bias: &Tensor<2>) -> Option<Tensor<2>> {
    let ([rows, _], [inputs, outputs]) = (x.dims(), weight.dims());
    let has_instructions = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512f");
    (has_instructions && inputs.is_multiple_of(COLUMNS) && outputs.is_multiple_of(COLUMNS))
        .then(|| apply(Linear { inputs, outputs }, [x, weight, bias].map(Tensor::clone), [rows, outputs]))
}

/// The kernel. Only [`linear`] makes one, after checking that the processor has the instructions.
#[derive(Debug)]
struct Linear {
    inputs: usize,
    outputs: usize,
}

impl Kernel<3> for Linear {
    fn forward(&self, [x, weight, bias]: [&[f32]; 3]) -> Vec<f32> {
        let mut output = bias.repeat(x.len() / self.inputs);
        self.multiply(&across::<ROWS>(x, self.inputs), &down(weight, self.outputs), &mut output, self.outputs);
        output
    }

    fn backward(&self, [x, weight, _]: [&[f32]; 3], gradient: &[f32]) -> [Vec<f32>; 3] {
        let Self { inputs, outputs } = *self;
        let [mut of_x, mut of_weight, mut of_bias] = [x.len(), weight.len(), outputs].map(|size| vec![0.0; size]);
        self.multiply(&across(gradient, outputs), &across(weight, outputs), &mut of_x, inputs);
        self.multiply(&down(x, inputs), &down(gradient, outputs), &mut of_weight, outputs);
        vectorised!(for row in gradient.chunks(outputs) {
            add_scaled(&mut of_bias, 1.0, row);
        });
        [of_x, of_weight, of_bias]
    }
}

#[inline(always)]
fn pair(low: f32, high: f32) -> Pair {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}

/// Converts a matrix to bfloat16 for a product that sums along each row, and packs it in strips of `N` rows.
fn across<const N: usize>(matrix: &[f32], width: usize) -> Vec<Vec<[Pair; N]>> {
    let strip = |rows: &[f32]| {
        let (mut strip, mut pairs) = (vec![[0; N]; width / 2], vec![0; width / 2]);
        vectorised!(for (lane, row) in rows.chunks(width).enumerate().take(N) {
            pairs.iter_mut().zip(row.as_chunks().0).for_each(|(target, &[low, high])| *target = pair(low, high));
            strip.iter_mut().zip(&pairs).for_each(|(target, &pair)| target[lane] = pair);
        });
        strip
    };
    matrix.par_chunks(N * width).map(strip).collect()
}

/// Converts a matrix to bfloat16 for a product that sums down each column, and packs it in strips of `N` columns.
fn down<const N: usize>(matrix: &[f32], width: usize) -> Vec<Vec<[Pair; N]>> {
    let depth = (matrix.len() / width).div_ceil(2);
    let mut strips: Vec<_> = (0..width.div_ceil(N)).map(|_| Vec::with_capacity(depth)).collect();
    let (mut pairs, zeros) = (vec![0; width.next_multiple_of(N)], vec![0.0; width]);
    vectorised!(for rows in matrix.chunks(2 * width) {
        let (low, high) = rows.split_at(width);
        let high = if high.is_empty() { &zeros } else { high };
        pairs.iter_mut().zip(low.iter().zip(high)).for_each(|(target, (&low, &high))| *target = pair(low, high));
        strips.iter_mut().zip(pairs.as_chunks().0).for_each(|(strip, part)| strip.push(*part));
    });
    strips
}

impl Linear {
    /// Adds the product to `result`.
    fn multiply(&self, left: &[Vec<[Pair; ROWS]>], right: &[Vec<[Pair; COLUMNS]>], result: &mut [f32], width: usize) {
        /// This many strips of the left factor stay in the cache while they are multiplied by all of the right one.
        const BLOCK: usize = 16;
        result.par_chunks_mut(BLOCK * ROWS * width).zip(left.par_chunks(BLOCK)).for_each(|(result, left)| {
            for (column, right) in right.iter().enumerate() {
                for (rows, left) in result.chunks_mut(ROWS * width).zip(left) {
                    // SAFETY: `linear` has checked for the instructions.
                    let sums = unsafe { tile(left, right) };
                    vectorised!(for (row, sums) in rows.chunks_mut(width).zip(&sums) {
                        add_scaled(&mut row[column * COLUMNS..][..COLUMNS], 1.0, sums);
                    });
                }
            }
        });
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
fn tile(left: &[[Pair; ROWS]], right: &[[Pair; COLUMNS]]) -> [[f32; COLUMNS]; ROWS] {
    // SAFETY: each conversion is between plain numbers of one size, for which all bits are valid.
    unsafe {
        let mut sums: [[__m512; 4]; ROWS] = std::mem::zeroed();
        for (left, &right) in left.iter().zip(right) {
            let right = transmute::<[Pair; COLUMNS], [__m512bh; 4]>(right);
            for row in 0..ROWS {
                let left = transmute::<__m512i, __m512bh>(_mm512_set1_epi32(left[row] as i32));
                for part in 0..4 {
                    sums[row][part] = _mm512_dpbf16_ps(sums[row][part], left, right[part]);
                }
            }
        }
        transmute(sums)
    }
}
