//! `runs/<time>.json`: the counts, timings and failures of a run.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Changes, Counts, Output, Part, Stage};
use crate::error::{Error, Result};
use crate::progress;
use crate::store::atomic;
use crate::timing::Step;
use crate::train::Summary;

#[derive(Default, Serialize)]
pub(crate) struct RunReport {
    /// Of the folder, once the run has ended.
    pub format_version: u32,
    program_version: &'static str,
    started: String,
    pub seconds: f64,
    threads: usize,
    /// Empty if the run needed none.
    pub devices: Vec<String>,
    /// `I/N`, for a run over one part of the corpus.
    shard: Option<String>,
    /// Whether a glob over the shards gives exactly the corpus's current documents, from the present model and settings.
    pub consistent: bool,
    /// What stopped the run.
    pub error: Option<String>,
    /// Only the stages that had work.
    pub stage_seconds: BTreeMap<Stage, f64>,
    /// Of annotation, summed over threads.
    step_seconds: BTreeMap<Step, f64>,
    /// The step to speed up first.
    bottleneck: Option<Step>,
    pub files: FileCounts,
    /// Of the files that this run annotated, as they were written.
    pub counts: Counts,
    /// The documents of the patched files that were annotated again.
    pub patched_documents: u64,
    /// Superseded documents that this run dropped from shards, and those still there.
    pub compacted: u64,
    pub awaiting_compaction: u64,
    pub changes: Changes,
    pub gaps: Vec<String>,
    pub failures: Vec<Failure>,
    /// The file and row of each correction that matched nothing.
    pub unmatched_corrections: Vec<String>,
    pub training: Option<Summary>,
    #[serde(skip)]
    pub start: jiff::Timestamp,
}

/// A corpus file that could not be read. It is also kept in `work/failures/` until the file can be.
#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub source: String,
    pub error: String,
}

#[derive(Default, Serialize)]
pub(crate) struct FileCounts {
    pub downloaded: usize,
    pub annotated: usize,
    /// Those of the annotated files in which only some documents needed it.
    pub patched: usize,
    pub up_to_date: usize,
    pub replaced: usize,
    pub compacted: usize,
    pub without_input: Vec<String>,
    pub pruned: Vec<String>,
}

impl RunReport {
    /// Fails if a corpus file did.
    pub fn check_files(&self) -> Result<()> {
        match self.failures.len() {
            0 => Ok(()),
            failed => Err(Error::Failed(format!(
                "{failed} of {} corpus files failed",
                failed + self.files.annotated + self.files.up_to_date
            ))),
        }
    }

    pub fn start(format_version: u32, part: Option<Part>) -> Self {
        let start = jiff::Timestamp::now();
        Self {
            format_version,
            program_version: env!("CARGO_PKG_VERSION"),
            started: format!("{start:.3}"),
            threads: rayon::current_num_threads(),
            shard: part.map(|part| format!("{}/{}", part.number, part.count)),
            start,
            ..Self::default()
        }
    }

    /// Whether the last run began at about this time or later, and ended without a failure. Parts of a run do not count.
    pub fn has_succeeded_since(output: &Output, time: jiff::Timestamp) -> bool {
        // The clocks of two machines differ a little.
        let earliest = time - jiff::SignedDuration::from_secs(60);
        let names = atomic::listing(&output.runs()).into_iter().rev().filter(|name| name.ends_with("Z.json"));
        let mut reports =
            names.filter_map(|name| atomic::read_json::<serde_json::Value>(&output.runs().join(name)).ok());
        reports.next().is_some_and(|last| {
            let started = last["started"].as_str().and_then(|started| started.parse().ok());
            started >= Some(earliest) && last["error"].is_null() && last["failures"][0].is_null()
        })
    }

    /// The stem of its files in `runs/` and `changes/`.
    pub fn name(&self) -> String {
        let part = self.shard.as_ref().map(|part| format!("-shard-{}", part.replace('/', "-of-")));
        self.started.replace([':', '-'], "") + &part.unwrap_or_default()
    }

    pub fn timed<T>(&mut self, stage: Stage, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = work(self);
        let seconds = start.elapsed().as_secs_f64();
        progress::detail(format_args!("{stage}: took {seconds:.1} s"));
        *self.stage_seconds.entry(stage).or_default() += seconds;
        result
    }

    pub fn fail(&mut self, source: &str, error: &Error) {
        progress::error(error);
        self.failures.push(Failure { source: source.to_owned(), error: error.to_string() });
    }

    /// Each lane has one thread to read and one to write. If either has more than a thread's share of the
    /// work, the other threads wait for it, and the bottleneck is its longest step.
    pub fn add_steps(&mut self, seconds: BTreeMap<Step, f64>, lanes: usize) {
        seconds.into_iter().for_each(|(step, seconds)| *self.step_seconds.entry(step).or_default() += seconds);
        let all: Vec<_> = self.step_seconds.keys().copied().collect();
        let sum = |steps: &[Step]| steps.iter().map(|step| self.step_seconds[step]).sum::<f64>();
        let stages = [(&[Step::Inflate, Step::Parse][..], lanes), (&[Step::Parquet], lanes), (&all, self.threads)];
        let times = stages.map(|(steps, threads)| (steps, sum(steps) / threads.max(1) as f64));
        let slowest = times.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(&all[..], |(steps, _)| steps);
        self.bottleneck = slowest.iter().copied().max_by(|&a, &b| sum(&[a]).total_cmp(&sum(&[b])));
    }

    pub fn save(&mut self, output: &Output) -> Result<()> {
        self.seconds = jiff::Timestamp::now().duration_since(self.start).as_secs_f64();
        atomic::write_json(&output.runs().join(format!("{}.json", self.name())), self)?;
        atomic::write_json(&output.runs().join("latest.json"), self)
    }
}
