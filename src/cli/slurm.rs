//! Submits a run as three Slurm jobs: training, an array that annotates, and a compaction.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::config::{Pipeline, Resources};
use crate::error::{AtPath, Error, Result};
use crate::output::Stage;
use crate::pipeline::RunRequest;

/// `arguments` are the pipeline file and the options that every job gets. Returns each job's name and id.
pub(super) fn submit(
    pipeline: &Pipeline,
    request: &RunRequest,
    retrains: bool,
    launcher: &[OsString],
    arguments: &[OsString],
) -> Result<Vec<(&'static str, String)>> {
    let settings = &pipeline.slurm;
    let logs = std::path::absolute(pipeline.output().runs()).at(&pipeline.output)?;
    std::fs::create_dir_all(&logs).at(&logs)?;
    let words = |words: &[OsString]| words.iter().cloned().map(quote).collect::<Result<Vec<_>>>();
    let program = match launcher {
        [] => quote(std::env::current_exe().at(Path::new("syngen-pipeline"))?.into())?,
        _ => words(launcher)?.join(" "),
    };
    let common = words(arguments)?.join(" ");
    let flag = |is_set, flag| if is_set { flag } else { "" };
    let first = format!(
        "--until {}{}{}{}",
        request.until.min(Stage::Train),
        flag(request.refresh, " --refresh"),
        flag(pipeline.is_upgrading(), " --upgrade"),
        flag(retrains, " --retrain")
    );
    let part = format!("--shard \"$SLURM_ARRAY_TASK_ID/{}\"", settings.shards);
    // With everything annotated, a plain run only prunes, logs the changes, and retries the files that failed.
    let last = match request.until {
        Stage::Compact => (if request.prune { "run" } else { "compact" }, ""),
        _ => ("run", "--until annotate"),
    };
    // The last job's node needs no GPU.
    let mut ending =
        format!("{}{}", flag(request.prune, " --prune"), flag(!pipeline.device.is_auto(), " --device auto"));
    if last.0 == "compact" {
        ending += &format!(" --submitted {:.3}", jiff::Timestamp::now());
    }
    if let Some(path) = &request.prometheus {
        ending += &format!(" --prometheus {}", quote(path.into())?);
    }
    let jobs = [
        ("train", &settings.train, "", ("run", first.as_str()), ""),
        ("annotate", &settings.annotate, "afterok", ("run", &part), ""),
        // One file that fails must not keep the others from being compacted.
        ("compact", &settings.compact, "afterany", last, &ending),
    ];
    let mut submitted: Vec<(_, String)> = Vec::new();
    for (name, resources, after, (command, options), more) in jobs {
        if name != "train" && request.until < Stage::Annotate {
            break;
        }
        let log = logs.to_string_lossy().replace('%', "%%") + "/slurm-%x-%j.log";
        let mut flags = vec!["--parsable".to_owned(), format!("--job-name=syngen-{name}"), format!("--output={log}")];
        flags.extend((name == "annotate").then(|| format!("--array=1-{}", settings.shards)));
        if let Some((_, previous)) = submitted.last() {
            flags.extend([format!("--dependency={after}:{previous}"), "--kill-on-invalid-dep=yes".into()]);
        }
        flags.extend(settings.partition.iter().map(|partition| format!("--partition={partition}")));
        flags.extend(settings.account.iter().map(|account| format!("--account={account}")));
        flags.extend(resource_flags(resources));
        let script = format!(
            "#!/bin/sh\nexec {program} {command} {common} {options}{more} --threads \"${{SLURM_CPUS_PER_TASK:-1}}\"\n"
        );
        match sbatch(&flags, &script) {
            Ok(id) => submitted.push((name, id)),
            Err(cause) => {
                if !submitted.is_empty() {
                    Command::new("scancel").args(submitted.iter().map(|(_, id)| id)).output().ok();
                }
                return Err(Error::Failed(format!("cannot submit the {name} job: {cause}")));
            }
        }
    }
    Ok(submitted)
}

fn resource_flags(Resources { cpus, memory, time, gpus, options }: &Resources) -> Vec<String> {
    let mut flags = vec![format!("--cpus-per-task={cpus}")];
    flags.extend(memory.iter().map(|memory| format!("--mem={memory}")));
    flags.extend(time.iter().map(|time| format!("--time={time}")));
    flags.extend((*gpus > 0).then(|| format!("--gres=gpu:{gpus}")));
    flags.extend(options.iter().cloned());
    flags
}

/// One word for the shell, whatever it holds.
fn quote(word: OsString) -> Result<String> {
    let word = word.into_string().map_err(|word| Error::Usage(format!("{} is not valid UTF-8", word.display())))?;
    Ok(format!("'{}'", word.replace('\'', r"'\''")))
}

/// The job's id.
fn sbatch(flags: &[String], script: &str) -> Result<String, String> {
    let mut command = Command::new("sbatch");
    command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("sbatch cannot be run ({error}): is Slurm on PATH?"))?;
    // If sbatch refuses its flags it reads nothing, and its own message says more than the closed pipe.
    child.stdin.take().expect("it is piped").write_all(script.as_bytes()).ok();
    let output = child.wait_with_output().map_err(|error| error.to_string())?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let id = printed.lines().last().and_then(|line| line.trim().split(';').next());
    match id.filter(|id| output.status.success() && id.parse::<u64>().is_ok()) {
        Some(id) => Ok(id.to_owned()),
        None => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}
