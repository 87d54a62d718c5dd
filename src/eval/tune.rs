//! The grid of settings that `tune` tries, and the scores of one model under many settings.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::Serialize;

use super::measures::Evaluator;
use super::{AltIds, Gold, Scorer};
use crate::annotate::{AnnotateSettings, Annotator, Lists};
use crate::error::{Error, Result};
use crate::model::{Method, Model};
use crate::train::TrainSettings;

const MAX_POINTS: usize = 10_000;

/// A setting, and the YAML values to try for it.
#[derive(Clone)]
pub(crate) struct Axis {
    key: String,
    values: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Trial {
    /// Each is `key=value`, as for `--set`.
    pub settings: Vec<String>,
    /// The strict F1. It and `linking_f1` are means over the entity types.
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

/// The combinations of settings to try. Each combination, or point, is a list of `key=value` as for `--set`.
pub(crate) struct Grid {
    /// The points that each need a model to be trained. If no training setting varies, there is one empty point.
    pub trainings: Vec<Vec<String>>,
    /// The points of `annotate`, which are tried with each model.
    pub decodings: Vec<Vec<String>>,
}

impl Grid {
    /// `given` replaces the default axes of `annotate`. With `retrain`, the default axes of `train` are added.
    pub fn new(method: Method, has_linker: bool, train: &TrainSettings, given: &[Axis], retrain: bool) -> Result<Self> {
        let axes = axes(method, has_linker, train, given, retrain)?;
        let (decoding, training): (Vec<_>, Vec<_>) = axes.iter().partition(|axis| axis.key.starts_with("annotate."));
        Ok(Self { trainings: points(training.into_iter()), decodings: points(decoding.into_iter()) })
    }

    /// Each distinct `key=value` of all points.
    pub fn settings(&self) -> BTreeSet<&String> {
        self.trainings.iter().chain(&self.decodings).flatten().collect()
    }
}

fn axes(method: Method, has_linker: bool, train: &TrainSettings, given: &[Axis], retrain: bool) -> Result<Vec<Axis>> {
    let mut defaults = Vec::new();
    if retrain {
        let filter = match train.negatives.filter.distance {
            Some(_) => "train.negatives.filter.distance=5,6,7",
            None => "train.negatives.filter.quantile=0.04,0.12",
        };
        defaults.extend([filter, "train.syngen.alpha=0.1,0.5", "train.syngen.beta=0.1,1.0"]);
    }
    if given.is_empty() {
        if method != Method::Dictionary {
            defaults.push("annotate.threshold=0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95,0.98");
            defaults.push(match method {
                Method::Syngen => "annotate.extraction=score,length",
                _ => "annotate.name_threshold=0,0.01,0.05,0.2,0.4,0.6",
            });
        }
        defaults.push(match has_linker {
            true => "annotate.link_confidence=0.3,0.4,0.5,0.6,0.7,0.8",
            false => "annotate.link_threshold=0.5,0.6,0.7,0.8,0.9,1",
        });
    }
    let defaults = defaults.into_iter().map(|axis| axis.parse::<Axis>().expect("the default axes are valid"));
    let mut axes: Vec<_> = defaults.filter(|axis| given.iter().all(|given| given.key != axis.key)).collect();
    axes.extend_from_slice(given);
    if retrain && method == Method::Dictionary {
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

impl Tuning {
    pub fn ranked(current: Trial, mut trials: Vec<Trial>) -> Self {
        let linking = |trial: &Trial| trial.linking_f1.unwrap_or(0.0);
        trials.sort_by(|a, b| b.f1.total_cmp(&a.f1).then(linking(b).total_cmp(&linking(a))));
        Self { current, trials }
    }
}

/// A point of the grid, with what it means for annotation.
pub(crate) struct GridPoint {
    pub assignments: Vec<String>,
    pub settings: AnnotateSettings,
    pub lists: Lists,
}

/// Scores one model at each point. Points that differ only in settings that do not affect the network share one pass of
/// it.
pub(crate) fn score_points(model: &Model, points: Vec<GridPoint>, gold: &Gold, alt_ids: &AltIds) -> Result<Vec<Trial>> {
    let types = gold.shared_types(model.lexicon.entity_types())?;
    let evaluators: Vec<_> =
        types.into_iter().map(|entity_type| Evaluator::new(gold, alt_ids, model, entity_type)).collect();
    let mean = |values: Vec<f64>| (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
    let lowest = points.iter().map(|point| point.settings.threshold).fold(1.0, f32::min);
    let mut proposals: Vec<(AnnotateSettings, _)> = Vec::new();
    let trial = |GridPoint { assignments, settings, lists }| {
        let known = proposals.iter().position(|(other, _)| other.scores_like(&settings)).unwrap_or(proposals.len());
        if known == proposals.len() {
            let generous = AnnotateSettings { threshold: lowest, ..settings.clone() };
            let proposed = Annotator::new(model, &generous, &lists)?.propose_all(&gold.documents, "score");
            proposals.push((generous, proposed));
        }
        let predicted = Annotator::new(model, &settings, &lists)?.decide_all(&gold.documents, &proposals[known].1);
        let results: Vec<_> =
            evaluators.iter().map(|evaluator| evaluator.evaluate("", &predicted, Scorer::Strict, 0)).collect();
        Ok(Trial {
            settings: assignments,
            f1: mean(results.iter().map(|result| result.ner.unrounded_f1).collect()).unwrap_or_default(),
            linking_f1: mean(results.iter().filter_map(|result| Some(result.linking?.unrounded_f1)).collect()),
        })
    };
    points.into_iter().map(trial).collect()
}
