//! What each command does with its arguments.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use clap::CommandFactory;
use serde_json::json;

use super::args::{Arguments, Command, Common, Executor, Scoring, Upkeep};
use super::{diff, link, preview, scores, slurm, state, tag};
use crate::config::{Defaults, Pipeline, init};
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::eval::{AltIds, Baseline, EvalRequest, Gold, Scorer};
use crate::nn::{DeviceSettings, trial};
use crate::output::{Stage, verify};
use crate::pipeline::{Context, RunRequest, TuneRequest};
use crate::review::{ReviewRequest, SheetFiles};
use crate::store::destination;
use crate::tagger::Tagger;
use crate::{parallel, progress};

pub(super) fn execute(command: Command, launcher: &[OsString]) -> Result<()> {
    match command {
        Command::Init { folder, dictionary, corpus } => {
            let path = init::write(&folder, &dictionary, &corpus)?;
            print(&format!(
                "Wrote {0}. Next:\n  syngen-pipeline run {0}\n  syngen-pipeline report {0}\n  syngen-pipeline review {0} --to {1}",
                path.strip_prefix(".").unwrap_or(&path).display(),
                folder.strip_prefix(".").unwrap_or(&folder).join("corrections/review.xlsx").display()
            ))
        }
        Command::Tag { common, text, input, explain, json } => {
            tag::run(&Tagger::of(&prepare(&common)?)?, text, input, explain, json)
        }
        Command::Link { common, file, entity_type, top, json } => {
            link::run(&Tagger::of(&prepare(&common)?)?, file.as_deref(), entity_type.as_deref(), top.into(), json)
        }
        Command::Report { common, to, gold, alt_ids, roll_up } => {
            let (pipeline, mut accuracy) = (prepare(&common)?, Vec::new());
            let (context, path) = (Context::new(&pipeline), to.unwrap_or_else(|| pipeline.output.join("report.html")));
            pipeline.check_destination(
                "--to",
                &path,
                &Vec::from_iter(gold.iter().chain(&alt_ids).map(|file| file.as_path())),
            )?;
            if let Some(gold) = gold {
                let (gold, alt_ids) = read_gold(&Scoring { gold, alt_ids, json: false })?;
                let request =
                    EvalRequest { gold: &gold, alt_ids: &alt_ids, scorer: Scorer::Strict, baselines: &[], errors: 0 };
                accuracy = context.evaluate(&request)?;
            }
            destination::write_text(Some(&path), &context.report_page(&accuracy, &roll_up)?)?;
            // With a pipe or a device, the path would end up in the page.
            let written = path.canonicalize().ok().filter(|_| !progress::is_quiet() && destination::is_file(&path));
            written.map_or(Ok(()), |path| print(&path.to_string_lossy()))
        }
        Command::Review { common, to, names, sample } => {
            let pipeline = prepare(&common)?;
            review(
                &pipeline,
                &ReviewRequest { files: SheetFiles::new(&to)?, names: names as usize, sample: sample.into() },
            )
        }
        Command::Diff { old, new, json } => print(&diff::run(&old, &new, json)?),
        Command::Export { common, format, to } => {
            let pipeline = prepare(&common)?;
            to.iter().try_for_each(|path| pipeline.check_destination("--to", path, &[]))?;
            Context::new(&pipeline).export(format, to.as_deref())
        }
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
            destination::write(None, |out| Ok(clap_mangen::Man::new(Arguments::command()).render(out)))
        }
        Command::Man { to: Some(folder) } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &folder))
            .at(&folder),
        Command::Run {
            common,
            until,
            dry_run,
            shard,
            refresh,
            upgrade,
            retrain,
            executor,
            upkeep: Upkeep { prune, prometheus },
        } => {
            let request = RunRequest { part: shard, prune, refresh, prometheus, ..RunRequest::until(until) };
            let pipeline = prepare_with(&common, if upgrade { Defaults::Current } else { Defaults::OfFolder })?;
            check_prometheus(&pipeline, &request)?;
            match executor {
                _ if dry_run => print(&Context::new(&pipeline).retraining(retrain)?.plan(until)?.lines().join("\n")),
                Executor::Local => run(&Context::with_devices(&pipeline)?.retraining(retrain)?, &request),
                Executor::Slurm => submit(&pipeline, &request, &common, retrain, launcher),
            }
        }
        Command::Compact { common, upkeep: Upkeep { prune, prometheus }, submitted } => {
            let request =
                RunRequest { only_compacts: true, submitted, prune, prometheus, ..RunRequest::until(Stage::Compact) };
            let pipeline = prepare(&common)?;
            check_prometheus(&pipeline, &request)?;
            run(&Context::new(&pipeline), &request)
        }
        Command::Status { common, json } => {
            let status = Context::new(&prepare(&common)?).status()?;
            print(&if json { format!("{:#}", json!(status)) } else { state::status(&status) })
        }
        Command::Verify { common, json } => {
            let pipeline = prepare(&common)?;
            let result = verify(&pipeline.output(), pipeline.baseline_ends(), pipeline.model.from.as_deref())?;
            print(&if json { format!("{:#}", json!(result)) } else { state::verification(&result) })?;
            if result.ok { Ok(()) } else { Err(Error::Failed("the output is not whole".into())) }
        }
        Command::Eval { common, scoring, scorer, baselines, errors } => {
            let (pipeline, (gold, alt_ids)) = (prepare(&common)?, read_gold(&scoring)?);
            let baselines =
                baselines.map_or(Vec::new(), |named| if named.is_empty() { Baseline::ALL.into() } else { named });
            let request = EvalRequest { gold: &gold, alt_ids: &alt_ids, scorer, baselines: &baselines, errors };
            let results = Context::with_devices(&pipeline)?.evaluate(&request)?;
            print(&if scoring.json {
                format!("{:#}", json!({ "results": results }))
            } else {
                scores::evaluations(&results)
            })
        }
        Command::Tune { common, scoring, grid, retrain } => {
            let (pipeline, (gold, alt_ids)) = (prepare(&common)?, read_gold(&scoring)?);
            let request =
                TuneRequest { overrides: &common.overrides(), gold: &gold, alt_ids: &alt_ids, grid: &grid, retrain };
            let tuning = Context::with_devices(&pipeline)?.tune(&request)?;
            print(&if scoring.json { format!("{:#}", json!(tuning)) } else { scores::tuning(&tuning) })
        }
    }
}

