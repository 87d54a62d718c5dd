//! The defaults that decide a model or its mentions, as JSON. An output folder records them, and keeps to them.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::pipeline::ModelSettings;
use crate::annotate::AnnotateSettings;
use crate::train::TrainSettings;

/// This program's defaults, in the shape of a pipeline file.
pub(super) fn current() -> Json {
    let (model, train) = (ModelSettings::default(), TrainSettings::default());
    let mut syngen = plain(&train.syngen);
    // It follows from the method, and is no key of the file.
    syngen.as_object_mut().and_then(|syngen| syngen.remove("is_teacher"));
    json!({
        "model": { "method": model.method, "encoder": { "name": model.encoder.name() } },
        "train": {
            "documents": train.documents,
            "seed": train.seed,
            "dictionary_fraction": train.dictionary_fraction,
            "encoder_depth": plain(&train.encoder_depth),
            "negatives": plain(&train.negatives),
            "syngen": syngen,
            "joint": plain(&train.joint),
            "distilled": plain(&train.distilled),
        },
        "annotate": plain(&AnnotateSettings::default()),
    })
}

/// Going through text keeps 0.8 from becoming 0.800000011920929.
fn plain(settings: &impl Serialize) -> Json {
    serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text)).expect("settings are plain data")
}

/// Gives the settings each key of the defaults that they lack, at any depth.
pub(super) fn fill_in(settings: &mut Json, defaults: &Json) {
    if let (Json::Object(settings), Json::Object(defaults)) = (settings, defaults) {
        for (key, default) in defaults {
            fill_in(settings.entry(key).or_insert_with(|| default.clone()), default);
        }
    }
}
