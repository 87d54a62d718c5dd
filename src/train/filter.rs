//! Negative sampling filtering: equation 3 of Fu et al.

use super::settings::FilterSettings;
use crate::nn::Encoder;

/// A span of the training text that stands for "not a name".
pub(crate) struct Negative {
    pub text: String,
    /// The nearest name and its distance, if the filter has seen the span.
    pub nearest: Option<(String, f32)>,
    pub kept: bool,
}

/// Gives each negative its nearest name, and drops the ones that are too near.
pub(super) fn apply(negatives: &mut [&mut Negative], names: &[&str], encoder: &Encoder, settings: &FilterSettings) {
    let texts: Vec<_> = negatives.iter().map(|negative| negative.text.as_str()).collect();
    let found = encoder.nearest(&texts, names, settings.normalize, "filter");
    let least =
        settings.distance.unwrap_or_else(|| quantile(found.iter().map(|found| found.1).collect(), settings.quantile));
    for (negative, (name, distance)) in negatives.iter_mut().zip(found) {
        negative.nearest = Some((names[name].to_owned(), distance));
        negative.kept = distance > least;
    }
}

/// Returns the distance at or below which `share` of the distances lie.
fn quantile(mut distances: Vec<f32>, share: f32) -> f32 {
    match (share * distances.len() as f32).round() as usize {
        0 => f32::NEG_INFINITY,
        count => *distances.select_nth_unstable_by(count - 1, f32::total_cmp).1,
    }
}
