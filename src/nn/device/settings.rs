//! The `device` part of a pipeline file.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;

/// Where the networks run. A change here does not make any finished work stale.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "name"))]
pub(crate) struct DeviceSettings {
    /// auto (the default), cpu, cuda, vulkan, metal, tch, tch:cuda or tch:cpu. A GPU may have a number, as in cuda:1.
    /// If several are listed, they share the work of scoring.
    #[schemars(with = "Vec<String>", length(min = 1), extend("items" = { "type": "string", "format": "device" }))]
    pub name: Vec<Choice>,
    /// The memory of each device to size batches for, in GiB. The CPU ignores it.
    #[schemars(range(min = 0, max = 1024))]
    pub memory_gb: f64,
    pub precision: Precision,
}

impl DeviceSettings {
    pub fn is_auto(&self) -> bool {
        self.name == [Choice::Auto]
    }
}

impl Default for DeviceSettings {
    fn default() -> Self {
        Self { name: vec![Choice::Auto], memory_gb: 4.0, precision: Precision::Auto }
    }
}

/// The precision of an encoder's matrix products when it scores on a device other than `cpu`. Training is always in
/// full precision.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Precision {
    /// Half on a GPU that has it.
    Auto,
    /// f16.
    Half,
    /// f32, whose products `cuda` may round to TF32.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Cuda,
    TchCuda,
    Metal,
    Vulkan,
    TchCpu,
}

impl Backend {
    /// In the order that `auto` tries them. libtorch is first because its kernels are ready, and the others have to
    /// compile theirs.
    pub(super) const ALL: [Self; 5] = [Self::TchCuda, Self::Cuda, Self::Metal, Self::Vulkan, Self::TchCpu];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::TchCuda => "tch:cuda",
            Self::Metal => "metal",
            Self::Vulkan => "vulkan",
            Self::TchCpu => "tch:cpu",
        }
    }
}

/// What the user asks for.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Choice {
    Auto,
    Cpu,
    /// libtorch's first GPU, or else its CPU.
    Tch,
    Numbered(Vec<(Backend, usize)>),
}

impl Choice {
    pub const EXPECTED: &str =
        "auto, cpu, cuda, vulkan, metal, tch, tch:cuda or tch:cpu, or GPUs by number, such as cuda:0,cuda:1";

    /// Merges a list of choices into one. Only numbered devices can be combined, and none may be named twice.
    pub(super) fn join(choices: &[Self]) -> Result<Self, String> {
        let mut all = Vec::new();
        for choice in choices {
            match choice {
                Self::Numbered(devices) => all.extend(devices),
                _ if choices.len() == 1 => return Ok(choice.clone()),
                _ => return Err(format!("{choice} cannot be one of several devices")),
            }
        }
        match (1..all.len()).find(|&at| all[..at].contains(&all[at])) {
            Some(at) => Err(format!("the device {} is named twice", Self::Numbered(vec![all[at]]))),
            None => Ok(Self::Numbered(all)),
        }
    }
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbered = |name: &str| {
            let number = name.rsplit_once(':').and_then(|(name, number)| Some((name, number.parse().ok()?)));
            let (name, number) = number.unwrap_or((name, 0));
            Some((Backend::ALL.into_iter().find(|backend| backend.name() == name)?, number))
        };
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "tch" => Ok(Self::Tch),
            names => {
                let devices = names.split(',').map(|name| numbered(name.trim())).collect::<Option<_>>();
                devices.map(Self::Numbered).ok_or_else(|| format!("expected {}", Self::EXPECTED))
            }
        }
    }
}

impl TryFrom<String> for Choice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |&(backend, number): &(Backend, usize)| match (backend, number) {
            (Backend::TchCpu, 0) => backend.name().to_owned(),
            _ => format!("{}:{number}", backend.name()),
        };
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Tch => f.write_str("tch"),
            Self::Numbered(devices) => f.write_str(&devices.iter().map(name).collect::<Vec<_>>().join(",")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn joined(names: &[&str]) -> Result<String, String> {
        let choices = names.iter().map(|name| name.parse()).collect::<Result<Vec<_>, _>>()?;
        Choice::join(&choices).map(|choice| choice.to_string())
    }

    #[test]
    fn lists_and_commas_name_each_device_once() {
        assert_eq!(joined(&["CUDA, cuda:1", "tch:cuda:2"]).unwrap(), "cuda:0,cuda:1,tch:cuda:2");
        assert_eq!(joined(&["cuda", "cuda:0"]).unwrap_err(), "the device cuda:0 is named twice");
        assert_eq!(joined(&["cuda", "auto"]).unwrap_err(), "auto cannot be one of several devices");
        assert!(["gpu", "cuda:", "cuda:-1", "cuda,", ""].iter().all(|name| joined(&[name]).is_err()));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_choice_reads_back_as_it_is_shown(text in "((cuda|tch|cpu|vulkan|tch:cpu)(:[0-9]{1,22})?,?){1,2}") {
            if let Ok(choice) = text.parse::<Choice>() {
                prop_assert_eq!(choice.to_string().parse(), Ok(choice));
            }
        }
    }
}
