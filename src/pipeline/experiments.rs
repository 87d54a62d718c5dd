//! Gets `eval`, `tune` and `tag` the model that their settings ask for, without replacing the pipeline's own.
//!
//! If the output folder has a model already, another one is trained in `work/experiments/`. It reuses the training
//! text and the teachers, and a later `run` with the same settings takes it over.

use super::plan::Plan;
use super::{Context, RunRequest, build, download};
use crate::config::{Defaults, Pipeline};
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::eval::tune::{Axis, Grid, GridPoint, Tuning, score_points};
use crate::eval::{AltIds, EvalRequest, Evaluation, Gold, Scorer, compare_methods};
use crate::model::{Method, Model, ModelFolder};
use crate::nn::Encoder;
use crate::output::{Output, RunReport, Stage};
use crate::progress;

pub(crate) struct TuneRequest<'a> {
    /// The `--set` options that the pipeline was loaded with.
    pub overrides: &'a [String],
    pub gold: &'a Gold,
    pub alt_ids: &'a AltIds,
    /// Replaces the default grid.
    pub grid: &'a [Axis],
    /// Adds the settings of training to the grid.
    pub retrain: bool,
}

impl Context<'_> {
    /// The model that the pipeline asks for. It is trained if there is none.
    pub(super) fn wanted_model(&self, plan: Plan) -> Result<ModelFolder> {
        let (recipe, present) = match plan {
            Plan { model: Some(model), .. } => return Ok(model),
            Plan { recipe, .. } => (recipe.expect("a borrowed model exists"), self.output.find_model()?),
        };
        match present {
            Some(present) if recipe.card.method == Method::Dictionary && recipe.has_the_names_of(&present.card) => {
                Ok(present)
            }
            Some(_) => self.experiment(self.pipeline, self.output.for_experiments()).train_alone(),
            None => self.run(&RunRequest::until(Stage::Train)).and_then(|_| ModelFolder::open(&self.output.model())),
        }
    }

    /// Runs the stages up to `train` in an experiment's folder, which gets no shards and no reports.
    fn train_alone(&self) -> Result<ModelFolder> {
        let _lock = self.output.lock(None)?;
        download::dictionaries(self.pipeline, false)?;
        let plan = self.plan(Stage::Train)?;
        if let Some(model) = plan.model {
            return Ok(model);
        }
        progress::note(format_args!(
            "train: these settings get a model of their own, in {}",
            self.output.root.display()
        ));
        build::model(self, &plan, Stage::Train, &mut RunReport::start(self.output.format, None))?;
        self.hashes.save()?;
        ModelFolder::open(&self.output.model())
    }

    /// No training is spent on a gold file that could not score the result.
    fn check_types(&self, gold: &Gold) -> Result<()> {
        let types: Vec<_> = self.pipeline.entities.keys().cloned().collect();
        let model = &self.pipeline.model;
        if model.from.is_none() && model.networks_from.is_none() { gold.shared_types(&types).map(drop) } else { Ok(()) }
    }

    fn model_to_score(&self, gold: &Gold) -> Result<Model> {
        self.warn_of_unused_dictionaries();
        self.check_types(gold)?;
        self.load_model(&self.wanted_model(self.plan(Stage::Train)?)?)
    }

    pub fn evaluate(&self, request: &EvalRequest) -> Result<Vec<Evaluation>> {
        if request.scorer == Scorer::Strict && !request.gold.has_offsets() {
            return Err(Error::Usage("this gold file has no offsets, so it needs `eval --scorer syngen-paper`".into()));
        }
        let (pipeline, model) = (self.pipeline, self.model_to_score(request.gold)?);
        let encoder = || Encoder::pretrained(&pipeline.model.encoder, self.devices()?);
        compare_methods(&model, &pipeline.annotate, &pipeline.lists()?, request, &encoder)
    }

    pub fn tune(&self, request: &TuneRequest) -> Result<Tuning> {
        let TuneRequest { overrides, gold, alt_ids, .. } = *request;
        let Grid { trainings, decodings } = self.grid(request)?;
        let load =
            |more: &[String]| Pipeline::load(&self.pipeline.file, &[overrides, more].concat(), Defaults::OfFolder);
        let score = |model: &Model, training: &[String], decodings: &[Vec<String>]| {
            let point = |decoding: &Vec<String>| {
                let assignments = [training, decoding].concat();
                let pipeline = load(&assignments)?;
                Ok(GridPoint { assignments, lists: pipeline.lists()?, settings: pipeline.annotate })
            };
            score_points(model, decodings.iter().map(point).collect::<Result<_>>()?, gold, alt_ids)
        };
        // The first point is the pipeline as it stands.
        let retrains = !trainings[0].is_empty();
        let own = [&[Vec::new()][..], if retrains { &[] } else { &decodings }].concat();
        let mut trials = score(&self.model_to_score(gold)?, &[], &own)?;
        let current = trials.remove(0);
        if retrains {
            let work = self.output.work("");
            std::fs::create_dir_all(&work).at(&work)?;
            let scratch = tempfile::Builder::new().prefix("tune-").tempdir_in(&work).at(&work)?;
            for (number, training) in (1..).zip(&trainings) {
                progress::note(format_args!("tune: model {number} of {}: {}", trainings.len(), training.join(" ")));
                let pipeline = load(training)?;
                let context = self.experiment(&pipeline, Output { root: scratch.path().into(), ..self.output.clone() });
                context.check_types(gold)?;
                trials.extend(score(&context.load_model(&context.train_alone()?)?, training, &decodings)?);
            }
        }
        Ok(Tuning::ranked(current, trials))
    }

    /// Every value in it has been checked.
    fn grid(&self, request: &TuneRequest) -> Result<Grid> {
        if !request.gold.has_offsets() {
            return Err(Error::Usage("tuning needs a gold file with offsets".into()));
        }
        let pipeline = self.pipeline;
        let model = self.plan(Stage::Train)?.model;
        let method = model.as_ref().map_or(pipeline.model.method, |model| pipeline.method_for(&model.card));
        let has_linker = method != Method::Dictionary && model.is_none_or(|model| model.has_linker());
        let grid = Grid::new(method, has_linker, &pipeline.train, request.grid, request.retrain)?;
        for setting in grid.settings() {
            if setting.starts_with("train.")
                && (pipeline.model.from.is_some() || pipeline.model.networks_from.is_some())
            {
                return Err(Error::Usage("training cannot be tuned with `model.from`, which never trains".into()));
            }
            Pipeline::load(
                &pipeline.file,
                &[request.overrides, std::slice::from_ref(setting)].concat(),
                Defaults::OfFolder,
            )?;
        }
        Ok(grid)
    }
}
