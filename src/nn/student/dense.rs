//! The matrix product of the compiled model, for any instruction set.

use pulp::Simd;

use super::tables::WIDTH;

/// Rows are worked on in groups of this many, so buffers have a multiple of it.
pub(super) const ROWS: usize = 6;

/// `output` = `input` · W + b, where `weights` has W's rows and then b. Input rows start [`WIDTH`]
/// apart, so with a wider W they overlap, and the product is a convolution.
#[inline(always)]
pub(super) fn multiply<S: Simd>(simd: S, input: &[f32], weights: &[f32], output: &mut [f32], columns: usize) {
    // A tile is as wide as the registers allow, so that its sums never go to memory.
    if S::REGISTER_COUNT >= 32 {
        tiles::<S, 4>(simd, input, weights, output, columns);
    } else {
        tiles::<S, 2>(simd, input, weights, output, columns);
    }
}

#[inline(always)]
fn tiles<S: Simd, const N: usize>(simd: S, input: &[f32], weights: &[f32], output: &mut [f32], columns: usize) {
    let (weights, bias) = weights.split_at(weights.len() - columns);
    let (depth, lanes) = (weights.len() / columns, size_of::<S::f32s>() / size_of::<f32>());
    let (weights, bias) = (S::as_simd_f32s(weights).0.as_chunks::<N>().0, S::as_simd_f32s(bias).0.as_chunks::<N>().0);
    for (strip, &start) in bias.iter().enumerate() {
        for (group, output) in output.chunks_exact_mut(ROWS * columns).enumerate() {
            let rows: [&[f32]; ROWS] = std::array::from_fn(|row| &input[(group * ROWS + row) * WIDTH..][..depth]);
            let mut sums = [start; ROWS];
            for (k, weights) in (0..depth).zip(weights.chunks_exact(bias.len())) {
                let weights = weights[strip];
                for row in 0..ROWS {
                    let factor = simd.splat_f32s(rows[row][k]);
                    for part in 0..N {
                        sums[row][part] = simd.mul_add_e_f32s(factor, weights[part], sums[row][part]);
                    }
                }
            }
            for (output, sums) in output.chunks_exact_mut(columns).zip(&sums) {
                S::as_mut_simd_f32s(&mut output[strip * N * lanes..][..N * lanes]).0.copy_from_slice(sums);
            }
        }
    }
}
