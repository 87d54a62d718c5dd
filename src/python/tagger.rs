//! An annotator for Python, with what a copy in another process needs to be the same.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::arrow::ArrowTable;
use super::job::{Job, JobOptions};
use super::table::{self, TableColumns};
use crate::annotate::corrections::Correction;
use crate::annotate::{AnnotateSettings, Annotator, Lists, TermLink};
use crate::config::{Defaults, Pipeline};
use crate::corpus::Document;
use crate::error::{Error, Result, catch_panic};
use crate::formats::Input;
use crate::model::{Card, Method, Model, ModelFolder};
use crate::nn::Devices;
use crate::pipeline::Context;
use crate::store::Fingerprint;
use crate::store::arrays::Loading;

/// Without an encoder, a text of this length takes some hundredths of a second, so Ctrl-C can wait.
const SHORT_TEXT_BYTES: usize = 64 << 10;
const TERMS_PER_TASK: usize = 64;

#[pyclass(frozen, module = "syngen_pipeline._native")]
pub(super) struct Tagger {
    annotator: Arc<Annotator>,
    #[pyo3(get)]
    folder: PathBuf,
    /// The names of the model's files in that folder.
    #[pyo3(get)]
    files: Vec<String>,
    /// A [`Setup`] as JSON.
    #[pyo3(get)]
    setup: String,
}

/// All that decides the mentions, beside the model's files. Pickles hold it, so later releases must read it.
#[derive(Serialize, Deserialize)]
struct Setup {
    model: Fingerprint,
    method: Method,
    annotate: AnnotateSettings,
    lists: Lists,
    corrections: Vec<Correction>,
}

impl Setup {
    fn new(card: &Card, method: Method, annotate: AnnotateSettings, lists: Lists) -> Self {
        Self { model: card.identity(), method, annotate, corrections: lists.corrections.clone(), lists }
    }
}

impl Tagger {
    fn new(model: &Model, folder: ModelFolder, mut setup: Setup) -> Result<Self> {
        setup.lists.corrections.clone_from(&setup.corrections);
        Ok(Self {
            annotator: Arc::new(Annotator::new(model, &setup.annotate, &setup.lists)?),
            files: folder.own_files().map(str::to_owned).collect(),
            folder: folder.path,
            setup: serde_json::to_string(&setup).expect("it is plain data"),
        })
    }
}

#[pymethods]
impl Tagger {
    /// Without a `setup`, it has the model's own method and the default settings.
    #[staticmethod]
    fn open(py: Python, folder: PathBuf, setup: Option<String>) -> PyResult<Self> {
        Job::run(py, JobOptions::default(), move |_| {
            let folder = ModelFolder::open(&folder)?;
            let setup = match setup {
                Some(json) => serde_json::from_str(&json)
                    .map_err(|error| Error::Failed(format!("this tagger was pickled by a newer release: {error}")))?,
                None => Setup::new(&folder.card, folder.card.method, AnnotateSettings::default(), Lists::default()),
            };
            if setup.model != folder.card.identity() {
                return Err(Error::file(&folder.path, "the model was replaced while the tagger was being copied"));
            }
            Self::new(&folder.load(setup.method, &Devices::default(), Loading::MapIfLarge)?, folder, setup)
        })
    }

    #[staticmethod]
    fn from_pipeline(py: Python, file: PathBuf, overrides: Vec<String>) -> PyResult<Self> {
        Job::run(py, JobOptions::default(), move |_| {
            let pipeline = Pipeline::load(&file, &overrides, Defaults::OfFolder)?;
            let (model, folder) = Context::with_devices(&pipeline)?.standalone_model()?;
            let method = pipeline.method_for(&folder.card);
            let setup = Setup::new(&folder.card, method, pipeline.annotate.clone(), pipeline.lists()?);
            Self::new(&model, folder, setup)
        })
    }

    #[getter]
    fn entity_types(&self) -> Vec<String> {
        self.annotator.model.lexicon.entity_types().to_vec()
    }

    fn annotate(&self, py: Python, text: &str) -> PyResult<ArrowTable> {
        if text.len() > Input::RECORD_LIMIT {
            return Err(Error::Failed(Input::too_long()).into());
        }
        let (annotator, mut document) = (self.annotator.clone(), Document::new("1".into(), 1, ""));
        document.append(Document::TEXT, text);
        // An encoder has parallel loops, which need a job's threads.
        let is_quick = text.len() <= SHORT_TEXT_BYTES && annotator.model.trained.encoder().is_none();
        let annotate = move || Ok(table::table_of(vec![table::mentions(&annotator, &[document])]));
        if is_quick {
            Ok(py.detach(|| catch_panic(annotate))?)
        } else {
            Job::run(py, JobOptions::default(), |_| annotate())
        }
    }

    fn annotate_table(
        &self,
        table: &Bound<PyAny>,
        text: Vec<String>,
        id: Option<String>,
        options: JobOptions,
    ) -> PyResult<ArrowTable> {
        let (py, annotator, table) = (table.py(), self.annotator.clone(), ArrowTable::import(table)?);
        let titles = table.schema.fields().iter().map(|field| field.name().clone()).collect();
        let columns: TableColumns = table::columns_to_read(titles, text, id)?;
        Job::run(py, options, move |job| table::annotate(&annotator, &table, &columns, job))
    }

    /// The rows that the `link` command prints, as JSON arrays.
    fn link(
        &self,
        py: Python,
        terms: Vec<String>,
        entity_type: Option<&str>,
        top: usize,
        options: JobOptions,
    ) -> PyResult<Vec<String>> {
        let (annotator, entity_type) =
            (self.annotator.clone(), self.annotator.type_to_link(entity_type, "entity_type")?);
        for (number, term) in (1..).zip(&terms) {
            TermLink::check(term)
                .map_err(|cause| Error::Usage(format!("term {number}: {cause}. Use `annotate` for whole texts")))?;
        }
        Job::run(py, options, move |job| {
            job.map(rayon::current_num_threads(), &Vec::from_iter(terms.chunks(TERMS_PER_TASK)), |terms| {
                let rows: Vec<_> = terms.iter().flat_map(|term| annotator.link_term(term, entity_type, top)).collect();
                Ok(serde_json::to_string(&rows).expect("it is plain data"))
            })
        })
    }
}
