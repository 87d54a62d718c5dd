//! Loops that the compiler turns into vector instructions.

/// Compiles a block for each instruction set (AVX-512, AVX2, portable), and picks one at run time.
/// Whatever the block calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::nn::kernels::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(in crate::nn) use vectorised;

/// Runs `body` with the best instruction set. The bound must stay `FnOnce`: any other kind of closure is called through
/// a shim that is not inlined, and its body is then compiled for the portable target alone.
#[inline(always)]
pub fn dispatch<T>(body: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(body)
}

const LANES: usize = 16;

/// Sums `term` over pairs of elements. It keeps several running sums, because a single one could not be vectorised.
#[inline(always)]
pub fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    lanes.iter().sum::<f32>() + rest
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| a * b)
}

#[inline(always)]
pub fn add_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += scale * source);
}

/// e^x for x ≤ 0, to a relative error below 1e-6. It never falls below e^-40, because the
/// subnormal numbers that products of smaller values give are very slow.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2^23 rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = if x < -40.0 { -40.0 } else { x };
    let shifted = x * std::f32::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f32::consts::LN_2;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}
