//! The training loop that all networks share: the schedule, the loss curve and checkpoints.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::bounded;
use serde::Serialize;

use super::TrainSettings;
use crate::error::{Result, catch_panic};
use crate::nn::{Learner, Network};
use crate::progress::{self, Bar};
use crate::stop;

const WARM_UP_SHARE: f32 = 0.1;
const CURVE_POINTS: usize = 50;
/// Losses are read at least once in this many steps. They are not read in every step, because reading makes the CPU
/// wait for the device.
const MOST_UNREAD_STEPS: usize = 32;
const STEPS_AHEAD: usize = 2;

#[derive(Default, Serialize)]
pub(crate) struct Summary {
    steps: usize,
    /// The steps that a checkpoint already held. The other figures leave them out.
    resumed_steps: usize,
    pieces: usize,
    seconds: f64,
    pub(super) validation: Option<Validation>,
    curve: Vec<Point>,
}

/// The loss and its terms, averaged since the previous point.
#[derive(Serialize)]
struct Point {
    step: usize,
    loss: f32,
    #[serde(flatten)]
    terms: BTreeMap<&'static str, f32>,
}

/// Held-out names and negatives, classified at a probability of 0.5.
#[derive(Serialize)]
pub(super) struct Validation {
    pub names: usize,
    pub names_recognised: usize,
    pub negatives: usize,
    pub negatives_rejected: usize,
}

pub(super) struct TrainingLoop<'a, const TERMS: usize> {
    pub label: &'static str,
    pub steps: usize,
    pub peak_rate: f32,
    /// The name and weight of each term of the loss.
    pub terms: [(&'static str, f32); TERMS],
    /// Training goes on from this file if it exists, and writes it from time to time.
    pub checkpoint: &'a Path,
}

impl<const TERMS: usize> TrainingLoop<'_, TERMS> {
    /// Trains the network. `prepare(network, step, parts)` must return that step's examples in at most `parts` batches.
    /// It runs on a thread of its own, ahead of the training.
    pub fn fit<N: Network>(
        &self,
        network: &mut N,
        settings: &TrainSettings,
        prepare: impl Fn(&N, usize, usize) -> Vec<N::Batch> + Sync,
    ) -> Result<Summary> {
        let Self { label, steps, checkpoint, .. } = *self;
        let untrained = &*network;
        let mut learner = Learner::new(untrained)?;
        if checkpoint.exists() {
            match learner.load_checkpoint(checkpoint) {
                Ok(()) => progress::note(format_args!("{label}: resuming at step {} of {steps}", learner.step)),
                Err(error) => progress::warn(format_args!("training starts again: {error}")),
            }
        }
        let (remaining, split, (sender, prepared)) = (learner.step..steps, learner.split, bounded(STEPS_AHEAD));
        let parts_of = |step| catch_panic(|| Ok(split.apply::<N>(|parts| prepare(untrained, step, parts))));
        let summary = std::thread::scope(|scope| {
            scope.spawn(move || remaining.map(parts_of).try_for_each(|parts| sender.send(parts)).is_ok());
            self.follow(&mut learner, settings, prepared.into_iter())
        })?;
        let learnt = learner.finish();
        network.set_params(learnt);
        Ok(summary)
    }

    fn follow<N: Network>(
        &self,
        learner: &mut Learner<N>,
        settings: &TrainSettings,
        prepared: impl Iterator<Item = Result<Vec<N::Batch>>>,
    ) -> Result<Summary> {
        let Self { label, steps, checkpoint, .. } = *self;
        let mut summary = Summary { steps, resumed_steps: learner.step, ..Summary::default() };
        let bar = Bar::new(label, steps.saturating_sub(learner.step) as u64);
        let (started, mut saved, mut recent) = (Instant::now(), Instant::now(), Vec::new());
        for parts in prepared {
            let parts = parts?;
            if learner.step == summary.resumed_steps && parts.len() > 1 && learner.split.is_by_memory() {
                progress::note(format_args!("{label}: a step takes {} passes, to fit `device.memory_gb`", parts.len()));
            }
            learner.learn(&parts, self.rate(learner.step));
            summary.pieces += parts.iter().map(N::pieces).sum::<usize>();
            let is_point = learner.step.is_multiple_of(steps.div_ceil(CURVE_POINTS)) || learner.step == steps;
            let stop = stop::check();
            let is_due = saved.elapsed() >= Duration::from_secs(settings.checkpoint_seconds) || stop.is_err();
            // This also keeps weights that have diverged out of a checkpoint.
            if is_point || is_due || learner.step.is_multiple_of(MOST_UNREAD_STEPS) {
                recent.extend_from_slice(learner.read_terms()?.as_chunks().0);
            }
            if is_point {
                let point = self.point(learner.step, &std::mem::take(&mut recent));
                bar.set_message(format!("loss {:.3}", point.loss));
                summary.curve.push(point);
            }
            bar.advance(1);
            if is_due && learner.step < steps {
                learner.save_checkpoint(checkpoint)?;
                saved = Instant::now();
            }
            stop?;
        }
        summary.seconds = started.elapsed().as_secs_f64();
        Ok(summary)
    }

    /// Returns the learning rate, which rises linearly to its peak during the warm-up, and then falls linearly to 0.
    fn rate(&self, step: usize) -> f32 {
        let progress = (step as f32 + 0.5) / self.steps as f32;
        self.peak_rate * (progress / WARM_UP_SHARE).min((1.0 - progress) / (1.0 - WARM_UP_SHARE))
    }

    fn point(&self, step: usize, recent: &[[f32; TERMS]]) -> Point {
        let means =
            (0..TERMS).map(|term| recent.iter().map(|terms| terms[term]).sum::<f32>() / recent.len().max(1) as f32);
        let loss = self.terms.iter().zip(means.clone()).map(|((_, weight), mean)| weight * mean).sum();
        Point { step, loss, terms: self.terms.iter().map(|(name, _)| *name).zip(means).collect() }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} steps", self.steps)?;
        if let [first, .., last] = &self.curve[..] {
            write!(f, ", loss from {:.3} to {:.3}", first.loss, last.loss)?;
        }
        if let Some(Validation { names, names_recognised, negatives, negatives_rejected }) = &self.validation {
            write!(f, "; held out: {names_recognised} of {names} names recognised, ")?;
            write!(f, "{negatives_rejected} of {negatives} negatives rejected")?;
        }
        Ok(())
    }
}
