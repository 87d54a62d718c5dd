//! Messages and progress on standard error: bars on a terminal, occasional plain lines elsewhere.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(20);

static QUIET: AtomicBool = AtomicBool::new(false);
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub(crate) fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
    if quiet {
        BARS.set_draw_target(ProgressDrawTarget::hidden());
    }
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub(crate) fn note(message: impl Display) {
    if !is_quiet() {
        print(message);
    }
}

pub(crate) fn warn(message: impl Display) {
    print(format_args!("warning: {message}"));
}

pub(crate) fn error(message: impl Display) {
    print(format_args!("error: {message}"));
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
        let bar = BARS.add(ProgressBar::new(total)).with_prefix(label.to_owned());
        Self { bar: bar.with_style(style.expect("the template is valid")), last_line: Mutex::new(Instant::now()) }
    }

    pub fn set_message(&self, message: String) {
        self.bar.set_message(message);
    }

    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        if std::io::stderr().is_terminal() {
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
