//! A run's report as a textfile for Prometheus's node exporter.

use std::fmt::Write;

use crate::output::{Output, RunReport};

pub(crate) fn text(report: &RunReport, output: &Output) -> String {
    let escape = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let root = output.root.canonicalize().unwrap_or_else(|_| output.root.clone());
    let (root, mut text) = (escape(&root.to_string_lossy()), String::new());
    let mut gauge = |name: &str, help: &str, label: &str, samples: &[(&str, f64)]| {
        writeln!(text, "# HELP syngen_{name} {help}\n# TYPE syngen_{name} gauge").ok();
        for (kind, value) in samples {
            let label = if label.is_empty() { String::new() } else { format!(",{label}=\"{}\"", escape(kind)) };
            writeln!(text, "syngen_{name}{{output=\"{root}\"{label}}} {value}").ok();
        }
    };
    let RunReport { files, counts, .. } = report;
    let is_success = report.error.is_none() && report.failures.is_empty();
    for (name, help, value) in [
        ("run_start_timestamp_seconds", "When the last run started.", report.start.as_second() as f64),
        ("run_duration_seconds", "How long it took.", report.seconds),
        ("run_success", "1 if nothing failed.", f64::from(is_success)),
        ("consistent", "1 if the shards hold exactly the current documents.", f64::from(report.consistent)),
        ("run_mentions", "Mentions written.", counts.mentions as f64),
        ("awaiting_compaction", "Superseded documents still in shards.", report.awaiting_compaction as f64),
        ("gaps", "Gaps in the numbering of PubMed's files.", report.gaps.len() as f64),
    ] {
        gauge(name, help, "", &[("", value)]);
    }
    let states = [
        ("downloaded", files.downloaded),
        ("annotated", files.annotated),
        ("up_to_date", files.up_to_date),
        ("compacted", files.compacted),
        ("without_input", files.without_input.len()),
        ("failed", report.failures.len()),
    ];
    gauge("run_files", "Files by what happened to them.", "state", &states.map(|(state, count)| (state, count as f64)));
    let fates =
        [("written", counts.documents), ("superseded", counts.superseded), ("skipped", counts.skipped.values().sum())];
    gauge("run_records", "Records read, by their fate.", "fate", &fates.map(|(fate, count)| (fate, count as f64)));
    let changes = ["added", "revised", "deleted", "re-annotated"];
    let changes = changes.map(|change| (change, report.changes.get(change).map_or(0.0, |&count| count as f64)));
    gauge("run_changes", "Documents in the run's file of changes.", "change", &changes);
    let stages: Vec<_> = report.stage_seconds.iter().map(|(stage, &seconds)| (stage.to_string(), seconds)).collect();
    let stages: Vec<_> = stages.iter().map(|(stage, seconds)| (stage.as_str(), *seconds)).collect();
    gauge("run_stage_seconds", "Time in each stage that had work.", "stage", &stages);
    text
}
