//! Which stages are stale, and running them.

mod build;
mod evaluate;
mod plan;
mod report;
mod shard;
mod stream;
mod training;
mod tune;

use std::sync::{Arc, OnceLock};

pub(crate) use evaluate::{EvalRequest, evaluate};
pub(crate) use plan::{Plan, Stage};
pub(crate) use report::Report;
pub(crate) use tune::{Axis, Trial, TuneRequest, Tuning, tune};

use crate::annotate::{Annotator, Method, Model};
use crate::config::Pipeline;
use crate::dictionary::Lexicon;
use crate::error::{Result, catch_panic};
use crate::progress;
use crate::store::{FileHashes, Output};

/// A pipeline and its output folder.
pub(crate) struct Context<'a> {
    pipeline: &'a Pipeline,
    pub output: Output,
    hashes: FileHashes,
    lexicon: OnceLock<Arc<Lexicon>>,
}

impl<'a> Context<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let output = Output { root: pipeline.output.clone() };
        Self { pipeline, hashes: FileHashes::load(output.work("file-hashes.json")), output, lexicon: OnceLock::new() }
    }

    /// What a run would do. Nothing is written.
    pub fn plan(&self, until: Stage) -> Result<Plan> {
        Plan::new(self, until)
    }

    /// Brings the output up to date. A corpus file that fails is in the report, and stops nothing.
    pub fn run(&self, until: Stage) -> Result<Report> {
        let _lock = self.output.lock()?;
        let mut report = Report::start();
        let result = catch_panic(|| self.run_stages(until, &mut report));
        report.error = result.as_ref().err().map(ToString::to_string);
        let saved = self.hashes.save().and_then(|()| report.save(&self.output));
        result.and(saved).map(|()| report)
    }

    fn run_stages(&self, until: Stage, report: &mut Report) -> Result<()> {
        let plan = self.plan(until)?;
        plan.lines().into_iter().for_each(progress::note);
        let plan = build::model(self, plan, until, report)?;
        if until < Stage::Annotate {
            report.consistent = self.plan(Stage::Annotate).is_ok_and(|plan| plan.is_done());
            return Ok(());
        }
        report.files.up_to_date = plan.files.up_to_date;
        report.files.without_input = plan.files.without_input.clone();
        for source in &report.files.without_input {
            progress::warn(format_args!("{source} is no longer in the corpus; its shard is kept"));
        }
        if !plan.files.work.is_empty() {
            report.timed(Stage::Annotate, |report| {
                let model = self.load_model(plan.method)?;
                stream::annotate(
                    self,
                    &plan,
                    &Annotator::new(&model, plan.method, &self.pipeline.annotate, &plan.lists)?,
                    report,
                )
            })?;
        }
        report.consistent = report.failures.is_empty() && report.files.without_input.is_empty();
        Ok(())
    }

    fn model_folder(&self) -> std::path::PathBuf {
        self.pipeline.model.from.clone().unwrap_or_else(|| self.output.model())
    }

    fn load_model(&self, method: Method) -> Result<Model> {
        Model::load(&self.model_folder(), method)
    }
}
