//! What `tag`, `review`, `report`, `export` and the library need from a pipeline. None of them replaces a model or a shard.

use std::path::{Path, PathBuf};

use super::Context;
use crate::annotate::Lists;
use crate::error::Error;
use crate::error::Result;
use crate::eval::Evaluation;
use crate::export::{self, Format};
use crate::model::{Method, Model, ModelFolder};
use crate::nn::Devices;
use crate::output::{CurrentRows, Stage};
use crate::progress;
use crate::report::{self, Sources};
use crate::review::{self, ReviewRequest, precision};
use crate::store::arrays::Loading;
use crate::store::destination;
use crate::tally::Tally;

impl Context<'_> {
    /// The model that made the shards, whether or not it is stale.
    fn present_model(&self) -> Result<ModelFolder> {
        ModelFolder::open(self.pipeline.model.from.as_ref().unwrap_or(&self.output.model()))
    }

    /// A model for texts outside the corpus. A `dictionary` model takes a moment, and is built if need be.
    /// No network is ever trained: a stale one is used with a warning.
    pub fn standalone_model(&self) -> Result<(Model, ModelFolder)> {
        let Context { pipeline, .. } = self;
        self.warn_of_unused_dictionaries();
        let folder = match (self.plan(Stage::Train), self.present_model()) {
            (Ok(plan), _)
                if plan.model.is_some()
                    || pipeline.model.method == Method::Dictionary
                    || pipeline.model.networks_from.is_some() =>
            {
                self.wanted_model(plan)?
            }
            (Ok(plan), Ok(present)) => {
                progress::warn(format_args!(
                    "the model is stale ({}); `run` trains it again",
                    plan.stale[&Stage::Train]
                ));
                present
            }
            (Ok(_), Err(_)) => {
                let remedy = "train it with `run --until train`, or add `--set model.method=dictionary`";
                return Err(Error::Failed(format!("there is no model yet: {remedy}")));
            }
            (Err(error), Ok(present)) => {
                progress::warn(format_args!("the model may be stale: {error}"));
                present
            }
            (Err(error), Err(_)) => return Err(error),
        };
        let method = pipeline.method_for(&folder.card);
        // Starting a GPU takes longer than the CPU needs for a text.
        let uses_cpu = pipeline.device.is_auto() || method == Method::Dictionary;
        let devices = if uses_cpu { Devices::default() } else { self.devices()?.clone() };
        Ok((folder.load(method, &devices, Loading::MapIfLarge)?, folder))
    }

    pub fn report_page(&self, accuracy: &[Evaluation], roll_up: &[String]) -> Result<String> {
        let (current, model) = (CurrentRows::open(&self.output)?, self.present_model()?);
        let (lists, least_similarity) = (&self.pipeline.lists()?, self.pipeline.annotate.least_spelling_similarity());
        let (annotator, method) = (&self.annotator(&names_of(&model)?, lists)?, self.pipeline.method_for(&model.card));
        report::page(
            &current,
            &Sources { model: &model, method, annotator, lists, least_similarity, accuracy, roll_up },
        )
    }

    /// Writes the sheets, and returns the number of rows of each.
    pub fn review(&self, request: &ReviewRequest) -> Result<[usize; 2]> {
        let (current, folder, pipeline) = (CurrentRows::open(&self.output)?, self.present_model()?, self.pipeline);
        // The pipeline file may already list the sheet that is about to be written.
        let is_awaited = |path: &PathBuf| {
            !path.exists() && request.files.paths.iter().any(|new| new.file_name() == path.file_name())
        };
        let corrections: Vec<_> = pipeline.corrections.iter().filter(|path| !is_awaited(path)).cloned().collect();
        let lists = Lists::read(&pipeline.entities, &corrections)?;
        for estimate in precision::estimate(&lists.answers, &self.output.manifests()) {
            progress::note(format_args!("precision: {estimate}"));
        }
        let model = folder.load(pipeline.method_for(&folder.card), &Devices::default(), Loading::MapIfLarge)?;
        review::write(&current, &self.annotator(&model, &lists)?, request)
    }

    pub fn export(&self, format: Format, to: Option<&Path>) -> Result<()> {
        let current = CurrentRows::open(&self.output)?;
        if format != Format::Synonyms {
            return export::documents(&current, format, to);
        }
        let (tally, lexicon) = (Tally::of_mentions(&current)?, names_of(&self.present_model()?)?.lexicon);
        destination::write(to, |out| {
            Ok(report::synonyms::write(out, &tally, &lexicon, self.pipeline.annotate.least_spelling_similarity()))
        })
    }
}

fn names_of(model: &ModelFolder) -> Result<Model> {
    model.load(Method::Dictionary, &Devices::default(), Loading::MapIfLarge)
}
