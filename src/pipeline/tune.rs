//! The runs that `tune` needs: one for each point of a grid, and a training only where a point changes the model.

use std::path::Path;
use std::str::FromStr;

use serde::Serialize;

use super::evaluate::trained_model;
use super::{Context, Stage};
use crate::annotate::{AnnotateSettings, Annotator, Lists, Method};
use crate::config::Pipeline;
use crate::error::{AtPath, Error, Result};
use crate::eval::{AltIds, Gold, Judge, Scorer};
use crate::progress;

const MAX_POINTS: usize = 10_000;

/// A setting, and the YAML values to try for it.
#[derive(Clone)]
pub(crate) struct Axis {
    key: String,
    values: Vec<String>,
}

pub(crate) struct TuneRequest<'a> {
    pub pipeline: &'a Path,
    pub overrides: &'a [String],
    pub gold: &'a Gold,
    pub alt_ids: &'a AltIds,
    /// Replaces the default grid.
    pub grid: &'a [Axis],
    /// Adds the settings of training to the grid.
    pub retrain: bool,
}

#[derive(Serialize)]
pub(crate) struct Trial {
    /// Each is `key=value`, as for `--set`.
    pub settings: Vec<String>,
    /// Means over the entity types.
    pub f1: f64,
    pub linking_f1: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct Tuning {
    /// The pipeline as it stands.
    pub current: Trial,
    /// Best first: by strict F1, then by linking F1.
    pub trials: Vec<Trial>,
}

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, values) = text.split_once('=').ok_or("expected KEY=VALUE,VALUE,...")?;
        let values = values.trim().trim_start_matches('[').trim_end_matches(']').split(',');
        Ok(Self { key: key.trim().to_owned(), values: values.map(|value| value.trim().to_owned()).collect() })
    }
}

impl Axis {
    fn retrains(&self) -> bool {
        !self.key.starts_with("annotate.")
    }
}

fn grid(pipeline: &Pipeline, method: Method, request: &TuneRequest) -> Result<Vec<Axis>> {
    let mut defaults = Vec::new();
    if request.retrain {
        let filter = match pipeline.train.negatives.filter.distance {
            Some(_) => "train.negatives.filter.distance=5,6,7",
            None => "train.negatives.filter.quantile=0.04,0.12",
        };
        defaults.extend([filter, "train.syngen.alpha=0.1,0.5", "train.syngen.beta=0.1,1.0"]);
    }
    if request.grid.is_empty() {
        if method != Method::Dictionary {
            defaults.push("annotate.threshold=0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95,0.98");
            defaults.push(match method {
                Method::Syngen => "annotate.extraction=score,length",
                _ => "annotate.name_threshold=0,0.05,0.1,0.2,0.3,0.4",
            });
        }
        defaults.push("annotate.link_threshold=0.5,0.6,0.7,0.8,0.9,1");
    }
    let defaults = defaults.into_iter().map(|axis| axis.parse::<Axis>().expect("the default axes are valid"));
    let mut axes: Vec<_> = defaults.filter(|axis| request.grid.iter().all(|given| given.key != axis.key)).collect();
    axes.extend_from_slice(request.grid);
    if axes.iter().any(|axis| axis.key.starts_with("train.")) && pipeline.model.from.is_some() {
        return Err(Error::Usage("training cannot be tuned with `model.from`, which never trains".into()));
    }
    if request.retrain && method == Method::Dictionary {
        return Err(Error::Usage("--retrain needs a method that trains".into()));
    }
    if axes.iter().fold(1, |points: usize, axis| points.saturating_mul(axis.values.len())) > MAX_POINTS {
        return Err(Error::Usage(format!("the grid has more than {MAX_POINTS} points")));
    }
    Ok(axes)
}

/// All combinations. The first axis changes least often.
fn points<'a>(axes: impl Iterator<Item = &'a Axis>) -> Vec<Vec<String>> {
    axes.fold(vec![Vec::new()], |points, Axis { key, values }| {
        let extend =
            |point: Vec<String>| values.iter().map(move |value| [&point[..], &[format!("{key}={value}")]].concat());
        points.into_iter().flat_map(extend).collect()
    })
}

