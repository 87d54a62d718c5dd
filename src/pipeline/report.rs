//! `runs/<time>.json`: the counts, timings and failures of a run.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;

use super::Stage;
use crate::error::Result;
use crate::store::{Counts, FORMAT_VERSION, Output, atomic};
use crate::train::Summary;

#[derive(Default, Serialize)]
pub(crate) struct Report {
    format_version: u32,
    program_version: &'static str,
    started: String,
    seconds: f64,
    threads: usize,
    /// Whether the shards are exactly those of the corpus's files, from the present model and settings.
    pub(super) consistent: bool,
    /// What stopped the run.
    pub(super) error: Option<String>,
    /// Only the stages that had work.
    pub stage_seconds: BTreeMap<Stage, f64>,
    pub files: Files,
    /// Of the files that this run annotated.
    pub counts: Counts,
    pub failures: Vec<Failure>,
    pub(super) training: Option<Summary>,
    #[serde(skip)]
    start: jiff::Timestamp,
}

#[derive(Default, Serialize)]
pub(crate) struct Files {
    pub annotated: usize,
    pub up_to_date: usize,
    pub without_input: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    pub source: String,
    pub error: String,
}

impl Report {
    pub(super) fn start() -> Self {
        let start = jiff::Timestamp::now();
        Self {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION"),
            started: format!("{start:.3}"),
            threads: rayon::current_num_threads(),
            start,
            ..Self::default()
        }
    }

    pub(super) fn timed(&mut self, stage: Stage, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        let result = work(self);
        *self.stage_seconds.entry(stage).or_default() += start.elapsed().as_secs_f64();
        result
    }

    pub(super) fn save(&mut self, output: &Output) -> Result<()> {
        self.seconds = jiff::Timestamp::now().duration_since(self.start).as_secs_f64();
        atomic::write_json(&output.runs().join(format!("{}.json", self.started.replace([':', '-'], ""))), self)?;
        atomic::write_json(&output.runs().join("latest.json"), self)
    }
}
