//! Random spans of the training text, and `negatives.parquet`.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, Float32Array, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use foldhash::HashSet;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::TrainSettings;
use super::filter::{self, Negative};
use super::names::Names;
use super::random::rng;
use crate::annotate::SpanLattice;
use crate::error::{Error, Result};
use crate::lexicon::{Lexicon, Match, Matcher};
use crate::nn::Encoder;
use crate::store::Fingerprint;
use crate::store::table::{self, TableWriter};
use crate::text::{TokenSpan, Tokens, is_function_word};

const MAX_WORDS: usize = 8;
/// The chance that a span of 1, 2, ... content words is drawn, relative to one of a single word.
/// Annotation scores every short span but few long ones, so short ones matter most.
const LENGTH_WEIGHTS: [f64; 5] = [1.0, 0.6, 0.3, 0.15, 0.05];
/// How many spans are collected for each one that is kept.
const POOL_FACTOR: usize = 8;

/// Draws distinct spans, and filters them if there is an encoder to do it.
pub(crate) fn draw(
    texts: &[String],
    lexicon: &Lexicon,
    filter: Option<&Encoder>,
    settings: &TrainSettings,
) -> Result<Vec<Negative>> {
    let mut rng = rng(settings.seed, "negatives", 0);
    let (names, settings) = (Names::new(&lexicon.dictionary)?, &settings.negatives);
    let count = settings.count.unwrap_or((8 * names.len()).clamp(2_000, 30_000));
    let mut pools = Pools::collect(texts, &lexicon.matcher, count * POOL_FACTOR, &mut rng);
    let mut seen = HashSet::default();
    let mut take = |pool: &mut Vec<(&str, bool)>, count: usize| -> Vec<Negative> {
        pool.shuffle(&mut rng);
        let distinct = pool.iter().filter(|(text, _)| seen.insert(text.to_lowercase())).take(count);
        let negative = |&(text, is_name): &(&str, bool)| {
            let is_dropped = is_name && filter.is_some();
            Negative { text: text.to_owned(), nearest: is_dropped.then(|| (text.to_owned(), 0.0)), kept: !is_dropped }
        };
        distinct.map(negative).collect()
    };
    let boundaries = take(&mut pools.boundaries, (count as f32 * settings.boundary_share) as usize);
    let mut negatives = take(&mut pools.random, count - boundaries.len());
    if let Some(encoder) = filter {
        let mut undecided: Vec<_> = negatives.iter_mut().filter(|negative| negative.kept).collect();
        filter::apply(&mut undecided, &names.spread(settings.filter.max_names, &mut rng), encoder, &settings.filter);
    }
    negatives.extend(boundaries);
    if !negatives.iter().any(|negative| negative.kept) {
        let remedy = "give more text in train.corpus, or lower train.negatives.filter.distance";
        return Err(Error::Failed(format!("no negatives are left of {} spans: {remedy}", negatives.len())));
    }
    Ok(negatives)
}

/// The spans that negatives are drawn from, each with whether it is a name. Those in `boundaries` hold a name and a
/// function word, like `patients with asthma`.
#[derive(Default)]
struct Pools<'a> {
    random: Vec<(&'a str, bool)>,
    boundaries: Vec<(&'a str, bool)>,
}

impl<'a> Pools<'a> {
    /// Collects about `size` random spans, evenly over the texts.
    fn collect(texts: &'a [String], matcher: &Matcher, size: usize, rng: &mut impl Rng) -> Self {
        // Counted with `LENGTH_WEIGHTS`, a text has about one span for every ten bytes.
        let rate = (size as f64 * 10.0 / texts.iter().map(String::len).sum::<usize>() as f64).min(20.0);
        let mut pools = Self::default();
        for text in texts {
            let tokens = Tokens::new(text);
            let (lattice, matches) = (SpanLattice::new(&tokens, MAX_WORDS), matcher.find(&tokens));
            for start in 0..lattice.len() {
                for (length, weight) in (1..).zip(LENGTH_WEIGHTS) {
                    let chance = rng.random::<f64>() / (rate * weight);
                    // Boundary spans are rare, so they are sampled at four times the rate.
                    let Some(span) = (chance < 4.0).then(|| lattice.span(&(start..start + length))).flatten() else {
                        continue;
                    };
                    let inside = within(&matches, span);
                    let entry = (tokens.bytes(span).of(text), inside.clone().any(|name| name == span));
                    if !entry.1 && inside.clone().any(|name| has_function_word_beside(&tokens, span, name)) {
                        pools.boundaries.push(entry);
                    }
                    if chance < 1.0 {
                        pools.random.push(entry);
                    }
                }
            }
        }
        pools
    }
}

fn within(matches: &[Match], span: TokenSpan) -> impl Iterator<Item = TokenSpan> + Clone {
    let from_start =
        matches[matches.partition_point(|name| name.span.start < span.start)..].iter().map(|name| name.span);
    from_start.take_while(move |name| name.start < span.end).filter(move |name| name.end <= span.end)
}

fn has_function_word_beside(tokens: &Tokens, span: TokenSpan, name: TokenSpan) -> bool {
    span.range().any(|token| !name.range().contains(&token) && is_function_word(tokens.get(token)))
}

/// The columns of `negatives.parquet`.
pub(crate) fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![
        Field::new("text", DataType::Utf8, false),
        Field::new("distance", DataType::Float32, true),
        Field::new("nearest_name", DataType::Utf8, true),
        Field::new("kept", DataType::Boolean, false),
    ]))
}

pub(crate) fn save(path: &Path, negatives: &[Negative], fingerprint: &Fingerprint) -> Result<()> {
    let nearest = || negatives.iter().map(|negative| negative.nearest.as_ref());
    let mut writer = TableWriter::create(path, schema(), &[("negatives", fingerprint)])?;
    writer.write(vec![
        Arc::new(StringArray::from_iter_values(negatives.iter().map(|negative| &negative.text))),
        Arc::new(nearest().map(|nearest| Some(nearest?.1)).collect::<Float32Array>()),
        Arc::new(nearest().map(|nearest| Some(&nearest?.0)).collect::<StringArray>()),
        Arc::new(negatives.iter().map(|negative| Some(negative.kept)).collect::<BooleanArray>()),
    ])?;
    writer.commit()
}

/// The texts of the negatives that were kept.
pub(crate) fn load(path: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for batch in table::read(path, &schema())? {
        let batch = batch?;
        let rows = batch.column(0).as_string::<i32>().iter().zip(batch.column(3).as_boolean());
        texts.extend(rows.filter(|(_, kept)| *kept == Some(true)).filter_map(|(text, _)| text.map(str::to_owned)));
    }
    Ok(texts)
}
