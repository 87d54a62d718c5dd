//! Messages and progress on standard error: bars on a terminal, occasional plain lines elsewhere.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(20);

/// How much is shown beside warnings and errors.
#[derive(Clone, Copy)]
pub(crate) enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

/// A program that uses the library never sets this, and so sees only warnings.
static VERBOSITY: AtomicU8 = AtomicU8::new(Verbosity::Quiet as u8);
static SHOWS_TIMES: AtomicBool = AtomicBool::new(false);
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
/// If it is set, warnings go to it and not to standard error.
pub(crate) static WARNING_HANDLER: OnceLock<fn(String)> = OnceLock::new();

pub(crate) fn configure(verbosity: Verbosity, shows_times: bool) {
    VERBOSITY.store(verbosity as u8, Ordering::Relaxed);
    SHOWS_TIMES.store(shows_times, Ordering::Relaxed);
}

fn shows(level: Verbosity) -> bool {
    VERBOSITY.load(Ordering::Relaxed) >= level as u8
}

pub(crate) fn is_quiet() -> bool {
    !shows(Verbosity::Normal)
}

pub(crate) fn note(message: impl Display) {
    match time() {
        _ if is_quiet() => {}
        Some(time) => print(format_args!("{time} {message}")),
        None => print(message),
    }
}

/// A note that only `--verbose` shows.
pub(crate) fn detail(message: impl Display) {
    if shows(Verbosity::Verbose) {
        note(message);
    }
}

pub(crate) fn warn(message: impl Display) {
    match WARNING_HANDLER.get() {
        Some(handle) => handle(message.to_string()),
        None => problem("warning", message),
    }
}

pub(crate) fn error(message: impl Display) {
    problem("error", message);
}

/// The time comes last, because scripts look for lines that start with `warning:` or `error:`.
fn problem(level: &str, message: impl Display) {
    let time = time().map(|time| format!(" [{time}]")).unwrap_or_default();
    print(format_args!("{level}: {message}{time}"));
}

fn time() -> Option<String> {
    SHOWS_TIMES.load(Ordering::Relaxed).then(|| format!("{:.0}", jiff::Timestamp::now()))
}

fn print(message: impl Display) {
    // A closed log must not stop the work.
    BARS.suspend(|| writeln!(std::io::stderr(), "{message}").ok());
}

/// Progress towards a known total. It disappears when dropped.
pub(crate) struct Bar {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Bar {
    pub fn new(label: &str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:24} {percent:>3}% {eta:>3} left  {wide_msg}");
        let bar = if is_quiet() { ProgressBar::hidden() } else { BARS.add(ProgressBar::new(total)) };
        let bar = bar.with_prefix(label.to_owned());
        Self { bar: bar.with_style(style.expect("the template is valid")), last_line: Mutex::new(Instant::now()) }
    }

    pub fn set_message(&self, message: String) {
        self.bar.set_message(message);
    }

    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        if is_quiet() || std::io::stderr().is_terminal() {
            return;
        }
        if let Ok(mut last) = self.last_line.try_lock()
            && last.elapsed() >= PLAIN_LINE_INTERVAL
        {
            *last = Instant::now();
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(1).max(1);
            let left = HumanDuration(self.bar.eta());
            let line = format!("{}: {percent}%, {left} left  {}", self.bar.prefix(), self.bar.message());
            note(line.trim_end());
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        BARS.remove(&self.bar);
    }
}
