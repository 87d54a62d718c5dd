//! Which stages are stale, and running them.

mod build;
mod consumers;
mod download;
mod evaluate;
mod files;
mod grouping;
mod plan;
mod prometheus;
mod report;
mod settle;
mod shard;
pub(crate) mod slurm;
mod status;
mod stream;
mod training;
mod tune;
mod verify;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) use evaluate::{EvalRequest, evaluate};
pub(crate) use plan::{Plan, Stage};
pub(crate) use report::Report;
pub(crate) use status::{Status, status};
pub(crate) use tune::{Axis, Trial, TuneRequest, Tuning, tune};
pub(crate) use verify::{Verification, verify};

use crate::annotate::{Method, Model};
use crate::config::Pipeline;
use crate::dictionary::Lexicon;
use crate::error::{Error, Result, catch_panic};
use crate::model::Devices;
use crate::progress;
use crate::store::{FileHashes, Output, Part, atomic};

/// A pipeline and its output folder.
pub(crate) struct Context<'a> {
    pipeline: &'a Pipeline,
    pub output: Output,
    hashes: FileHashes,
    lexicon: OnceLock<Arc<Lexicon>>,
    devices: OnceLock<Devices>,
}

pub(crate) struct RunRequest {
    pub until: Stage,
    /// Leaves out all stages before `compact`.
    pub only_compacts: bool,
    /// Annotates this part of the corpus, and does nothing else.
    pub part: Option<Part>,
    /// Removes the shards whose inputs are gone.
    pub prune: bool,
    /// Asks the servers again for what was downloaded before.
    pub refresh: bool,
    /// Where to write the report for Prometheus.
    pub prometheus: Option<PathBuf>,
}

impl RunRequest {
    pub fn until(until: Stage) -> Self {
        Self { until, only_compacts: false, part: None, prune: false, refresh: false, prometheus: None }
    }
}

impl<'a> Context<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let output = Output { root: pipeline.output.clone() };
        let hashes = FileHashes::load(output.work("file-hashes.json"));
        Self { pipeline, hashes, output, lexicon: OnceLock::new(), devices: OnceLock::new() }
    }

    /// A context for work that may need a network. A device that is named must be there before any work starts,
    /// while `auto` looks for one only when it is needed.
    pub fn with_devices(pipeline: &'a Pipeline) -> Result<Self> {
        let context = Self::new(pipeline);
        if !pipeline.device.is_auto() {
            context.devices()?;
        }
        Ok(context)
    }

    fn devices(&self) -> Result<&Devices> {
        if let Some(devices) = self.devices.get() {
            return Ok(devices);
        }
        let (devices, line) = Devices::open(&self.pipeline.device)?;
        progress::note(format_args!("device: {line}"));
        Ok(self.devices.get_or_init(|| devices))
    }

    fn devices_for(&self, method: Method) -> Result<Devices> {
        if method == Method::Dictionary { Ok(Devices::default()) } else { self.devices().cloned() }
    }

    /// What a run would do. Nothing is written.
    pub fn plan(&self, until: Stage) -> Result<Plan> {
        Plan::new(self, until, None, false)
    }

    /// Brings the output up to date. A corpus file that fails is in the report, and stops nothing.
    pub fn run(&self, request: &RunRequest) -> Result<Report> {
        let _lock = self.output.lock(request.part)?;
        let mut report = Report::start(request.part);
        let result = catch_panic(|| self.run_stages(request, &mut report));
        report.devices = self.devices.get().map(Devices::names).unwrap_or_default();
        report.error = result.as_ref().err().map(ToString::to_string);
        report.consistent &= result.is_ok() && report.failures.is_empty() && report.files.without_input.is_empty();
        let saved = self.hashes.save().and_then(|()| report.save(&self.output));
        let export = |path: &PathBuf| atomic::write(path, prometheus::text(&report, &self.output).as_bytes());
        result.and(saved).and(request.prometheus.as_ref().map_or(Ok(()), export)).map(|()| report)
    }

    fn run_stages(&self, request: &RunRequest, report: &mut Report) -> Result<()> {
        let RunRequest { until, only_compacts, part, .. } = *request;
        if part.is_none() && !only_compacts && download::is_needed(self) {
            report.timed(Stage::Download, |report| download::run(self, request.refresh, report))?;
        }
        let mut plan = Plan::new(self, until, part, request.prune && !only_compacts)?;
        if let Some((stage, reason)) = plan.stale.first_key_value().filter(|_| part.is_some()) {
            let remedy = "run with `--until train` first";
            return Err(Error::Failed(format!(
                "--shard needs a finished model, but `{stage}` is to do ({reason}): {remedy}"
            )));
        }
        if !only_compacts {
            plan.lines().into_iter().for_each(progress::note);
            plan = build::model(self, plan, until, report)?;
        }
        if until < Stage::Annotate {
            report.consistent = self.plan(Stage::Compact).is_ok_and(|plan| plan.is_done());
            return Ok(());
        }
        (report.files.up_to_date, report.files.replaced) = (plan.files.up_to_date, plan.files.replaced);
        if !only_compacts && !plan.files.work.is_empty() {
            report.timed(Stage::Annotate, |report| stream::annotate(self, &plan, &plan.files.work, report))?;
        }
        if only_compacts {
            // It ends a run in parts, and so speaks for them.
            plan.files
                .failures(self)
                .into_iter()
                .for_each(|failure| report.fail(&failure.source, &Error::Failed(failure.error)));
        }
        if part.is_none() {
            settle::orphans(self, &plan, request.prune, report)?;
            settle::run(self, &plan, until == Stage::Compact, report)?;
            report.consistent &= !only_compacts || plan.files.work.is_empty();
        }
        Ok(())
    }

    fn model_folder(&self) -> PathBuf {
        self.pipeline.model.from.clone().unwrap_or_else(|| self.output.model())
    }

    fn load_model(&self, method: Method) -> Result<Model> {
        Model::load(&self.model_folder(), method, &self.devices_for(method)?)
    }
}
