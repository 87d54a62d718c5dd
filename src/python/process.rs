//! What takes over a whole process: its signals, its threads and its standard error.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueEnum;
use pyo3::prelude::*;

use crate::config::{Defaults, Pipeline};
use crate::error::{Error, catch_panic};
use crate::output::Stage;
use crate::pipeline::{Context, RunRequest};
use crate::progress::Verbosity;
use crate::{cli, parallel, progress};

/// Runs the `syngen-pipeline` command, and returns its exit status.
#[pyfunction]
pub(super) fn command(py: Python, arguments: Vec<OsString>, launcher: Vec<OsString>) -> u8 {
    py.detach(|| cli::exit_status_of(arguments, &launcher))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(super) struct RunOptions {
    overrides: Vec<String>,
    until: String,
    threads: Option<usize>,
    upgrade: bool,
    retrain: bool,
    refresh: bool,
    prune: bool,
    progress: bool,
}

/// Returns the run's report as JSON, and what to raise if corpus files failed.
#[pyfunction]
pub(super) fn run(py: Python, file: PathBuf, options: RunOptions) -> PyResult<(String, Option<String>)> {
    progress::configure(if options.progress { Verbosity::Normal } else { Verbosity::Quiet }, false);
    cli::signals::listen();
    let run = || {
        let until = Stage::from_str(&options.until, false).map_err(|_| {
            let stages: Vec<_> = Stage::value_variants().iter().map(Stage::to_string).collect();
            Error::Usage(format!("`until` must be one of {}", stages.join(", ")))
        })?;
        parallel::start(options.threads)?;
        let defaults = if options.upgrade { Defaults::Current } else { Defaults::OfFolder };
        let pipeline = Pipeline::load(&file, &options.overrides, defaults)?;
        let request = RunRequest { prune: options.prune, refresh: options.refresh, ..RunRequest::until(until) };
        let report = Context::with_devices(&pipeline)?.retraining(options.retrain)?.run(&request)?;
        let failure =
            report.check_files().err().map(|error| format!("{error}. The first: {}", report.failures[0].error));
        Ok((serde_json::to_string(&report).expect("it is plain data"), failure))
    };
    Ok(py.detach(|| catch_panic(run))?)
}