fn review(pipeline: &Pipeline, request: &ReviewRequest) -> Result<()> {
    let [names, sample] = Context::new(pipeline).review(request)?;
    let paths = &request.files.paths;
    let listing = if paths.iter().all(|path| pipeline.is_corrected_by(path)) {
        ""
    } else {
        "list what you filled in under `corrections` in the pipeline file, and "
    };
    progress::note(format_args!(
        "Wrote {names} names and a sample of {sample} mentions to {}.\n\
         Under `verdict` put ok, no or a concept's id, and under `correct` yes or no. Then {listing}`run` again.",
        paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" and ")
    ));
    Ok(())
}

fn read_gold(scoring: &Scoring) -> Result<(Gold, AltIds)> {
    Ok((Gold::read(&scoring.gold)?, scoring.alt_ids.as_deref().map(AltIds::read).transpose()?.unwrap_or_default()))
}

fn check_prometheus(pipeline: &Pipeline, request: &RunRequest) -> Result<()> {
    request.prometheus.iter().try_for_each(|path| pipeline.check_destination("--prometheus", path, &[]))
}

fn prepare(common: &Common) -> Result<Pipeline> {
    prepare_with(common, Defaults::OfFolder)
}

/// Starts the threads, and loads the pipeline.
fn prepare_with(common: &Common, defaults: Defaults) -> Result<Pipeline> {
    parallel::start(common.threads.map(usize::from))?;
    Pipeline::load(&common.pipeline, &common.overrides(), defaults)
}

fn submit(
    pipeline: &Pipeline,
    request: &RunRequest,
    common: &Common,
    retrains: bool,
    launcher: &[OsString],
) -> Result<()> {
    let sets = common.overrides().into_iter().flat_map(|set| ["--set".into(), set.into()]);
    let arguments: Vec<_> = sets.chain([Path::new(".").join(&common.pipeline).into()]).collect();
    Context::new(pipeline).retraining(retrains)?.check_folder()?;
    let jobs = slurm::submit(pipeline, request, retrains, launcher, &arguments)?;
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
    report.check_files()
}

fn print(text: &str) -> Result<()> {
    destination::write(None, |out| Ok(writeln!(out, "{text}")))
}
