//! The networks that a model may have, and their files.

use std::path::Path;

use super::Method;
use crate::dictionary::Dictionary;
use crate::error::Error;
use crate::error::Result;
use crate::link::JointConcepts;
use crate::nn::{Arithmetic, Devices, Encoder, JointNetwork, SpanClassifier, Student};
use crate::store::atomic;
use crate::versions::Versions;

pub(super) const JOINT_CONCEPTS: &str = "joint.json";

pub(crate) struct JointModel {
    pub network: JointNetwork,
    pub concepts: JointConcepts,
}

impl JointModel {
    fn load(folder: &Path, dictionary: &Dictionary, devices: &Devices) -> Result<Self> {
        let path = folder.join(JOINT_CONCEPTS);
        let concepts: JointConcepts = atomic::read_json(&path)?;
        if concepts.rows.iter().flatten().any(|&concept| concept as usize >= dictionary.concepts().len()) {
            return Err(Error::file(&path, "it does not belong to this model's concepts"));
        }
        let network = JointNetwork::load(folder, dictionary.entity_types.len(), concepts.rows.len(), devices)?;
        Ok(Self { network, concepts })
    }

    fn save(&self, folder: &Path) -> Result<()> {
        self.network.encoder.save(folder)?;
        atomic::write_json(&folder.join(JOINT_CONCEPTS), &self.concepts)
    }
}

/// What a method has beside the dictionary.
pub(crate) enum Trained {
    Nothing,
    Syngen(SpanClassifier),
    Joint(JointModel),
    Distilled(Student),
}

impl Trained {
    pub(super) fn load(
        folder: &Path,
        method: Method,
        versions: Versions,
        dictionary: &Dictionary,
        devices: &Devices,
    ) -> Result<Self> {
        let arithmetic = if versions.distilled > 1 { Arithmetic::Bytes } else { Arithmetic::Floats };
        Ok(match method {
            Method::Dictionary => Self::Nothing,
            Method::Syngen => Self::Syngen(SpanClassifier::load(folder, dictionary.entity_types.len(), devices)?),
            Method::Joint => Self::Joint(JointModel::load(folder, dictionary, devices)?),
            Method::Distilled => Self::Distilled(Student::load(folder, dictionary.entity_types.len(), arithmetic)?),
        })
    }

    pub fn method(&self) -> Method {
        match self {
            Self::Nothing => Method::Dictionary,
            Self::Syngen(_) => Method::Syngen,
            Self::Joint(_) => Method::Joint,
            Self::Distilled(_) => Method::Distilled,
        }
    }

    pub fn encoder(&self) -> Option<&Encoder> {
        match self {
            Self::Nothing | Self::Distilled(_) => None,
            Self::Syngen(classifier) => Some(&classifier.encoder),
            Self::Joint(joint) => Some(&joint.network.encoder),
        }
    }

    pub fn devices(&self) -> Devices {
        self.encoder().map(Encoder::devices).cloned().unwrap_or_default()
    }

    /// See [`Encoder::allow_bfloat16`].
    pub fn allow_bfloat16(&mut self) {
        match self {
            Self::Nothing | Self::Distilled(_) => {}
            Self::Syngen(classifier) => classifier.encoder.allow_bfloat16(),
            Self::Joint(joint) => joint.network.encoder.allow_bfloat16(),
        }
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        match self {
            Self::Nothing => Ok(()),
            Self::Syngen(classifier) => classifier.encoder.save(folder),
            Self::Joint(joint) => joint.save(folder),
            Self::Distilled(student) => student.save(folder),
        }
    }
}
