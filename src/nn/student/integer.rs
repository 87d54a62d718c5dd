//! A word's product with a layer, in bytes. The sums are exact, so every instruction set gives the same.
//!
//! The file uses nothing else of the crate, so that `.ci/arm` can test it alone.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
#[cfg(target_arch = "aarch64")]
use std::arch::{aarch64::*, asm, is_aarch64_feature_detected};
#[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
use std::mem::transmute;

pub(super) const INPUTS: usize = 64;
pub(super) const OUTPUTS: usize = 192;
/// A weight has seven bits, so that AVX2 can add two products in 16 bits.
pub(super) const LARGEST_WEIGHT: i8 = 63;
/// An input is stored plus this, because x86 multiplies an unsigned byte by a signed one.
pub(super) const ZERO: u8 = 128;

/// The instructions multiply so many neighbouring inputs at once.
const GROUP: usize = 4;
const GROUPS: usize = INPUTS / GROUP;

pub(super) type Inputs = [u8; INPUTS];
/// The kernels take two words at a time, so that each weight is loaded half as often.
pub(super) type Pair = [Inputs; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Sums(pub [[i32; OUTPUTS]; 2]);

#[repr(C, align(64))]
pub(super) struct Matrix {
    weights: [[[i8; GROUP]; OUTPUTS]; GROUPS],
    /// What cancels [`ZERO`] in each output.
    starts: [i32; OUTPUTS],
}

impl Matrix {
    /// `weight(input, output)` is cut to [`LARGEST_WEIGHT`].
    pub fn new(weight: impl Fn(usize, usize) -> i8) -> Box<Self> {
        use std::array::from_fn;
        let weight = |input, output| weight(input, output).clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT);
        let total = |output| (0..INPUTS).map(|input| i32::from(weight(input, output))).sum::<i32>();
        Box::new(Self {
            weights: from_fn(|group| from_fn(|output| from_fn(|at| weight(GROUP * group + at, output)))),
            starts: from_fn(|output| -i32::from(ZERO) * total(output)),
        })
    }
}

/// A form of the product that this processor can run.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub name: &'static str,
    run: unsafe fn(&Matrix, &Pair, &mut Sums),
}

impl Kernel {
    /// The fastest is first.
    pub fn available() -> Vec<Self> {
        let all = [
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx512vnni").then_some(Self { name: "avx512", run: vnni }),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx2").then_some(Self { name: "avx2", run: avx2 }),
            #[cfg(target_arch = "aarch64")]
            is_aarch64_feature_detected!("dotprod").then_some(Self { name: "neon", run: neon }),
            Some(Self { name: "portable", run: portable }),
        ];
        all.into_iter().flatten().collect()
    }

    #[inline(always)]
    pub fn multiply(self, matrix: &Matrix, inputs: &Pair, sums: &mut Sums) {
        // SAFETY: `available` has checked that the processor has the instructions.
        unsafe { (self.run)(matrix, inputs, sums) }
    }
}

fn portable(matrix: &Matrix, inputs: &Pair, sums: &mut Sums) {
    for (inputs, sums) in inputs.iter().zip(&mut sums.0) {
        *sums = matrix.starts;
        for (inputs, weights) in inputs.as_chunks::<GROUP>().0.iter().zip(&matrix.weights) {
            for (sum, weights) in sums.iter_mut().zip(weights) {
                let product = |at: usize| i16::from(inputs[at]) * i16::from(weights[at]);
                *sum += i32::from(product(0) + product(1)) + i32::from(product(2) + product(3));
            }
        }
    }
}

