//! A pipeline with its output folder, and what its stages share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::annotate::{Annotator, Lists};
use crate::config::Pipeline;
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::lexicon::Lexicon;
use crate::model::{Card, Method, Model, ModelFolder};
use crate::nn::Devices;
use crate::output::{Inventory, Output, Part};
use crate::progress;
use crate::store::FileHashes;
use crate::store::arrays::Loading;
use crate::train::few_shot;
use crate::train::sample::{self, BadFiles};

pub(crate) struct Context<'a> {
    pub(super) pipeline: &'a Pipeline,
    pub output: Output,
    /// A folder whose training text, teachers and models may be reused, and which is never written to. For the
    /// pipeline's output that is its folder for experiments, and for an experiment it is the pipeline's output.
    pub(super) sibling: Output,
    pub(super) is_experiment: bool,
    pub(super) hashes: FileHashes,
    lexicon: OnceLock<Arc<Lexicon>>,
    devices: OnceLock<Devices>,
    /// From `--retrain`, until the new model is there.
    must_train: AtomicBool,
}

impl<'a> Context<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let output = pipeline.output();
        Self {
            pipeline,
            sibling: output.for_experiments(),
            is_experiment: false,
            hashes: FileHashes::load(output.work("file-hashes.json")),
            output,
            lexicon: OnceLock::new(),
            devices: OnceLock::new(),
            must_train: AtomicBool::new(false),
        }
    }

    /// A context for work that may need a network. A device that is named must be there before any work starts,
    /// while `auto` looks for one only when it is needed.
    pub fn with_devices(pipeline: &'a Pipeline) -> Result<Self> {
        let context = Self::new(pipeline);
        if !pipeline.device.is_auto() {
            context.devices()?;
        }
        Ok(context)
    }

    /// A context that trains `pipeline`'s model in `output`, and leaves this one's folder as it is.
    pub(super) fn experiment<'b>(&self, pipeline: &'b Pipeline, output: Output) -> Context<'b> {
        Context {
            pipeline,
            sibling: self.output.clone(),
            is_experiment: true,
            hashes: FileHashes::load(output.work("file-hashes.json")),
            output,
            lexicon: OnceLock::new(),
            devices: self.devices.clone(),
            must_train: AtomicBool::new(false),
        }
    }

    /// With `is_asked`, the next run trains whether or not a finished model would do.
    pub fn retraining(self, is_asked: bool) -> Result<Self> {
        let model = &self.pipeline.model;
        if is_asked && (model.from.is_some() || model.networks_from.is_some()) {
            return Err(Error::Usage("--retrain cannot be used with `model.from`, which never trains".into()));
        }
        Ok(Self { must_train: is_asked.into(), ..self })
    }

    pub(super) fn must_train(&self) -> bool {
        self.must_train.load(Ordering::Relaxed)
    }

    pub(super) fn has_trained(&self) {
        self.must_train.store(false, Ordering::Relaxed);
    }

    /// The model whose networks get this pipeline's names.
    pub(super) fn borrowed_networks(&self) -> Result<Option<ModelFolder>> {
        self.pipeline.model.networks_from.as_deref().map(ModelFolder::open).transpose()
    }

    /// Text to learn trust from, where no training text is stored. There may be none.
    pub(super) fn draw_unstored_text(&self) -> Result<Vec<String>> {
        let (corpus, train) = (self.pipeline.training_corpus(), &self.pipeline.train);
        // A fault of the corpus itself is reported when it is annotated.
        let bad_files = if train.corpus.is_some() { BadFiles::Warn } else { BadFiles::Ignore };
        let files = corpus.files().unwrap_or_else(|error| {
            if bad_files == BadFiles::Warn {
                progress::warn(format_args!("there is no text to learn trust from: {error}"));
            }
            Vec::new()
        });
        sample::draw_any(&files, &corpus.columns, train.documents, train.seed, bad_files)
    }

    pub(super) fn devices(&self) -> Result<&Devices> {
        if let Some(devices) = self.devices.get() {
            return Ok(devices);
        }
        let (devices, line) = Devices::open(&self.pipeline.device)?;
        progress::note(format_args!("device: {line}"));
        Ok(self.devices.get_or_init(|| devices))
    }

    /// Empty if none has been needed.
    pub(super) fn device_names(&self) -> Vec<String> {
        self.devices.get().map(Devices::names).unwrap_or_default()
    }

    /// Loads a model for the pipeline's method, into memory of its own and onto the pipeline's devices.
    pub(super) fn load_model(&self, model: &ModelFolder) -> Result<Model> {
        let method = self.pipeline.method_for(&model.card);
        let devices = if method == Method::Dictionary { Devices::default() } else { self.devices()?.clone() };
        progress::detail(format_args!(
            "model: {}, {:.8}, in {}",
            method.name(),
            model.card.identity().0,
            model.path.display()
        ));
        model.load(method, &devices, Loading::Copy)
    }

    /// The model with the pipeline's thresholds and lists. `run`, `tag` and the library all annotate with this.
    pub(super) fn annotator(&self, model: &Model, lists: &Lists) -> Result<Annotator> {
        Annotator::new(model, &self.pipeline.annotate, lists)
    }

    /// The names that a new model gets.
    pub(super) fn model_dictionary(&self) -> Result<Dictionary> {
        Ok(few_shot(Dictionary::load(&self.output.concepts())?, &self.pipeline.train))
    }

    /// The same with their indexes, which are built once for all stages.
    pub(super) fn lexicon(&self) -> Result<&Arc<Lexicon>> {
        match self.lexicon.get() {
            Some(lexicon) => Ok(lexicon),
            None => self.model_dictionary().map(|names| self.lexicon.get_or_init(|| Arc::new(Lexicon::new(names)))),
        }
    }

    /// The finished models that could be reused: the present one first, and then the kept ones.
    pub(super) fn known_models(&self) -> impl Iterator<Item = ModelFolder> {
        let models_of = |output: &Output| ModelFolder::open(&output.model()).into_iter().chain(output.kept_models());
        [&self.output, &self.sibling].into_iter().flat_map(models_of)
    }

    /// Whether a finished model is the one that `wanted` describes.
    pub(super) fn fulfils(&self, finished: &Card, wanted: &Card) -> bool {
        // No upgrade makes borrowed networks newer.
        let is_borrowed = self.pipeline.model.networks_from.is_some();
        finished.recipe() == wanted.recipe() && (is_borrowed || !self.pipeline.record.outdates(finished))
    }

    pub(super) fn inventory(&self, part: Option<Part>) -> Inventory {
        Inventory::read(&self.output, &self.hashes, self.pipeline.baseline_ends(), part)
    }

    /// A borrowed model has names of its own, which a user who lists dictionaries may not expect.
    pub(super) fn warn_of_unused_dictionaries(&self) {
        let mut entities = self.pipeline.entities.iter().filter(|_| self.pipeline.model.from.is_some());
        if let Some((name, _)) = entities.find(|(_, entity)| !entity.dictionary.is_empty()) {
            progress::warn(format_args!(
                "`entities.{name}.dictionary` is ignored, because the model in `model.from` brings its own names. \
                 Set `model.names: own` to use yours, or remove `model.from` to train on them"
            ));
        }
    }
}
