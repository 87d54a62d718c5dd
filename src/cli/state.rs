//! What `status` and `verify` show.

use std::time::Duration;

use indicatif::HumanDuration;

use crate::output::Verification;
use crate::pipeline::{Status, UPGRADE_NOTICE};

pub(super) fn status(status: &Status) -> String {
    let Status { done, stale, pending, failed, replaced, documents, mentions, .. } = status;
    let mut lines =
        Vec::from_iter(status.training_since.iter().map(|since| format!("training is under way, since {since}")));
    lines.extend(status.stale_stages.iter().map(|(stage, reason)| format!("{stage}: to do ({reason})")));
    let replaced = if *replaced > 0 { format!(", {replaced} replaced by a later year") } else { String::new() };
    lines.push(format!("files: {done} done, {stale} stale, {pending} pending, {failed} failed{replaced}"));
    lines.push(format!("shards: {documents} documents, {mentions} mentions"));
    if status.half_migrated {
        let counts: Vec<_> =
            status.models.iter().map(|(model, count)| format!("{count} by model {model:.8}")).collect();
        lines.push(format!("half migrated: the shards come from different models or settings ({})", counts.join(", ")));
    }
    match status.awaiting_compaction {
        Some(0) => {}
        Some(count) => {
            lines.push(format!("compact: {count} superseded documents are still in shards; views.sql hides them"))
        }
        None if *documents > 0 => {
            lines.push("compact: to do (revisions between the shards are not applied yet)".into())
        }
        None => {}
    }
    lines.extend(status.failures.iter().map(|failure| format!("failed: {}", failure.error)));
    lines.extend(
        status.without_input.iter().map(|source| format!("without input: {source} (--prune removes its shard)")),
    );
    lines.extend(status.gaps.iter().map(|gap| format!("missing: {gap}")));
    lines.extend(status.can_upgrade.then(|| UPGRADE_NOTICE.to_owned()));
    lines.push(match status.seconds_left {
        _ if status.consistent => "up to date".into(),
        _ if stale + pending + failed == 0 => "nothing to annotate".into(),
        Some(seconds) => format!("about {} of annotation left", HumanDuration(Duration::from_secs_f64(seconds.ceil()))),
        None => "the time left is unknown until one file is done".into(),
    });
    lines.join("\n")
}

pub(super) fn verification(result: &Verification) -> String {
    let Verification { shards, documents, mentions, awaiting_compaction, problems, .. } = result;
    let mut lines = problems.clone();
    if *awaiting_compaction > 0 {
        lines.push(format!("{awaiting_compaction} superseded documents wait for `compact`; views.sql hides them"));
    }
    if let count @ 1.. = result.without_checksums {
        lines.push(format!("{count} shards of an earlier release have no checksums yet; the next `run` records them"));
    }
    let verdict = if result.ok { "whole".into() } else { format!("{} problems", problems.len()) };
    lines.push(format!("{shards} shards, {documents} documents, {mentions} mentions: {verdict}"));
    lines.join("\n")
}
