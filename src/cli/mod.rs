//! Arguments, exit status, and what the terminal shows.

mod args;
mod preview;
mod scores;
mod signals;
mod state;
mod table;
mod tag;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser};
use serde_json::json;

use crate::config::{Pipeline, init};
use crate::error::{AtPath, Error, Result, catch_panic};
use crate::eval::{AltIds, Baseline, Gold, Scorer};
use crate::export;
use crate::model::{DeviceSettings, trial};
use crate::pipeline::{self, Context, EvalRequest, RunRequest, Stage, TuneRequest};
use crate::progress;
use crate::store::atomic;
use args::{Arguments, Command, Common, Executor, Scoring, Upkeep};

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    progress::set_quiet(arguments.quiet);
    // These have nothing to clear away, and may be waiting on a terminal or a pipe.
    if !matches!(arguments.command, Command::Tag { .. } | Command::Export { to: None, .. } | Command::Trial { .. }) {
        signals::listen();
    }
    // A panic reaches the user once, as an error, unless they ask for its backtrace.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = catch_panic(|| execute(arguments.command)) else { return ExitCode::SUCCESS };
    progress::error(&error);
    ExitCode::from(match error {
        Error::Usage(_) => 2,
        Error::Locked(_) => 75,
        Error::Stopped(signal) => 128 + signal as u8,
        Error::File { .. } | Error::Failed(_) | Error::Panic(_) => 1,
    })
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Init { folder, dictionary, corpus } => {
            let path = init::write(&folder, &dictionary, &corpus)?;
            print(&format!(
                "Wrote {0}. Next:\n  syngen-pipeline run {0}\n  syngen-pipeline report {0}",
                path.strip_prefix(".").unwrap_or(&path).display()
            ))
        }
        Command::Tag { common, text, explain, json } => {
            tag::run(&Context::with_devices(&prepare(&common)?)?.tagger()?, text, explain, json)
        }
        Command::Report { common, to, gold, alt_ids } => {
            let (pipeline, mut accuracy) = (prepare(&common)?, Vec::new());
            let context = Context::new(&pipeline);
            if let Some(gold) = gold {
                let (gold, alt_ids) = read_gold(&Scoring { gold, alt_ids, json: false })?;
                let request =
                    EvalRequest { gold: &gold, alt_ids: &alt_ids, scorer: Scorer::Strict, baselines: &[], errors: 0 };
                accuracy = pipeline::evaluate(&context, &request)?;
            }
            let path = to.unwrap_or_else(|| pipeline.output.join("report.html"));
            atomic::write(&path, context.report_page(&accuracy)?.as_bytes())?;
            if progress::is_quiet() { Ok(()) } else { print(&path.canonicalize().at(&path)?.to_string_lossy()) }
        }
        Command::Export { common, format, to } => Context::new(&prepare(&common)?).export(format, to.as_deref()),
        Command::Trial { device, size, precision, memory_gb, seconds } => {
            let settings = DeviceSettings { name: vec![device], memory_gb, precision };
            print(&trial::run(&settings, size, Duration::from_secs(seconds))?.to_string())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Command::Man { to: None } => {
            export::with_target(None, |out| Ok(clap_mangen::Man::new(Arguments::command()).render(out)))
        }
        Command::Man { to: Some(folder) } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &folder))
            .at(&folder),
        Command::Run { common, until, dry_run: true, .. } => {
            print(&Context::new(&prepare(&common)?).plan(until)?.lines().join("\n"))
        }
        Command::Run { common, until, shard, refresh, executor, upkeep: Upkeep { prune, prometheus }, .. } => {
            let request = RunRequest { part: shard, prune, refresh, prometheus, ..RunRequest::until(until) };
            let pipeline = prepare(&common)?;
            match executor {
                Executor::Local => run(&Context::with_devices(&pipeline)?, &request),
                Executor::Slurm => submit(&Context::new(&pipeline), &request, &common),
            }
        }
        Command::Compact { common, upkeep: Upkeep { prune, prometheus } } => {
            let request = RunRequest { only_compacts: true, prune, prometheus, ..RunRequest::until(Stage::Compact) };
            run(&Context::new(&prepare(&common)?), &request)
        }
        Command::Status { common, json } => {
            let status = pipeline::status(&Context::new(&prepare(&common)?))?;
            print(&if json { format!("{:#}", json!(status)) } else { state::status(&status) })
        }
        Command::Verify { common, json } => {
            let result = pipeline::verify(&Context::new(&prepare(&common)?))?;
            print(&if json { format!("{:#}", json!(result)) } else { state::verification(&result) })?;
            if result.ok { Ok(()) } else { Err(Error::Failed("the output is not whole".into())) }
        }
        Command::Eval { common, scoring, scorer, baselines, errors } => {
            let (pipeline, (gold, alt_ids)) = (prepare(&common)?, read_gold(&scoring)?);
            let baselines =
                baselines.map_or(Vec::new(), |named| if named.is_empty() { Baseline::ALL.into() } else { named });
            let request = EvalRequest { gold: &gold, alt_ids: &alt_ids, scorer, baselines: &baselines, errors };
            let results = pipeline::evaluate(&Context::with_devices(&pipeline)?, &request)?;
            print(&if scoring.json {
                format!("{:#}", json!({ "results": results }))
            } else {
                scores::evaluations(&results)
            })
        }
        Command::Tune { common, scoring, grid, retrain } => {
            let (pipeline, (gold, alt_ids)) = (prepare(&common)?, read_gold(&scoring)?);
            let request = TuneRequest {
                pipeline: &common.pipeline,
                overrides: &common.overrides(),
                gold: &gold,
                alt_ids: &alt_ids,
                grid: &grid,
                retrain,
            };
            let tuning = pipeline::tune(&Context::with_devices(&pipeline)?, &request)?;
            print(&if scoring.json { format!("{:#}", json!(tuning)) } else { scores::tuning(&tuning) })
        }
    }
}

