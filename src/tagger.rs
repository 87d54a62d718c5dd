//! The library's way to annotate texts.

use std::path::Path;
use std::slice;

use crate::annotate::{AnnotateSettings, Annotator, Explanation, Lists};
use crate::config::{Defaults, Pipeline};
use crate::corpus::Document;
use crate::dictionary::Dictionary;
use crate::error::{Result, catch_panic};
use crate::formats::Input;
use crate::model::ModelFolder;
use crate::nn::Devices;
use crate::output::{Mention, rows};
use crate::pipeline::Context;
use crate::store::arrays::Loading;

/// Why a model cannot be opened, or a text cannot be annotated.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) crate::error::Error);

/// A trained model, ready to annotate. Threads may share one.
///
/// An index of 64 MiB or more is memory-mapped. A `run` may replace the model while a tagger has it open, but nothing
/// may copy over its files.
pub struct Tagger {
    annotator: Annotator,
}

impl Tagger {
    /// Opens the `model` folder of a pipeline's output, with the default `annotate` settings. It runs on the CPU.
    ///
    /// It fails if the model's weights or names are damaged, or if a newer release wrote them.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let open = || {
            let folder = ModelFolder::open(folder.as_ref())?;
            let model = folder.load(folder.card.method, &Devices::default(), Loading::MapIfLarge)?;
            Ok(Self { annotator: Annotator::new(&model, &AnnotateSettings::default(), &Lists::default())? })
        };
        catch_panic(open).map_err(Error)
    }

    /// Opens a pipeline file's model with its thresholds and lists, so that it finds what a run of that pipeline finds.
    ///
    /// Like the `tag` command, it builds a `dictionary` model if need be, but never trains a network.
    pub fn from_pipeline(file: impl AsRef<Path>) -> Result<Self, Error> {
        catch_panic(|| Self::of(&Pipeline::load(file.as_ref(), &[], Defaults::OfFolder)?)).map_err(Error)
    }

    pub(crate) fn of(pipeline: &Pipeline) -> Result<Self> {
        let (model, _) = Context::with_devices(pipeline)?.standalone_model()?;
        Ok(Self { annotator: Annotator::new(&model, &pipeline.annotate, &pipeline.lists()?)? })
    }

    /// The text's mentions, in order of their starts. It fails for a text of more than 64 MiB.
    pub fn annotate(&self, text: &str) -> Result<Vec<Mention>, Error> {
        let annotate = || {
            let document = document(text)?;
            let documents = slice::from_ref(&document);
            Ok(rows::of_documents(documents, &self.annotator.annotate(documents), self.dictionary()).swap_remove(0))
        };
        catch_panic(annotate).map_err(Error)
    }

    /// The mentions of each text, as [`Self::annotate`] gives them. It uses all cores.
    pub fn annotate_batch(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<Mention>>, Error> {
        let annotate = || {
            let documents = texts.iter().map(|text| document(text.as_ref())).collect::<Result<Vec<_>>>()?;
            let annotate =
                |batch: &[Document]| rows::of_documents(batch, &self.annotator.annotate(batch), self.dictionary());
            Ok(self.annotator.in_batches(&documents, "annotate", annotate))
        };
        catch_panic(annotate).map_err(Error)
    }

    pub(crate) fn annotator(&self) -> &Annotator {
        &self.annotator
    }

    pub(crate) fn explain(&self, text: &str) -> Result<Vec<Explanation>> {
        Ok(self.annotator.explain(&document(text)?))
    }

    pub(crate) fn dictionary(&self) -> &Dictionary {
        &self.annotator.model.lexicon.dictionary
    }
}

fn document(text: &str) -> Result<Document> {
    if text.len() > Input::RECORD_LIMIT {
        return Err(crate::error::Error::Failed(Input::too_long()));
    }
    Ok(Document::new(String::new(), 1, text))
}
