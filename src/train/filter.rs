//! Negative sampling filtering: equation 3 of Fu et al.

use super::negatives::Negative;
use super::settings::FilterSettings;
use crate::model::{Encoder, Packed, nearest};
use crate::parallel;
use crate::progress::Bar;

const TEXTS_PER_TASK: usize = 512;
const BATCH_PIECES: usize = 1024;

/// Gives each negative its nearest name, and drops the ones that are too near.
pub(super) fn apply(negatives: &mut [&mut Negative], names: &[&str], encoder: &Encoder, settings: &FilterSettings) {
    let texts: Vec<_> = negatives.iter().map(|negative| negative.text.as_str()).collect();
    let bar = Bar::new("filter", (names.len() + texts.len()) as u64);
    let [keys, queries] = [names, &texts].map(|texts| embed(encoder, texts, settings.normalize, &bar));
    let found = nearest(&queries, &keys, encoder.width());
    let least =
        settings.distance.unwrap_or_else(|| quantile(found.iter().map(|found| found.1).collect(), settings.quantile));
    for (negative, (name, distance)) in negatives.iter_mut().zip(found) {
        negative.nearest = Some((names[name].to_owned(), distance));
        negative.kept = distance > least;
    }
}

fn embed(encoder: &Encoder, texts: &[&str], normalize: bool, bar: &Bar) -> Vec<f32> {
    let tasks: Vec<_> = texts.chunks(TEXTS_PER_TASK).collect();
    let embed_task = |texts: &&[&str]| {
        let batches = Packed::batches(texts.iter().map(|text| encoder.encode(text)), BATCH_PIECES);
        let vectors: Vec<f32> = batches.flat_map(|batch| encoder.embed(&batch)).collect();
        bar.advance(texts.len() as u64);
        vectors
    };
    let mut vectors = parallel::map(&tasks, embed_task).concat();
    for vector in vectors.chunks_mut(encoder.width()).filter(|_| normalize) {
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|value| *value /= length);
    }
    vectors
}

/// The highest of the lowest `share` of the distances.
fn quantile(mut distances: Vec<f32>, share: f32) -> f32 {
    match (share * distances.len() as f32).round() as usize {
        0 => f32::NEG_INFINITY,
        count => *distances.select_nth_unstable_by(count - 1, f32::total_cmp).1,
    }
}
