//! The `slurm` part of a pipeline file.

use schemars::JsonSchema;
use serde::Deserialize;

/// The jobs that `run --executor slurm` submits.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SlurmSettings {
    /// How many tasks share the annotation.
    #[schemars(range(min = 1, max = 100_000))]
    pub shards: u32,
    pub partition: Option<String>,
    pub account: Option<String>,
    pub train: Resources,
    pub annotate: Resources,
    pub compact: Resources,
}

/// What one job, or one task of the array, asks for.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Resources {
    #[schemars(range(min = 1, max = 1024))]
    pub cpus: u32,
    /// As for sbatch --mem, such as 4G.
    pub memory: Option<String>,
    /// As for sbatch --time, such as 08:00:00.
    pub time: Option<String>,
    #[schemars(range(max = 64))]
    pub gpus: u32,
    /// More arguments for sbatch, such as --qos=long.
    pub options: Vec<String>,
}

impl Default for SlurmSettings {
    fn default() -> Self {
        let [train, annotate, compact] = Default::default();
        Self { shards: 4, partition: None, account: None, train, annotate, compact }
    }
}

impl Default for Resources {
    fn default() -> Self {
        Self { cpus: 2, memory: None, time: None, gpus: 0, options: Vec::new() }
    }
}
