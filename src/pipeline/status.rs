//! `status`: how far the output is from what the pipeline asks for. It takes no lock.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Context;
use super::files::Reason;
use crate::error::Result;
use crate::output::{Failure, Ledger, Manifest, Stage};

#[derive(Serialize)]
pub(crate) struct Status {
    /// Whether a run would have nothing to do or to report, but for downloads.
    pub consistent: bool,
    pub format_version: u32,
    /// Whether `run --upgrade` would move the folder to a later format, or to later rules or defaults.
    pub can_upgrade: bool,
    /// When the training that is under way began. `None` if there is none.
    pub training_since: Option<String>,
    /// Why each stage before `annotate` that has work has it.
    pub stale_stages: BTreeMap<Stage, String>,
    /// Each corpus file is in one of these five.
    pub done: usize,
    pub stale: usize,
    pub pending: usize,
    pub failed: usize,
    pub replaced: usize,
    pub failures: Vec<Failure>,
    pub without_input: Vec<String>,
    pub gaps: Vec<String>,
    /// Whether the shards come from more than one model or set of settings.
    pub half_migrated: bool,
    /// How many shards each model made, by its fingerprint.
    pub models: BTreeMap<String, usize>,
    pub documents: u64,
    pub mentions: u64,
    /// Superseded documents in shards. `None` if shards have changed since that was worked out.
    pub awaiting_compaction: Option<u64>,
    /// For annotation, at the rate of the shards so far. `None` if there are none.
    pub seconds_left: Option<f64>,
}

impl Context<'_> {
    pub fn status(&self) -> Result<Status> {
        status(self)
    }
}

fn status(context: &Context) -> Result<Status> {
    let (plan, ledger) = (context.plan(Stage::Compact)?, Ledger::load(&context.output)?);
    let (files, failures) = (&plan.files, plan.files.failures(context));
    let has_failed = |source: &String| failures.iter().any(|failure| failure.source == *source);
    let waiting = files.work.iter().filter(|work| !has_failed(&work.file.source));
    let pending = waiting.clone().filter(|work| work.reason == Reason::New).count();
    let shards = files.shards.manifests.iter().filter(|shard| !files.shards.is_replaced(&shard.source));
    let mut models = BTreeMap::new();
    shards.clone().for_each(|shard| *models.entry(shard.fingerprints.model.0.clone()).or_default() += 1);
    let settings = |shard: &Manifest| shard.fingerprints.settings.clone();
    let first_settings = shards.clone().next().map(settings);
    let model = plan.model_identity.clone();
    let timed = shards.clone().filter(|shard| shard.fingerprints.model == model || !models.contains_key(&model.0));
    let (seconds, bytes) = timed.fold((0.0, 0), |sums, shard| (sums.0 + shard.seconds, sums.1 + shard.input_bytes));
    let bytes_left: u64 = files.work.iter().map(|work| work.file.bytes()).sum();
    let is_up_to_date = ledger.is_up_to_date(&context.output, &files.shards.manifests, files.shards.replacing_year);
    Ok(Status {
        consistent: plan.is_done() && ledger.missing.is_empty(),
        format_version: context.output.format,
        can_upgrade: context.pipeline.can_upgrade(),
        training_since: context.output.training_since(),
        done: files.up_to_date,
        stale: waiting.count() - pending,
        pending,
        failed: failures.len(),
        replaced: files.replaced,
        without_input: files.without_input.iter().map(|(_, source)| source.clone()).collect(),
        gaps: files.shards.gaps(),
        half_migrated: models.len() > 1 || shards.clone().any(|shard| Some(settings(shard)) != first_settings),
        documents: files.shards.manifests.iter().map(|shard| shard.counts.documents).sum(),
        mentions: files.shards.manifests.iter().map(|shard| shard.counts.mentions).sum(),
        awaiting_compaction: is_up_to_date.then_some(ledger.superseded),
        seconds_left: (bytes > 0 || bytes_left == 0).then(|| seconds * bytes_left as f64 / bytes.max(1) as f64),
        stale_stages: plan
            .stale
            .iter()
            .filter(|(stage, _)| **stage < Stage::Annotate)
            .map(|(s, r)| (*s, r.clone()))
            .collect(),
        failures,
        models,
    })
}
