//! What `tag`, `report` and `export` need from a pipeline. None takes the lock, unless it has to build a model.

use std::path::Path;

use super::{Context, RunRequest, Stage};
use crate::annotate::{Card, Lists, Method};
use crate::error::{Error, Result};
use crate::eval::Evaluation;
use crate::export::{self, Format};
use crate::model::Devices;
use crate::progress;
use crate::report::{self, Tally};
use crate::tagger::Tagger;
use crate::updates::Current;

impl Context<'_> {
    /// The model that is there, and the method to use it with.
    fn present_method(&self) -> Result<Method> {
        let card = Card::load(&self.model_folder())?;
        Ok(if self.pipeline.model.method == Method::Dictionary { Method::Dictionary } else { card.method })
    }

    /// A `dictionary` model takes a moment, and is built if need be. No network is ever trained.
    pub fn tagger(&self) -> Result<Tagger> {
        let has_model = self.model_folder().exists();
        match self.plan(Stage::Train).map(|plan| plan.stale.get(&Stage::Train).cloned()) {
            Ok(None) => {}
            Ok(Some(_))
                if self.pipeline.model.method == Method::Dictionary
                    && (!has_model || Card::load(&self.model_folder())?.method == Method::Dictionary) =>
            {
                self.run(&RunRequest::until(Stage::Train))?;
            }
            Ok(Some(reason)) if has_model => {
                progress::warn(format_args!("the model is stale ({reason}); `run` trains it again"))
            }
            Ok(Some(_)) => {
                let remedy = "train it with `run --until train`, or add `--set model.method=dictionary`";
                return Err(Error::Failed(format!("there is no model yet: {remedy}")));
            }
            Err(error) if has_model => progress::warn(format_args!("the model may be stale: {error}")),
            Err(error) => return Err(error),
        }
        let (lists, method) = (Lists::read(&self.pipeline.entities)?, self.present_method()?);
        // Starting a GPU takes longer than the CPU needs for a text.
        let devices = if self.pipeline.device.is_auto() { Devices::default() } else { self.devices_for(method)? };
        Tagger::new(&self.model_folder(), method, self.pipeline.annotate.clone(), lists, &devices)
    }

    pub fn report_page(&self, accuracy: &[Evaluation]) -> Result<String> {
        let current = Current::open(&self.output)?;
        report::page(
            &current,
            &self.model_folder(),
            self.present_method()?,
            &self.load_model(Method::Dictionary)?.lexicon,
            accuracy,
        )
    }

    pub fn export(&self, format: Format, to: Option<&Path>) -> Result<()> {
        let current = Current::open(&self.output)?;
        if format != Format::Synonyms {
            return export::documents(&current, format, to);
        }
        let (tally, lexicon) = (Tally::of(&current)?, self.load_model(Method::Dictionary)?.lexicon);
        export::with_target(to, |out| {
            Ok(report::synonyms::write(out, &tally, &lexicon, self.pipeline.annotate.link_threshold))
        })
    }
}
