//! One HTML page about finished output. It has no script, and loads nothing.

pub(crate) mod prometheus;
mod samples;
pub(crate) mod synonyms;
mod tally;

use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};
pub(crate) use tally::Tally;

use crate::error::{Error, Result};
use crate::eval::Evaluation;
use crate::lexicon::Lexicon;
use crate::model::{Method, ModelFolder};
use crate::output::CurrentRows;
use crate::store::atomic;

const LISTED_CONCEPTS: usize = 15;
const LISTED_SYNONYMS: usize = 25;
/// The chart goes back at most this many years from the latest one. Earlier years are typing errors.
const CHARTED_YEARS: i32 = 100;

/// A row of bars.
#[derive(Serialize)]
struct Chart {
    /// Each one's label, its value, and its height in percent.
    bars: Vec<(String, String, f64)>,
    highest: String,
}

fn chart(values: impl Iterator<Item = (String, f64)>, show: fn(f64) -> String) -> Option<Chart> {
    let values: Vec<_> = values.collect();
    let highest = values.iter().map(|&(_, value)| value).fold(0.0, f64::max);
    let bar = |(label, value): (String, f64)| (label, show(value), (1000.0 * value / highest).round() / 10.0);
    (highest > 0.0).then(|| Chart { bars: values.into_iter().map(bar).collect(), highest: show(highest) })
}

fn grouped(number: f64) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

pub(crate) fn page(
    current: &CurrentRows,
    model: &ModelFolder,
    method: Method,
    lexicon: &Lexicon,
    accuracy: &[Evaluation],
) -> Result<String> {
    let tally = Tally::of(current)?;
    let last_year = tally
        .documents_by_year
        .keys()
        .copied()
        .rfind(|&year| year <= i32::from(jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).year()) + 1);
    let last_year = last_year.unwrap_or(0);
    let first_year = tally.documents_by_year.range(last_year - CHARTED_YEARS..).next().map_or(1, |(year, _)| *year);
    let of_type = |(name, counts): (&String, &tally::TypeTally)| {
        let by_year = (first_year..=last_year)
            .map(|year| (year.to_string(), counts.by_year.get(&year).map_or(0.0, |&n| n as f64)));
        let bin = |bin: usize| format!("{:.2}", bin as f64 / tally::SCORE_BINS as f64);
        let by_score = counts.by_score.iter().enumerate().skip_while(|(_, count)| **count == 0);
        json!({
            "name": name,
            "mentions": counts.by_evidence.values().sum::<u64>(),
            "evidence": (["dictionary", "abbreviation", "model"].map(|kind| counts.by_evidence.get(kind).copied().unwrap_or(0))),
            "linked": counts.linked,
            "concept_count": counts.concepts.len(),
            "concepts": tally::ranked(&counts.concepts).into_iter().take(LISTED_CONCEPTS).collect::<Vec<_>>(),
            "synonyms": synonyms::of_type(&tally, name, lexicon).take(LISTED_SYNONYMS).collect::<Vec<_>>(),
            "years": chart(by_year, grouped),
            "scores": chart(by_score.map(|(at, &count)| (format!("{}–{}", bin(at), bin(at + 1)), count as f64)), grouped),
        })
    };
    let training: Value = atomic::read_json(&model.training_summary()).unwrap_or_default();
    let points = training["curve"].as_array().into_iter().flatten().filter(|_| method != Method::Dictionary);
    let points = points.map(|point| (format!("step {}", point["step"]), point["loss"].as_f64().unwrap_or(0.0)));
    let context = json!({
        "method": method,
        "documents": tally.documents,
        "names": lexicon.dictionary.name_count(),
        "types": tally.types.iter().map(of_type).collect::<Vec<_>>(),
        "colours": tally.types.keys().zip((0..6).cycle()).collect::<std::collections::BTreeMap<_, _>>(),
        "samples": samples::draw(current)?,
        "training": chart(points, |loss| format!("{loss:.3}")),
        "accuracy": accuracy,
    });
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("count", grouped);
    templates.add_filter("fixed", |value: f64, places: usize| format!("{value:.places$}"));
    templates
        .render_str(include_str!("page.html"), context)
        .map_err(|error| Error::Failed(format!("internal error in the report: {error}")))
}
