//! Times scoring and training, with batches sized and fed as in a run.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Size;
use super::invented::{self, CONCEPTS, TYPES, Text};
use crate::error::Result;
use crate::nn::pretrained::Pooling;
use crate::nn::{Devices, JointNetwork, Learner, Network, Packed, SpanClassifier, StudentNetwork};
use crate::parallel;

/// The first rounds compile and tune the kernels.
const WARM_UP_ROUNDS: usize = 2;
const STEPS_PER_ROUND: usize = 2;
/// The size of a training step: the paper's 100 names for SynGen, and the defaults for the other two models.
const PAIRS: usize = 50;
const JOINT_SENTENCES: usize = 16;
const STUDENT_SENTENCES: usize = 64;

#[derive(Serialize)]
pub(super) struct Rate {
    pieces_per_second: f64,
    /// The length of each sequence in a batch or a step, so that a peer can be timed on the same input.
    lengths: Vec<usize>,
}

pub(super) fn measure(devices: &Devices, size: Size, time: Duration) -> Result<BTreeMap<&'static str, Rate>> {
    let (clock, mut text, mut rates) = (Clock { devices, time }, Text::new(1), BTreeMap::new());
    let encoder = || invented::encoder(size, Pooling::Cls, devices);
    let full = |sequence: &mut dyn FnMut() -> Vec<u32>, pieces| {
        Packed::batches(std::iter::repeat_with(sequence), pieces).next().expect("the sequences never end")
    };
    let share =
        |count: usize, parts: usize| (0..parts).map(move |part| (count + part) / parts).filter(|&share| share > 0);

    let network = SpanClassifier::new(encoder()?, TYPES, 1)?;
    let cut = |parts| {
        share(PAIRS, parts)
            .zip(1..)
            .map(|(pairs, seed)| Text::new(seed).syngen(pairs, network.encoder.width()))
            .collect()
    };
    rates.insert("syngen training", clock.training(&network, cut, |part| lengths(&part.sequences))?);
    let batch = full(&mut || text.span(), network.encoder.batch_pieces());
    rates.insert("syngen scoring", clock.scoring(lengths(&batch), || drop(network.probabilities(&batch)))?);
    drop(network);

    let network = JointNetwork::new(encoder()?, TYPES, CONCEPTS, 1)?;
    let cut =
        |parts| share(JOINT_SENTENCES, parts).zip(1..).map(|(count, seed)| Text::new(seed).joint(count)).collect();
    rates.insert("joint training", clock.training(&network, cut, |part| lengths(&part.input.sequences))?);
    let batch = invented::with_spans(full(&mut || text.sentence(), network.encoder.batch_pieces()));
    rates.insert("joint scoring", clock.scoring(lengths(&batch.sequences), || drop(network.score(&batch, |_| false)))?);
    drop(network);

    let network = StudentNetwork::new(&encoder()?, TYPES, 1)?;
    let cut = |parts| share(STUDENT_SENTENCES, parts).map(|count| Text::new(1).student(count, &network)).collect();
    rates.insert("distilled training", clock.training(&network, cut, |part| vec![StudentNetwork::pieces(part)])?);
    let (student, passage) = (network.compile(), text.passage(64 * 250));
    rates.insert(
        "distilled scoring, on one core",
        clock.scoring(vec![250; 64], || drop(student.score(&passage, 0.99)))?,
    );
    Ok(rates)
}

fn lengths(batch: &Packed) -> Vec<usize> {
    batch.sequences.iter().map(|sequence| sequence.len()).collect()
}

struct Clock<'a> {
    devices: &'a Devices,
    time: Duration,
}

impl Clock<'_> {
    fn scoring(&self, lengths: Vec<usize>, score: impl Fn() + Sync) -> Result<Rate> {
        let worker_threads = self.devices.worker_threads();
        // The CPU's batches are small, so each thread gets several. Otherwise starting the threads would skew the time.
        let batches = vec![(); worker_threads * if self.devices.is_cpu() { 4 } else { 1 }];
        self.rate(lengths, || Ok(parallel::map_on(worker_threads, &batches, |()| score()).len()))
    }

    fn training<N: Network>(
        &self,
        network: &N,
        cut: impl Fn(usize) -> Vec<N::Batch>,
        lengths: impl Fn(&N::Batch) -> Vec<usize>,
    ) -> Result<Rate> {
        let mut learner = Learner::new(network)?;
        let parts = learner.split.apply::<N>(cut);
        self.rate(parts.iter().flat_map(lengths).collect(), || {
            (0..STEPS_PER_ROUND).for_each(|_| learner.learn(&parts, 1e-5));
            learner.read_terms().map(|_| STEPS_PER_ROUND)
        })
    }

    /// Repeats `round` for the allotted time, after a warm-up. `round` returns how many batches it has finished.
    fn rate(&self, lengths: Vec<usize>, mut round: impl FnMut() -> Result<usize>) -> Result<Rate> {
        (0..WARM_UP_ROUNDS).try_for_each(|_| round().map(drop))?;
        let (start, mut batches) = (Instant::now(), 0);
        while start.elapsed() < self.time {
            batches += round()?;
        }
        let pieces = batches * lengths.iter().sum::<usize>();
        Ok(Rate { pieces_per_second: pieces as f64 / start.elapsed().as_secs_f64(), lengths })
    }
}
