//! One HTML page about finished output. It has no script, and loads nothing.

pub(crate) mod prometheus;
mod roll_up;
mod samples;
pub(crate) mod synonyms;
mod unused;

use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

use self::roll_up::RollUp;
use crate::annotate::{Annotator, Lists};
use crate::dictionary::Relations;
use crate::error::{Error, Result};
use crate::eval::Evaluation;
use crate::model::{Method, ModelFolder};
use crate::output::CurrentRows;
use crate::review::{precision, questions, unmatched};
use crate::store::atomic;
use crate::tally::{Name, Row, SCORE_BINS, Tally, TypeTally};

const LISTED_CONCEPTS: usize = 15;
const LISTED_DROPPED: usize = 15;
const LISTED_QUESTIONS: usize = 25;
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

/// All that the page shows beside the shards.
pub(crate) struct Sources<'a> {
    pub model: &'a ModelFolder,
    pub method: Method,
    /// Only its names, trust and verdicts are used.
    pub annotator: &'a Annotator,
    pub lists: &'a Lists,
    /// A concept is shown for an unlinked name only from this similarity on.
    pub least_similarity: f32,
    pub accuracy: &'a [Evaluation],
    /// The concepts to roll counts up to. If there are none, the topmost are taken.
    pub roll_up: &'a [String],
}

pub(crate) fn page(current: &CurrentRows, sources: &Sources) -> Result<String> {
    let &Sources { model, method, annotator, lists, least_similarity, accuracy, roll_up } = sources;
    let hierarchies = Relations::hierarchies(&current.output.root)?;
    if let Some(id) = roll_up.iter().find(|id| hierarchies.values().all(|graph| graph.find(id).is_none())) {
        return Err(Error::Usage(format!("--roll-up {id}: this id is nowhere in hierarchy.parquet")));
    }
    let (mut tally, lexicon, shards) = (Tally::of(current)?, &*annotator.model.lexicon, current.output.manifests());
    // A type without any mention is a finding too.
    lexicon.entity_types().iter().for_each(|name| _ = tally.types.entry(name.clone()).or_default());
    let concept_name = |entity_type: &str, id: Option<&str>| {
        let concept = lexicon.dictionary.find(lexicon.dictionary.entity_type(entity_type)?, id?)?;
        Some(lexicon.dictionary.concept(concept).preferred_name())
    };
    let last_year = tally
        .documents_by_year
        .keys()
        .copied()
        .rfind(|&year| year <= i32::from(jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).year()) + 1);
    let last_year = last_year.unwrap_or(0);
    let first_year = tally.documents_by_year.range(last_year - CHARTED_YEARS..).next().map_or(1, |(year, _)| *year);
    let of_type = |(name, counts): (&String, &TypeTally)| {
        let by_year = (first_year..=last_year)
            .map(|year| (year.to_string(), counts.by_year.get(&year).map_or(0.0, |&n| n as f64)));
        let bin = |bin: usize| format!("{:.2}", bin as f64 / SCORE_BINS as f64);
        let by_score = counts.by_score.iter().enumerate().skip_while(|(_, count)| **count == 0);
        let concept = |row: &Row<Name>| json!([row.label.concept_id, row.label.text, row.count, row.weight]);
        let name_of = |id: &str| concept_name(name, Some(id));
        let dropped = counts.dropped.ranked().into_iter().take(LISTED_DROPPED).map(
            |Row { label: (one, doubt), count, .. }| {
                json!([
                    one.text,
                    concept_name(name, one.concept_id.as_deref()).unwrap_or_default(),
                    count,
                    doubt.text()
                ])
            },
        );
        json!({
            "name": name,
            "mentions": counts.mentions(),
            "evidence": (["dictionary", "abbreviation", "model"].map(|kind| counts.by_evidence.get(kind).copied().unwrap_or(0))),
            "linked": counts.concepts.rows().map(|row| row.count).sum::<u64>(),
            "negated": counts.negated,
            "uncertain": counts.uncertain,
            "tree": hierarchies.get(name).map(|graph| json!(RollUp::new(graph, counts, &name_of).tree(roll_up))),
            "concept_count": counts.concepts.rows().count(),
            "concepts": counts.concepts.ranked().iter().take(LISTED_CONCEPTS).map(concept).collect::<Vec<_>>(),
            "dropped_count": counts.dropped.rows().map(|row| row.count).sum::<u64>(),
            "dropped": dropped.collect::<Vec<_>>(),
            "unused": unused::of_type(counts, name, &lexicon.dictionary),
            "synonyms": synonyms::of_type(&tally, name, lexicon, least_similarity).take(LISTED_SYNONYMS).collect::<Vec<_>>(),
            "years": chart(by_year, grouped),
            "scores": chart(by_score.map(|(at, &count)| (format!("{}–{}", bin(at), bin(at + 1)), count as f64)), grouped),
        })
    };
    let training: Value = atomic::read_json(&model.training_summary()).unwrap_or_default();
    let points = training["curve"].as_array().into_iter().flatten().filter(|_| method != Method::Dictionary);
    let points = points.map(|point| (format!("step {}", point["step"]), point["loss"].as_f64().unwrap_or(0.0)));
    let questions = questions(&tally, annotator, LISTED_QUESTIONS).into_iter().map(|one| {
        let name = concept_name(one.entity_type, one.concept_id).unwrap_or_default();
        json!([one.entity_type, one.text(), name, one.concept_id.unwrap_or_default(), one.count(), one.status()])
    });
    let context = json!({
        "questions": questions.collect::<Vec<_>>(),
        "precision": precision::estimate(&lists.answers, &shards),
        "unmatched": unmatched(&lists.corrections, &shards).map(|row| [&row.mention, &row.place]).collect::<Vec<_>>(),
        "method": method,
        "has_flags": current.output.format > 1 && annotator.asserts(),
        "has_hierarchy": !hierarchies.is_empty(),
        "documents": tally.documents,
        "mentions": tally.types.values().map(TypeTally::mentions).sum::<u64>(),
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
