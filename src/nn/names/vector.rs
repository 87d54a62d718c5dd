//! The vector of a word or a name, and its short form in bytes.

use crate::nn::kernels::simd::{add_scaled, dot};

pub(super) const WIDTH: usize = 96;

#[derive(Clone, Copy)]
pub(crate) struct Vector(pub(super) [f32; WIDTH]);

/// A vector of length 1, in one byte for each number.
pub(crate) type Code = [i8; WIDTH];

/// Larger numbers are cut to 1/3. Those of a vector of length 1 seldom are, because it has so many.
const CODE_SCALE: f32 = 3.0 * 127.0;

impl Vector {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn length(&self) -> f32 {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32 {
        dot(&self.0, &other.0)
    }

    #[inline(always)]
    pub fn add(&mut self, scale: f32, other: &Self) {
        add_scaled(&mut self.0, scale, &other.0);
    }

    #[inline(always)]
    pub fn normalised(&self) -> Self {
        let scale = 1.0 / self.length().max(f32::EPSILON);
        Self(self.0.map(|value| value * scale))
    }

    pub fn code(&self) -> Code {
        self.normalised().0.map(|value| (value * CODE_SCALE).round().clamp(-127.0, 127.0) as i8)
    }

    pub(super) fn of_code(code: &Code) -> Self {
        Self(code.map(f32::from))
    }
}

/// It is a sum of integers, and so the same on every processor.
#[inline(always)]
pub(super) fn product(a: &Code, b: &Code) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

pub(super) fn cosine(product: i32) -> f32 {
    (product as f32 / (CODE_SCALE * CODE_SCALE)).min(1.0)
}

pub(super) fn product_of(cosine: f32) -> i32 {
    (cosine * CODE_SCALE * CODE_SCALE) as i32
}
