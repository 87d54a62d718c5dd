//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::eval::tune::Axis;
use crate::eval::{Baseline, Scorer};
use crate::export::Format;
use crate::nn::trial::Size;
use crate::nn::{Choice, Precision};
use crate::output::{Part, Stage};

const EXIT_STATUS: &str = "Exit status: 0 done, 1 an input or a stage failed, 2 wrong arguments or pipeline file, 75 another run holds the lock, 130 or 143 stopped by a signal.";

#[derive(Parser)]
#[command(version, about, after_help = EXIT_STATUS)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Show no progress, only warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Also show each file, each stage's time and the model in use
    #[arg(long, short, global = true, conflicts_with = "quiet")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write a commented pipeline.yaml for your files, or with an invented sample if you name none
    Init {
        /// Where to write it
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// A dictionary, any number of times. TYPE names what it lists [default: the file's name]
        #[arg(long, value_name = "[TYPE=]PATH", requires = "corpus", num_args = 1..)]
        dictionary: Vec<String>,
        /// Files, folders or globs to annotate
        #[arg(long, value_name = "PATH", requires = "dictionary", num_args = 1..)]
        corpus: Vec<PathBuf>,
    },
    /// Bring the pipeline's output up to date: read, train and annotate whatever is stale
    Run {
        #[command(flatten)]
        common: Common,
        /// Stop after this stage. `annotate` leaves superseded rows for a later `compact`
        #[arg(long, value_name = "STAGE", default_value = "compact")]
        until: Stage,
        /// Say what is stale and why, and write nothing
        #[arg(long)]
        dry_run: bool,
        /// Annotate only the Ith of N parts of the corpus. The parts may run at once
        #[arg(long, value_name = "I/N", conflicts_with_all = ["until", "dry_run", "prune", "refresh", "executor", "upgrade", "retrain"])]
        shard: Option<Part>,
        /// Fetch dictionaries again, and compare mirrored files with the server's checksums
        #[arg(long)]
        refresh: bool,
        /// Retrain and re-annotate an earlier release's folder, with today's format and defaults
        #[arg(long)]
        upgrade: bool,
        /// Train again, although the networks could be kept
        #[arg(long)]
        retrain: bool,
        /// Where the work is done
        #[arg(long, value_name = "NAME", default_value = "local")]
        executor: Executor,
        #[command(flatten)]
        upkeep: Upkeep,
    },
    /// Drop superseded documents from the shards, and log what has changed
    Compact {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        upkeep: Upkeep,
        /// For the last Slurm job: fail unless the jobs that were submitted at this time have done their work
        #[arg(long, hide = true, value_name = "TIME")]
        submitted: Option<jiff::Timestamp>,
    },
    /// Say which files are done, stale, pending or failed, and how much time is left
    Status {
        #[command(flatten)]
        common: Common,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Read all of the output, and check that it is whole
    Verify {
        #[command(flatten)]
        common: Common,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Annotate a text at once: in colour on a terminal, and as JSON Lines in a pipe
    Tag {
        #[command(flatten)]
        common: Common,
        /// Without it, each line of standard input is a text
        text: Option<String>,
        /// What each line of standard input is
        #[arg(long, value_name = "KIND", default_value = "text", conflicts_with = "text")]
        input: LineKind,
        /// Also show the scores and nearest concepts behind each decision
        #[arg(long)]
        explain: bool,
        /// Print JSON Lines on a terminal too
        #[arg(long)]
        json: bool,
    },
    /// Map your own terms to the dictionary's concepts, and print a table of the best for each
    Link {
        #[command(flatten)]
        common: Common,
        /// A file with one term on each line [default: standard input]
        file: Option<PathBuf>,
        /// The entity type to link to. It may be left out if there is only one
        #[arg(long = "type", value_name = "T")]
        entity_type: Option<String>,
        /// How many concepts to give for each term
        #[arg(long, value_name = "K", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=100))]
        top: u16,
        /// Print JSON Lines, and not tab-separated values
        #[arg(long)]
        json: bool,
    },
    /// Write a spreadsheet of the names most worth checking, and a random sample that gives the precision
    Review {
        #[command(flatten)]
        common: Common,
        /// The file to write: .xlsx, .csv or .tsv. With the last two, the sample goes to NAME.sample.csv or .tsv
        #[arg(long, visible_alias = "output", short = 'o', value_name = "FILE")]
        to: PathBuf,
        /// How many names to ask about
        #[arg(long, value_name = "N", default_value = "200", value_parser = clap::value_parser!(u32).range(..=100_000))]
        names: u32,
        /// How many mentions of each type to draw
        #[arg(long, value_name = "N", default_value = "100", value_parser = clap::value_parser!(u16).range(..=10_000))]
        sample: u16,
    },
    /// Compare two output folders: the concepts and names that gained and lost most
    Diff {
        /// The earlier output folder
        #[arg(value_name = "OLD_OUTPUT")]
        old: PathBuf,
        /// The later one
        #[arg(value_name = "NEW_OUTPUT")]
        new: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write one HTML page about the output: what was found and dropped, its precision, and what to check
    Report {
        #[command(flatten)]
        common: Common,
        /// The page to write [default: report.html in the output folder]
        #[arg(long, visible_alias = "output", short = 'o', value_name = "FILE")]
        to: Option<PathBuf>,
        /// A PubTator file with the right mentions, to show the accuracy on
        #[arg(long, value_name = "FILE")]
        gold: Option<PathBuf>,
        /// A TSV of id and alt_id. Both count as the same concept
        #[arg(long, value_name = "FILE", requires = "gold")]
        alt_ids: Option<PathBuf>,
        /// Sum the counts up to this concept, any number of times [default: the dictionaries' topmost concepts]
        #[arg(long, value_name = "ID")]
        roll_up: Vec<String>,
    },
    /// Write the current documents and their mentions in another format
    Export {
        #[command(flatten)]
        common: Common,
        /// What to write
        #[arg(long, value_name = "NAME")]
        format: Format,
        /// The file to write, or the folder for brat [default: standard output]
        #[arg(long, visible_alias = "output", short = 'o', value_name = "PATH")]
        to: Option<PathBuf>,
    },
    /// Score the model, and the dictionary method beside it, on labelled text
    Eval {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        scoring: Scoring,
        /// How mentions are compared
        #[arg(long, value_name = "NAME", default_value = "strict")]
        scorer: Scorer,
        /// Also score these: cased, uncased, tfidf, edit, embedding. NAME:0.8 sets a threshold [default: all five]
        #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 0..=1)]
        baselines: Option<Vec<Baseline>>,
        /// How many of the commonest misses and false hits to list
        #[arg(long, value_name = "N", default_value = "10")]
        errors: usize,
    },
    /// Search a grid of settings on labelled development text, and print the best
    Tune {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        scoring: Scoring,
        /// A setting and the values to try, such as annotate.threshold=0.5,0.7. It replaces the default thresholds
        #[arg(long, value_name = "KEY=VALUES")]
        grid: Vec<Axis>,
        /// Also search alpha, beta and the filter's threshold. That trains eight or more models
        #[arg(long)]
        retrain: bool,
    },
    /// Compare a device with the CPU on invented networks, and time it. This serves benches/gpu.py, and may change
    #[command(hide = true)]
    Trial {
        #[arg(long)]
        device: Choice,
        #[arg(long)]
        size: Size,
        #[arg(long)]
        precision: Precision,
        #[arg(long)]
        memory_gb: f64,
        /// How long each rate is measured for. 0 measures none
        #[arg(long)]
        seconds: u64,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man {
        /// Write a page for each command to this folder instead
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Executor {
    /// In this process
    Local,
    /// In Slurm jobs, with the resources under `slurm` in the pipeline file
    Slurm,
}

#[derive(Args)]
pub(super) struct Upkeep {
    /// Remove the shards whose input is no longer in the corpus
    #[arg(long)]
    pub prune: bool,
    /// Also write the run's report to this Prometheus textfile
    #[arg(long, value_name = "FILE")]
    pub prometheus: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Scoring {
    /// A PubTator file with the right mentions
    #[arg(long, value_name = "FILE")]
    pub gold: PathBuf,
    /// A TSV of id and alt_id. Both count as the same concept
    #[arg(long, value_name = "FILE")]
    pub alt_ids: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct Common {
    /// The pipeline file (YAML)
    pub pipeline: PathBuf,
    /// Override a setting with a dotted key and a YAML value, such as model.method=dictionary
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Where networks run: auto, cpu, cuda, vulkan, metal or tch. Several GPUs share the scoring, as in
    /// cuda:0,cuda:1 [default: `device` in the pipeline file, or else auto]
    #[arg(long, value_name = "D")]
    pub device: Option<Choice>,
}

impl Common {
    /// Each `--set`, and the one that `--device` stands for.
    pub fn overrides(&self) -> Vec<String> {
        self.set.iter().cloned().chain(self.device.iter().map(|device| format!("device.name={device}"))).collect()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum LineKind {
    /// A text
    Text,
    /// A JSON object with `text`, and an `id` that the answer repeats
    Jsonl,
}
