//! What a run tells its user about the output: what has changed, what was doubted, and what the corrections did.

use super::Context;
use super::files::Reason;
use super::plan::Plan;
use crate::error::Result;
use crate::output::{CurrentRows, Manifest, RunReport, shard_name};
use crate::progress;
use crate::review::{precision, unmatched};
use crate::tally::{Difference, Tally};

/// The log lists so many corrections that matched nothing. The run's report has all.
const LISTED_ROWS: usize = 20;

pub(super) fn report(context: &Context, plan: &Plan, shards: &[Manifest], report: &mut RunReport) -> Result<()> {
    let commonest = context.output.sum_doubts(shards)?;
    let names: Vec<_> =
        commonest.iter().map(|row| format!("{:?} ({}, {})", row.name, row.entity_type, row.dropped)).collect();
    if !names.is_empty() {
        progress::note(format_args!(
            "doubted: {}. All are in doubted.parquet, and `allow` keeps one",
            names.join(", ")
        ));
    }
    if shards.iter().all(|shard| shard.fingerprints.settings == plan.settings) {
        let rows = unmatched(&plan.lists.corrections, shards);
        report.unmatched_corrections = rows.map(|row| format!("{} ({:?})", row.place, row.mention)).collect();
    }
    for row in report.unmatched_corrections.iter().take(LISTED_ROWS) {
        progress::note(format_args!("corrections: {row} matched nothing"));
    }
    if let Some(more @ 1..) = report.unmatched_corrections.len().checked_sub(LISTED_ROWS) {
        progress::note(format_args!("corrections: {more} more rows matched nothing; runs/latest.json lists them"));
    }
    precision::estimate(&plan.lists.answers, shards)
        .iter()
        .for_each(|estimate| progress::note(format_args!("precision: {estimate}")));
    Ok(())
}

/// The counts of the shards that are about to get another model or other settings.
pub(super) struct Before {
    shards: Vec<String>,
    tally: Tally,
}

impl Before {
    /// `None` if there is nothing to compare, or nobody to tell. A shard that cannot be read is about to be replaced.
    pub fn count(context: &Context, plan: &Plan) -> Option<Self> {
        let redone = plan
            .files
            .work
            .iter()
            .filter(|work| matches!(work.reason, Reason::Model | Reason::Settings | Reason::Upgrade));
        let shards: Vec<_> = redone.map(|work| shard_name(&work.file.source)).collect();
        (!shards.is_empty() && !progress::is_quiet()).then_some(())?;
        Some(Self { tally: count(context, &shards).ok()?, shards })
    }

    pub fn compare(self, context: &Context) -> Result<()> {
        let difference = Difference::between(&self.tally, &count(context, &self.shards)?)?;
        difference.summary().iter().for_each(|line| progress::note(format_args!("diff: {line}")));
        Ok(())
    }
}

fn count(context: &Context, shards: &[String]) -> Result<Tally> {
    Tally::of_mentions(&CurrentRows::open(&context.output)?.only(shards))
}
