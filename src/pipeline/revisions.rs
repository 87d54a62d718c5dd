//! What follows annotation: restoring records that are current again, the `compact` stage, and the log of changes.

use rayon::prelude::*;

use super::files::{Reason, Work};
use super::plan::Plan;
use super::{Context, findings, patching, stream};
use crate::error::{Error, Result};
use crate::output::{Audit, Inventory, Ledger, Manifest, RunReport, Stage, audit_all, compact, migrate, write_views};
use crate::progress::{self, Bar};
use crate::store::atomic;

/// Removes the shards whose inputs are gone if `prunes` is set, and otherwise reports them.
pub(super) fn prune_or_report_orphans(
    context: &Context,
    plan: &Plan,
    prunes: bool,
    report: &mut RunReport,
) -> Result<()> {
    // The file that failed may be the newer version.
    for shard in plan.files.outdated.iter().filter(|_| report.failures.is_empty()) {
        let source = Manifest::load(&context.output, shard).map_or(shard.clone(), |entry| entry.source);
        context.output.remove_shard(shard)?;
        progress::note(format_args!("{source} is replaced by a newer version; its documents are removed"));
        report.files.pruned.push(source);
    }
    for (shard, source) in &plan.files.without_input {
        if prunes && (shard.is_some() || plan.files.prunes) {
            shard.iter().try_for_each(|shard| context.output.remove_shard(shard))?;
            atomic::remove(&context.output.failure(source))?;
            progress::note(format_args!("{source} is no longer in the corpus; its documents are removed"));
            report.files.pruned.push(source.clone());
        } else {
            progress::warn(format_args!(
                "{source} is no longer in the corpus, but its documents are still in the output: `run --prune` removes them"
            ));
            report.files.without_input.push(source.clone());
        }
    }
    Ok(())
}

/// Works out which documents are current, and logs the changes. Unless it `compacts`, the superseded rows stay in
/// their shards, and only `views.sql` hides them.
pub(super) fn apply(context: &Context, plan: &Plan, compacts: bool, report: &mut RunReport) -> Result<()> {
    let output = &context.output;
    let mut ledger = Ledger::load(output)?;
    ledger.tidy(output)?;
    let is_outdated = |shard: &&Manifest| shard.format_version < output.format;
    let has_changed = report.files.annotated + report.files.pruned.len() > 0;
    let mut fresh = has_changed.then(|| context.inventory(None));
    let outdated: Vec<_> = fresh.as_ref().unwrap_or(&plan.files.shards).manifests.iter().filter(is_outdated).collect();
    if !outdated.is_empty() {
        progress::note(format_args!(
            "upgrade: {} shards were not annotated again, and only get the new format",
            outdated.len()
        ));
        outdated.into_par_iter().try_for_each(|shard| migrate(output, shard))?;
        fresh = Some(context.inventory(None));
    }
    let shards = fresh.as_ref().unwrap_or(&plan.files.shards);
    // Without a damaged shard's keys, the documents that it has revised or deleted would become current again.
    if let Some(shard) = shards.damaged.first() {
        let remedy = "`run` writes it again from its input, and `run --prune` removes it if that is gone";
        return Err(Error::Failed(format!("no revision is applied while the shard {shard} is damaged: {remedy}")));
    }
    let is_up_to_date = ledger.is_up_to_date(output, &shards.manifests, shards.replacing_year)
        && !ledger.missing.keys().any(|source| plan.files.corpus.contains_key(source));
    if !is_up_to_date || compacts && ledger.superseded > 0 {
        let stage = if compacts { Stage::Compact } else { Stage::Annotate };
        let result = report.timed(stage, |report| audit_and_log(context, plan, shards, compacts, &mut ledger, report));
        result.map_err(|error| match error {
            // The ledger's lists cannot be written again from any input.
            Error::DamagedTable { path, cause } if !path.starts_with(output.root.join("ledger")) => {
                Error::file(&path, format_args!("{cause}. If `verify` finds it damaged, delete it and `run` again"))
            }
            error => error,
        })?;
    }
    // Compaction and restoration have changed some entries.
    let entries = output.manifests();
    write_views(output, entries.iter().any(|shard| shard.kept_columns != entries[0].kept_columns))?;
    patching::tidy(output, &entries)?;
    findings::report(context, plan, &entries, report)?;
    report.gaps = shards.gaps();
    if !report.gaps.is_empty() {
        progress::warn(format_args!("PubMed files are missing: {}", report.gaps.join(", ")));
    }
    for (source, count) in &ledger.missing {
        progress::warn(format_args!("{count} records of {source} are current again, but it could not be annotated"));
    }
    report.awaiting_compaction = ledger.superseded;
    report.consistent = ledger.superseded == 0 && ledger.missing.is_empty();
    Ok(())
}

fn audit_and_log(
    context: &Context,
    plan: &Plan,
    shards: &Inventory,
    compacts: bool,
    ledger: &mut Ledger,
    report: &mut RunReport,
) -> Result<()> {
    let (output, year) = (&context.output, shards.replacing_year);
    let mut audits = audit_all(output, shards.manifests.clone(), year)?;
    let work = restorations(context, plan, &audits, report)?;
    if !work.is_empty() {
        progress::note(format_args!("annotate: {} files {}", work.len(), Reason::Restored.text()));
        stream::annotate(context, plan, &work, report)?;
        audits = audit_all(output, context.inventory(None).manifests, year)?;
    }
    if compacts {
        let bar = Bar::new("compact", audits.iter().filter(|audit| audit.difference.is_some()).count() as u64);
        let differing = audits.par_iter_mut().filter(|audit| audit.difference.is_some());
        let dropped = differing.map(|audit| compact(output, &context.hashes, audit).inspect(|_| bar.advance(1)));
        let dropped = dropped.collect::<Result<Vec<_>>>()?;
        report.files.compacted = dropped.iter().filter(|&&count| count > 0).count();
        report.compacted = dropped.iter().sum();
        if report.compacted > 0 {
            progress::note(format_args!(
                "compact: {} superseded documents left {} shards",
                report.compacted, report.files.compacted
            ));
        }
    }
    report.changes = ledger.record(output, &audits, year, &report.name())?;
    Ok(())
}

fn restorations(context: &Context, plan: &Plan, audits: &[Audit], report: &RunReport) -> Result<Vec<Work>> {
    // `compact` alone never trains.
    let has_model = !plan.stale.contains_key(&Stage::Train);
    let restoration = |audit: &Audit| {
        let file = plan.files.corpus.get(&audit.manifest.source).filter(|_| has_model && audit.missing() > 0)?.clone();
        let has_failed = report.failures.iter().any(|failure| failure.source == file.source);
        let wanted = |keys| Some((keys, audit.manifest.fingerprints.input.clone()));
        (!has_failed).then(|| {
            audit.current(&context.output).map(|keys| Work { file, reason: Reason::Restored, wanted: wanted(keys) })
        })
    };
    audits.iter().filter_map(restoration).collect()
}
