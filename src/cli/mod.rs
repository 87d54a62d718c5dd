//! Arguments, exit status, and what the terminal shows.

mod args;
mod preview;
mod table;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::config::Pipeline;
use crate::error::{Error, Result, catch_panic};
use crate::pipeline::{self, Context, Stage};
use crate::progress;
use args::{Arguments, Command, Common};

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    progress::set_quiet(arguments.quiet);
    // A panic reaches the user once, as an error, unless they ask for its backtrace.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = catch_panic(|| execute(arguments.command)) else { return ExitCode::SUCCESS };
    progress::error(&error);
    ExitCode::from(match error {
        Error::Usage(_) => 2,
        Error::Locked(_) => 75,
        Error::File { .. } | Error::Failed(_) => 1,
    })
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Run { common, until, dry_run: true } => {
            print(&Context::new(&prepare(&common)?).plan(until)?.lines().join("\n"))
        }
        Command::Run { common, until, dry_run: false } => run(&Context::new(&prepare(&common)?), until),
        Command::Eval { common, gold, json } => {
            let results = pipeline::evaluate(&Context::new(&prepare(&common)?), &gold)?;
            print(&if json {
                format!("{:#}", serde_json::json!({ "results": results }))
            } else {
                table::evaluations(&results)
            })
        }
    }
}

fn prepare(common: &Common) -> Result<Pipeline> {
    let threads =
        common.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))?;
    Pipeline::load(&common.pipeline, &common.set)
}

fn run(context: &Context, until: Stage) -> Result<()> {
    let report = context.run(until)?;
    if report.files.annotated > 0 && !progress::is_quiet() {
        let (counts, seconds) = (report.counts, report.stage_seconds[&Stage::Annotate]);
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
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}
