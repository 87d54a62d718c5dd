//! Trains each network briefly on a device and on the CPU, then scores with the device's weights on both.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Size;
use super::invented::{self, CONCEPTS, TYPES, Text};
use crate::error::Result;
use crate::nn::nearest::nearest;
use crate::nn::params::Params;
use crate::nn::pretrained::Pooling;
use crate::nn::{Devices, JointNetwork, Learner, Network, SpanClassifier, StudentNetwork};

const STEPS: usize = 8;
/// The seeds of a step's parts. There are two, so that the summing of gradients is tested too.
const SEEDS: [u64; 2] = [1, 2];

#[derive(Serialize)]
pub(super) struct Parity {
    /// The loss of the first step and of the last, on the device. `cpu_loss` is the same on the CPU.
    pub loss: Option<[f32; 2]>,
    pub cpu_loss: Option<[f32; 2]>,
    /// The range of the CPU's results. A small difference proves little unless this is far larger.
    pub spread: f32,
    /// For each scoring device, the largest difference from the CPU's results.
    pub differences: Vec<f32>,
}

pub(super) fn check(trainer: &Devices, scorers: &[Devices], size: Size) -> Result<BTreeMap<&'static str, Parity>> {
    let encoder = |pooling, devices: &Devices| invented::encoder(size, pooling, devices);
    let comparison = Comparison { trainer, scorers, rate: if matches!(size, Size::Tiny) { 2e-3 } else { 5e-5 } };
    let syngen = comparison.run(
        |devices| SpanClassifier::new(encoder(Pooling::Cls, devices)?, TYPES, 1),
        |network, text| text.syngen(2, network.encoder.width()),
        |network, text| Ok(network.probabilities(&text.syngen(4, 0).sequences)),
    )?;
    let joint = comparison.run(
        |devices| JointNetwork::new(encoder(Pooling::Cls, devices)?, TYPES, CONCEPTS, 1),
        |_, text| text.joint(3),
        |network, text| {
            let scores = network.score(&text.joint(5).input, |_| true);
            let logits = scores.types.iter().map(|&(.., logit)| logit).chain(scores.concepts);
            Ok(logits.map(|logit| 1.0 / (1.0 + (-logit).exp())).collect())
        },
    )?;
    let distilled = Comparison { rate: 4e-3, ..comparison }.run(
        |devices| StudentNetwork::new(&encoder(Pooling::Cls, devices)?, TYPES, 1),
        |network, text| text.student(2, network),
        |network, text| Ok(network.probabilities(&text.passage(400))),
    )?;
    let filter = comparison.compare(|devices| {
        let (encoder, mut text) = (encoder(Pooling::Mean, devices)?, Text::new(3));
        let [queries, keys] = [3, 4].map(|pairs| encoder.embed(&text.syngen(pairs, 0).sequences));
        let found = nearest(&queries, &keys, encoder.width(), devices);
        Ok(found.into_iter().map(|(_, distance)| distance / (encoder.width() as f32).sqrt()).collect())
    })?;
    Ok([("syngen", syngen), ("joint", joint), ("distilled", distilled), ("filter", filter)].into())
}

#[derive(Clone, Copy)]
struct Comparison<'a> {
    trainer: &'a Devices,
    scorers: &'a [Devices],
    rate: f32,
}

impl Comparison<'_> {
    fn run<N: Network>(
        self,
        network: impl Fn(&Devices) -> Result<N>,
        batch: impl Fn(&N, &mut Text) -> N::Batch,
        score: impl Fn(&N, &mut Text) -> Result<Vec<f32>>,
    ) -> Result<Parity> {
        let train = |devices| -> Result<(Params, [f32; 2])> {
            let network = network(devices)?;
            let (mut learner, parts) =
                (Learner::new(&network)?, SEEDS.map(|seed| batch(&network, &mut Text::new(seed))));
            (0..STEPS).for_each(|_| learner.learn(&parts, self.rate));
            let terms = learner.read_terms()?;
            let losses: Vec<_> = terms.chunks(terms.len() / STEPS).map(|step| step.iter().sum::<f32>()).collect();
            Ok((learner.finish(), [losses[0], losses[STEPS - 1]].map(|loss| loss / SEEDS.len() as f32)))
        };
        let ((params, loss), (_, cpu_loss)) = (train(self.trainer)?, train(&Devices::default())?);
        let parity = self.compare(|devices| {
            let mut network = network(devices)?;
            network.set_params(params.clone());
            score(&network, &mut Text::new(SEEDS[0]))
        })?;
        Ok(Parity { loss: Some(loss), cpu_loss: Some(cpu_loss), ..parity })
    }

    fn compare(self, results: impl Fn(&Devices) -> Result<Vec<f32>>) -> Result<Parity> {
        let expected = results(&Devices::default())?;
        // Unlike `f32::max`, this keeps a NaN.
        let highest = |values: &mut dyn Iterator<Item = f32>| values.max_by(f32::total_cmp).unwrap_or(f32::NAN);
        let difference = |devices| {
            let found = results(devices)?;
            assert_eq!(found.len(), expected.len(), "a device gives as many results as the CPU");
            Ok(highest(&mut found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs())))
        };
        let spread = highest(&mut expected.iter().copied()) + highest(&mut expected.iter().map(|value| -value));
        let differences = self.scorers.iter().map(difference).collect::<Result<_>>()?;
        Ok(Parity { loss: None, cpu_loss: None, spread, differences })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_for_gpus_learns_and_scores_as_the_cpu_does() {
        let scorers = [Devices::portable(2, false), Devices::portable(1, true)];
        for (name, parity) in check(&scorers[1], &scorers, Size::Tiny).unwrap() {
            let Parity { loss, cpu_loss, spread, differences } = parity;
            assert!(
                spread > 0.1 && differences[0] < 1e-5 && differences[1] < 1e-2,
                "{name}: {spread}, {differences:?}"
            );
            assert!(name == "distilled" || differences[1] > 10.0 * differences[0], "{name} ignores half precision");
            for ([first, last], [cpu_first, cpu_last]) in loss.into_iter().zip(cpu_loss) {
                // The CPU may train in bfloat16.
                let is_same = (first - cpu_first).abs().max((last - cpu_last).abs()) < 0.01 * first;
                assert!(last < 0.8 * first && is_same, "{name}: {loss:?} against {cpu_loss:?}");
            }
        }
    }
}