fn read_gold(scoring: &Scoring) -> Result<(Gold, AltIds)> {
    Ok((Gold::read(&scoring.gold)?, scoring.alt_ids.as_deref().map(AltIds::read).transpose()?.unwrap_or_default()))
}

fn prepare(common: &Common) -> Result<Pipeline> {
    let threads =
        common.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))?;
    Pipeline::load(&common.pipeline, &common.overrides())
}

fn submit(context: &Context, request: &RunRequest, common: &Common) -> Result<()> {
    let sets = common.overrides().into_iter().flat_map(|set| ["--set".into(), set.into()]);
    let arguments: Vec<_> = sets.chain([Path::new(".").join(&common.pipeline).into()]).collect();
    let jobs = pipeline::slurm::submit(context, request, &arguments)?;
    let lines: Vec<_> = jobs.iter().map(|(name, id)| format!("{name}: job {id}")).collect();
    if progress::is_quiet() { Ok(()) } else { print(&lines.join("\n")) }
}

fn run(context: &Context, request: &RunRequest) -> Result<()> {
    let report = context.run(request)?;
    if !report.changes.is_empty() {
        let changes: Vec<_> = report.changes.iter().map(|(change, count)| format!("{count} {change}")).collect();
        progress::note(format_args!("changes: {}", changes.join(", ")));
    }
    if let Some(seconds) = report.stage_seconds.get(&Stage::Annotate)
        && report.files.annotated > 0
        && !progress::is_quiet()
    {
        let counts = &report.counts;
        progress::note(format_args!(
            "annotate: {} mentions in {} documents, {seconds:.1} s",
            counts.mentions, counts.documents
        ));
        print(&preview::mentions(&context.output))?;
    }
    match report.failures.len() {
        0 => Ok(()),
        failed => Err(Error::Failed(format!(
            "{failed} of {} corpus files failed",
            failed + report.files.annotated + report.files.up_to_date
        ))),
    }
}

fn print(text: &str) -> Result<()> {
    export::with_target(None, |out| Ok(writeln!(out, "{text}")))
}
