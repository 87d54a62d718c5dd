//! Arguments, exit status, and what the terminal shows.

mod args;
mod commands;
mod diff;
mod link;
mod preview;
mod scores;
pub(crate) mod signals;
mod slurm;
mod state;
mod table;
mod tag;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;

use crate::error::{Error, catch_panic};
use crate::progress::{self, Verbosity};
use args::{Arguments, Command};

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    exit_status_of(std::env::args_os(), &[]).into()
}

/// Runs a command. `launcher` has the words that start this program again, if the process's executable does not.
pub(crate) fn exit_status_of(arguments: impl IntoIterator<Item = OsString>, launcher: &[OsString]) -> u8 {
    let arguments = Arguments::parse_from(arguments);
    let verbosity = match arguments {
        Arguments { quiet: true, .. } => Verbosity::Quiet,
        Arguments { verbose: true, .. } => Verbosity::Verbose,
        _ => Verbosity::Normal,
    };
    let is_long = matches!(
        arguments.command,
        Command::Run { .. } | Command::Compact { .. } | Command::Eval { .. } | Command::Tune { .. }
    );
    progress::configure(verbosity, arguments.verbose || is_long && !std::io::stderr().is_terminal());
    // These commands may be waiting on a terminal or a pipe, and have nothing to clear away. A signal ends them at once.
    if !matches!(arguments.command, Command::Tag { .. } | Command::Export { to: None, .. } | Command::Trial { .. }) {
        signals::listen();
    }
    // A panic reaches the user once, as an error, unless they ask for its backtrace.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = catch_panic(|| commands::execute(arguments.command, launcher)) else { return 0 };
    progress::error(&error);
    match error {
        Error::Usage(_) => 2,
        Error::Locked(_) => 75,
        Error::Stopped(signal) => 128 + signal as u8,
        Error::File { .. }
        | Error::DamagedTable { .. }
        | Error::Newer { .. }
        | Error::Unreachable { .. }
        | Error::Failed(_)
        | Error::Panic(_) => 1,
    }
}
