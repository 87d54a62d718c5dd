//! `run` and `compact`: takes the lock, runs the stale stages in order, and writes the report.

use std::path::PathBuf;

use jiff::Timestamp;

use super::findings::Before;
use super::plan::Plan;
use super::{Context, build, download, revisions, stream};
use crate::error::{Error, Result, catch_panic};
use crate::output::{FolderRecord, Manifest, Part, RunReport, Stage, record_checksums, write_views};
use crate::progress;
use crate::report::prometheus;
use crate::store::{atomic, destination};

pub(crate) struct RunRequest {
    pub until: Stage,
    /// Leaves out all stages before `compact`.
    pub only_compacts: bool,
    /// For the last of a night's Slurm jobs: when they were submitted.
    pub submitted: Option<Timestamp>,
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
        Self {
            until,
            only_compacts: false,
            submitted: None,
            part: None,
            prune: false,
            refresh: false,
            prometheus: None,
        }
    }
}

impl Context<'_> {
    /// Brings the output up to date. A corpus file that fails is in the report, and stops nothing.
    pub fn run(&self, request: &RunRequest) -> Result<RunReport> {
        let Context { pipeline, output, .. } = self;
        self.check_folder()?;
        let _lock = output.lock(request.part)?;
        let record = pipeline.found_record.as_ref().unwrap_or(&pipeline.record);
        // Another run may have upgraded the folder between the reading of the pipeline file and the lock.
        if FolderRecord::read(output)?.is_some_and(|now| now != *record) {
            return Err(Error::Locked(output.root.clone()));
        }
        let mut report = RunReport::start(record.format_version, request.part);
        let result = record.save(output).and_then(|()| catch_panic(|| self.run_stages(request, &mut report)));
        report.devices = self.device_names();
        report.error = result.as_ref().err().map(ToString::to_string);
        report.consistent &= result.is_ok() && report.failures.is_empty() && report.files.without_input.is_empty();
        let saved = self.hashes.save().and_then(|()| report.save(output));
        let export = |path: &PathBuf| destination::write_text(Some(path), &prometheus::text(&report, output));
        result.and(saved).and(request.prometheus.as_ref().map_or(Ok(()), export)).map(|()| report)
    }

    /// Fails, before anything is written, if a run would replace what is not this program's.
    pub fn check_folder(&self) -> Result<()> {
        if self.pipeline.model.from.is_none() {
            self.output.find_model()?;
        }
        // Another run may just have begun in a folder that was new when the pipeline file was read.
        self.output.check_unused().or_else(|error| FolderRecord::read(&self.output)?.map(drop).ok_or(error))
    }

    fn run_stages(&self, request: &RunRequest, report: &mut RunReport) -> Result<()> {
        let RunRequest { until, only_compacts, part, .. } = *request;
        if report.format_version == 1 {
            record_checksums(&self.output, &self.hashes, part)?;
        }
        let plan = if only_compacts { self.plan(until)? } else { self.prepare_model(request, report)? };
        if until < Stage::Annotate {
            report.consistent = self.plan(Stage::Compact).is_ok_and(|plan| plan.is_done());
            return Ok(());
        }
        (report.files.up_to_date, report.files.replaced) = (plan.files.up_to_date, plan.files.replaced);
        if only_compacts {
            // It is the last step of a run in parts, so it reports their failures.
            for failure in plan.files.failures(self) {
                report.fail(&failure.source, &Error::Failed(failure.error));
            }
        } else if !plan.files.work.is_empty() {
            let differs = |shard: &Manifest| !shard.kept_columns.iter().eq(self.pipeline.corpus.columns.added());
            if part.is_none() && plan.files.shards.manifests.iter().any(differs) {
                write_views(&self.output, true)?;
            }
            let before = part.is_none().then(|| Before::count(self, &plan)).flatten();
            report.timed(Stage::Annotate, |report| stream::annotate(self, &plan, &plan.files.work, report))?;
            before.map_or(Ok(()), |before| before.compare(self))?;
        }
        if part.is_none() && !only_compacts {
            // Any that are left belong to files that are gone.
            atomic::remove(&self.output.segments())?;
        }
        if part.is_none() {
            revisions::prune_or_report_orphans(self, &plan, request.prune, report)?;
            revisions::apply(self, &plan, until == Stage::Compact, report)?;
            report.consistent &= !only_compacts || plan.files.work.is_empty();
        }
        request.submitted.map_or(Ok(()), |time| self.check_earlier_jobs(&plan, time, report))
    }

    /// A job that Slurm has killed or cancelled leaves no report, but only its work undone.
    fn check_earlier_jobs(&self, plan: &Plan, submitted: Timestamp, report: &RunReport) -> Result<()> {
        let cause = match plan.files.work.len() - report.failures.len() {
            _ if !RunReport::has_succeeded_since(&self.output, submitted) => "the first job has failed".into(),
            0 => return Ok(()),
            undone => format!("{undone} files were not annotated, because a task of the array has failed"),
        };
        Err(Error::Failed(format!("{cause}: see the logs in {}", self.output.runs().display())))
    }

    /// Runs the stages before `annotate`, and returns the plan for the others.
    fn prepare_model(&self, request: &RunRequest, report: &mut RunReport) -> Result<Plan> {
        let RunRequest { until, part, prune, refresh, .. } = *request;
        self.warn_of_unused_dictionaries();
        if part.is_none() && download::is_needed(self) {
            report.timed(Stage::Download, |report| download::run(self, refresh, report))?;
        }
        let make_plan = || Plan::new(self, until, part, prune);
        let mut plan = make_plan()?;
        if let Some((stage, reason)) = plan.stale.first_key_value().filter(|_| part.is_some()) {
            let remedy = "run with `--until train` first";
            return Err(Error::Failed(format!(
                "--shard needs a finished model, but `{stage}` is to do ({reason}): {remedy}"
            )));
        }
        plan.lines().into_iter().for_each(progress::note);
        if part.is_some() {
            return Ok(plan);
        }
        build::model(self, &plan, until, report)?;
        if plan.stale.contains_key(&Stage::Train) {
            plan = make_plan()?;
        }
        if let Some(model) = plan.model.as_ref().filter(|_| until >= Stage::Train) {
            // Nothing is ever written to a borrowed model's folder.
            if plan.recipe.is_some() { model.repair() } else { model.verify_essentials() }?;
        }
        match plan.stale.get(&Stage::Train).filter(|_| until >= Stage::Train) {
            Some(reason) => Err(Error::Failed(format!("an input changed during training ({reason}): run again"))),
            None => Ok(plan),
        }
    }
}
