//! Trains the table with AdaGrad, one rate for each row.

use rand::{Rng, RngExt};

use super::NameEncoder;
use super::encoder::{rows_of, words_of};
use super::vector::{Vector, WIDTH};
use crate::nn::kernels::simd::{exp, vectorised};

/// Cosines are multiplied by this before the softmax.
const SHARPNESS: f32 = 14.0;
/// Rows start with about this length. One that training never touches still tells its n-gram from others.
const FIRST_LENGTH: f32 = 0.5;

/// Two folded names of one concept.
pub(crate) struct NamePair {
    pub names: [Vec<u8>; 2],
    pub concept: u32,
}

pub(crate) struct NameLearner {
    table: Vec<Vector>,
    /// Each row's sum of squared gradients.
    squares: Vec<f32>,
}

impl NameLearner {
    /// `rows` must be a power of two.
    pub fn new(rows: usize, rng: &mut impl Rng) -> Self {
        let reach = FIRST_LENGTH * (3.0 / WIDTH as f32).sqrt();
        let table = (0..rows).map(|_| Vector(std::array::from_fn(|_| rng.random_range(-reach..reach)))).collect();
        Self { table, squares: vec![1.0; rows] }
    }

    pub fn finish(&self) -> NameEncoder {
        NameEncoder::new(&self.table)
    }

    /// Draws each name towards its synonym, and away from the names of the other pairs. Returns the mean loss.
    pub fn contrast(&mut self, pairs: &[NamePair], rate: f32) -> f32 {
        vectorised!({
            let (mut sums, mut units) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
            for pair in pairs {
                for side in 0..2 {
                    let sum = self.sum(&pair.names[side]);
                    sums[side].push(sum);
                    units[side].push(sum.normalised());
                }
            }
            let (mut loss, mut gradients) = (0.0, [(); 2].map(|()| vec![Vector::ZERO; pairs.len()]));
            let mut odds = vec![0.0; pairs.len()];
            for (own, query) in units[0].iter().enumerate() {
                for other in 0..pairs.len() {
                    let is_rival = other == own || pairs[other].concept != pairs[own].concept;
                    odds[other] = f32::from(is_rival) * exp(SHARPNESS * (query.dot(&units[1][other]).min(1.0) - 1.0));
                }
                let total: f32 = odds.iter().sum();
                loss -= (odds[own] / total).ln();
                for other in 0..pairs.len() {
                    let error = SHARPNESS * (odds[other] / total - f32::from(other == own));
                    // Most rivals are so far away that they would change nothing.
                    if error.abs() > 0.002 {
                        gradients[0][own].add(error, &units[1][other]);
                        gradients[1][other].add(error, query);
                    }
                }
            }
            for (position, pair) in pairs.iter().enumerate() {
                for side in 0..2 {
                    self.descend(&pair.names[side], &sums[side][position], gradients[side][position], rate);
                }
            }
            loss / pairs.len() as f32
        })
    }

    /// Draws the vector of a folded text towards a teacher's, which has length 1.
    pub fn imitate(&mut self, text: &[u8], target: &Vector, weight: f32, rate: f32) {
        vectorised!({
            let (sum, mut gradient) = (self.sum(text), Vector::ZERO);
            gradient.add(-weight, target);
            self.descend(text, &sum, gradient, rate);
        });
    }

    #[inline(always)]
    fn sum(&self, text: &[u8]) -> Vector {
        let mut sum = Vector::ZERO;
        for word in words_of(text) {
            rows_of(
                word,
                self.table.len(),
                #[inline(always)]
                |row, weight| sum.add(weight, &self.table[row]),
            );
        }
        sum
    }

    /// `gradient` is that of the text's normalised `sum`.
    #[inline(always)]
    fn descend(&mut self, text: &[u8], sum: &Vector, mut gradient: Vector, rate: f32) {
        let (unit, shrinking) = (sum.normalised(), 1.0 / sum.length().max(f32::EPSILON));
        gradient.add(-gradient.dot(&unit), &unit);
        let square = gradient.dot(&gradient) * shrinking * shrinking;
        if square < 1e-6 {
            return;
        }
        for word in words_of(text) {
            rows_of(
                word,
                self.table.len(),
                #[inline(always)]
                |row, weight| {
                    self.squares[row] += weight * weight * square;
                    self.table[row].add(-rate * weight * shrinking / self.squares[row].sqrt(), &gradient);
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn words_that_replace_each_other_in_synonyms_become_alike() {
        let mut learner = NameLearner::new(1 << 12, &mut rand::rngs::ChaCha8Rng::seed_from_u64(1));
        let names = ["cyst", "pain", "tumor"].iter().flat_map(|head| {
            [["renal", "kidney"], ["hepatic", "liver"]].map(|words| words.map(|word| format!("{word} {head}").into()))
        });
        let pairs: Vec<_> = (0..).zip(names).map(|(concept, names)| NamePair { names, concept }).collect();
        let losses: Vec<_> = (0..50).map(|_| learner.contrast(&pairs, 0.3)).collect();
        assert!(losses[49] < 0.5 * losses[0], "{losses:?}");
        let encoder = learner.finish();
        let [renal, kidney, liver] =
            ["renal", "kidney", "liver"].map(|word| encoder.encode(word.as_bytes()).normalised());
        assert!(renal.dot(&kidney) > renal.dot(&liver) + 0.2);
    }
}