#[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
#[inline(always)]
fn group_of(inputs: &Inputs, group: usize) -> i32 {
    i32::from_ne_bytes(inputs.as_chunks().0[group])
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni(matrix: &Matrix, inputs: &Pair, sums: &mut Sums) {
    type Row = [__m512i; OUTPUTS / 16];
    // SAFETY: each conversion is between plain numbers of one size, and `Matrix` is aligned for vectors.
    unsafe {
        let mut tile = [transmute::<[i32; OUTPUTS], Row>(matrix.starts); 2];
        for (group, weights) in matrix.weights.iter().enumerate() {
            let [first, second] = [0, 1].map(|word| group_of(&inputs[word], group));
            for (part, &weights) in (*weights.as_ptr().cast::<Row>()).iter().enumerate() {
                tile[0][part] = _mm512_dpbusd_epi32(tile[0][part], _mm512_set1_epi32(first), weights);
                tile[1][part] = _mm512_dpbusd_epi32(tile[1][part], _mm512_set1_epi32(second), weights);
            }
        }
        *sums = transmute::<[Row; 2], Sums>(tile);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(matrix: &Matrix, inputs: &Pair, sums: &mut Sums) {
    /// The outputs whose sums fit the registers.
    const STRIP: usize = 32;
    type Row = [__m256i; STRIP / 8];
    // SAFETY: as in `vnni`.
    unsafe {
        for (strip, &starts) in matrix.starts.as_chunks::<STRIP>().0.iter().enumerate() {
            let mut tile = [transmute::<[i32; STRIP], Row>(starts); 2];
            for (group, weights) in matrix.weights.iter().enumerate() {
                let weights = *weights.as_chunks::<STRIP>().0[strip].as_ptr().cast::<Row>();
                for (inputs, row) in inputs.iter().zip(&mut tile) {
                    let inputs = _mm256_set1_epi32(group_of(inputs, group));
                    for (sum, weights) in row.iter_mut().zip(weights) {
                        let pairs = _mm256_maddubs_epi16(inputs, weights);
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                    }
                }
            }
            for (sums, row) in sums.0.iter_mut().zip(tile) {
                sums.as_chunks_mut().0[strip] = transmute::<Row, [i32; STRIP]>(row);
            }
        }
    }
}

/// Arm multiplies two signed bytes, so [`ZERO`] is taken off the inputs, and the sums start at 0.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
fn neon(matrix: &Matrix, inputs: &Pair, sums: &mut Sums) {
    const STRIP: usize = 32;
    type Row = [int32x4_t; STRIP / 4];
    // SAFETY: as in `vnni`. The instruction touches only its registers. Stable Rust has no function for it.
    unsafe {
        for strip in 0..OUTPUTS / STRIP {
            let mut tile = [[vdupq_n_s32(0); STRIP / 4]; 2];
            for (group, weights) in matrix.weights.iter().enumerate() {
                let weights = *weights.as_chunks::<STRIP>().0[strip].as_ptr().cast::<Row>();
                for (inputs, row) in inputs.iter().zip(&mut tile) {
                    let inputs = vdupq_n_s32(group_of(inputs, group) ^ i32::from_ne_bytes([ZERO; GROUP]));
                    for (sum, weights) in row.iter_mut().zip(weights) {
                        asm!("sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) *sum, in(vreg) inputs, in(vreg) weights,
                            options(pure, nomem, nostack));
                    }
                }
            }
            for (sums, row) in sums.0.iter_mut().zip(tile) {
                sums.as_chunks_mut().0[strip] = transmute::<Row, [i32; STRIP]>(row);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums_even_of_the_largest_numbers() {
        let scattered = |at: usize| ((at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        let weight = |input: usize, output: usize| match output {
            0 => LARGEST_WEIGHT,
            1 => -LARGEST_WEIGHT,
            _ => (scattered(input * OUTPUTS + output) % 127) as i8 - LARGEST_WEIGHT,
        };
        let matrix = Matrix::new(weight);
        for inputs in [[[255; INPUTS], [0; INPUTS]], from_fn(|word| from_fn(|at| scattered(7 * at + word)))] {
            let term = |word: usize, at, output| (i32::from(inputs[word][at]) - 128) * i32::from(weight(at, output));
            let expected = Sums(from_fn(|word| from_fn(|output| (0..INPUTS).map(|at| term(word, at, output)).sum())));
            for kernel in Kernel::available() {
                let mut sums = Sums([[1; OUTPUTS]; 2]);
                kernel.multiply(&matrix, &inputs, &mut sums);
                assert_eq!(sums, expected, "{}", kernel.name);
                println!("{} is exact", kernel.name);
            }
        }
    }
}