pub(crate) fn tune(context: &Context, request: &TuneRequest) -> Result<Tuning> {
    if !request.gold.has_offsets() {
        return Err(Error::Usage("tuning needs a gold file with offsets".into()));
    }
    let axes = grid(context.pipeline, context.plan(Stage::Train)?.method, request)?;
    let trainings = points(axes.iter().filter(|axis| axis.retrains()));
    let decodings = points(axes.iter().filter(|axis| !axis.retrains()));
    for setting in axes.iter().flat_map(|axis| points([axis].into_iter())) {
        request.load(&setting)?;
    }
    let retrains = !trainings[0].is_empty();
    let own = if retrains { vec![Vec::new()] } else { [&[Vec::new()], &decodings[..]].concat() };
    let mut trials = request.trials(context, &[], &own)?;
    let current = trials.remove(0);
    if retrains {
        // Other models are trained beside the pipeline's own, which stays as it is.
        let work = context.output.work("");
        std::fs::create_dir_all(&work).at(&work)?;
        let scratch = tempfile::Builder::new().prefix("tune-").tempdir_in(&work).at(&work)?;
        for (number, training) in (1..).zip(&trainings) {
            progress::note(format_args!("tune: model {number} of {}: {}", trainings.len(), training.join(" ")));
            let mut pipeline = request.load(training)?;
            pipeline.output = scratch.path().to_owned();
            trials.extend(request.trials(
                &Context { devices: context.devices.clone(), ..Context::new(&pipeline) },
                training,
                &decodings,
            )?);
        }
    }
    trials.sort_by(|a, b| {
        b.f1.total_cmp(&a.f1).then(b.linking_f1.unwrap_or(0.0).total_cmp(&a.linking_f1.unwrap_or(0.0)))
    });
    Ok(Tuning { current, trials })
}

impl TuneRequest<'_> {
    fn load(&self, settings: &[String]) -> Result<Pipeline> {
        Pipeline::load(self.pipeline, &[self.overrides, settings].concat())
    }

    /// Scores one model with each way of decoding. The network sees each span once for all of them.
    fn trials(&self, context: &Context, training: &[String], decodings: &[Vec<String>]) -> Result<Vec<Trial>> {
        let (plan, model) = trained_model(context, self.gold)?;
        let types = self.gold.shared_types(model.lexicon.entity_types())?;
        let judges: Vec<_> =
            types.into_iter().map(|entity_type| Judge::new(self.gold, self.alt_ids, &model, entity_type)).collect();
        let mean = |values: Vec<f64>| (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
        let pipelines: Vec<_> =
            decodings.iter().map(|decoding| self.load(&[training, decoding].concat())).collect::<Result<_>>()?;
        let lowest = pipelines.iter().map(|pipeline| pipeline.annotate.threshold).fold(1.0, f32::min);
        let mut proposals: Vec<(AnnotateSettings, _)> = Vec::new();
        let trial = |(decoding, pipeline): (&Vec<String>, &Pipeline)| {
            let (settings, lists) = ([training, decoding].concat(), Lists::read(&pipeline.entities)?);
            let known = proposals.iter().position(|(other, _)| other.scores_like(&pipeline.annotate));
            let known = known.unwrap_or(proposals.len());
            if known == proposals.len() {
                let generous = AnnotateSettings { threshold: lowest, ..pipeline.annotate.clone() };
                let proposed =
                    Annotator::new(&model, plan.method, &generous, &lists)?.propose_all(&self.gold.documents, "score");
                proposals.push((generous, proposed));
            }
            let annotator = Annotator::new(&model, plan.method, &pipeline.annotate, &lists)?;
            let predicted = annotator.decide_all(&self.gold.documents, &proposals[known].1);
            let results: Vec<_> =
                judges.iter().map(|judge| judge.evaluate("", &predicted, Scorer::Strict, 0)).collect();
            let f1 = mean(results.iter().map(|result| result.ner.unrounded_f1).collect()).unwrap_or_default();
            Ok(Trial {
                settings,
                f1,
                linking_f1: mean(results.iter().filter_map(|r| Some(r.linking?.unrounded_f1)).collect()),
            })
        };
        decodings.iter().zip(&pipelines).map(trial).collect()
    }
}
