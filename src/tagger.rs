//! The library's way to annotate a text.

use std::path::Path;

use crate::annotate::{self, AnnotateSettings, Annotator, Card, Explanation, Lists, Method, Model};
use crate::corpus::Document;
use crate::error::Result;
use crate::model::Devices;
use crate::store::rows::Mention;
use crate::store::{Input, rows, schema};

/// Why a model cannot be opened, or a text cannot be annotated.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) crate::error::Error);

/// A trained model, ready to annotate. Threads may share one.
pub struct Tagger {
    model: Model,
    method: Method,
    settings: AnnotateSettings,
    lists: Lists,
}

impl Tagger {
    /// Opens the `model` folder of a pipeline's output, with the default `annotate` settings. It runs on the CPU.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let open = |folder| {
            Self::new(
                folder,
                Card::load(folder)?.method,
                AnnotateSettings::default(),
                Lists::default(),
                &Devices::default(),
            )
        };
        open(folder.as_ref()).map_err(Error)
    }

    pub(crate) fn new(
        folder: &Path,
        method: Method,
        settings: AnnotateSettings,
        lists: Lists,
        devices: &Devices,
    ) -> Result<Self> {
        Ok(Self { model: Model::load(folder, method, devices)?, method, settings, lists })
    }

    /// The text's mentions, in order of their starts. It fails for a text of more than 64 MiB.
    pub fn annotate(&self, text: &str) -> Result<Vec<Mention>, Error> {
        self.mentions(text).map_err(Error)
    }

    pub(crate) fn mentions(&self, text: &str) -> Result<Vec<Mention>> {
        let documents = [document(text)?];
        let mentions = Annotator::new(&self.model, self.method, &self.settings, &self.lists)?.annotate(&documents);
        let columns = annotate::rows::mentions(&documents, &mentions, &self.model.lexicon.dictionary, "");
        let batch = arrow_array::RecordBatch::try_new(schema::mentions(), columns).expect("the columns fit the schema");
        Ok(rows::mentions(&batch).collect())
    }

    pub(crate) fn explain(&self, text: &str) -> Result<Vec<Explanation>> {
        annotate::explain(&self.model, self.method, &self.settings, &self.lists, &document(text)?)
    }

    pub(crate) fn entity_types(&self) -> &[String] {
        self.model.lexicon.entity_types()
    }
}

fn document(text: &str) -> Result<Document> {
    if text.len() > Input::RECORD_LIMIT {
        return Err(crate::error::Error::Failed(Input::too_long()));
    }
    Ok(Document::new(String::new(), 1, text))
}
