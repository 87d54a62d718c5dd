//! The concepts and the names that one output has more or less often than another.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use super::counts::{Counts, key_of};
use super::examples::{self, Occurrence};
use super::totals::{Name, Tally, TypeTally};
use crate::error::Result;
use crate::output::{CurrentRows, ShardTable, keys};
use crate::stop;
use crate::store::table;
use crate::text::CharSpan;

/// So many of each kind of change are listed, and so many are in a run's summary.
const LISTED: usize = 20;
const SUMMARISED: usize = 4;
const EXAMPLES: usize = 2;

#[derive(Serialize)]
pub(crate) struct Difference {
    pub documents: Sides,
    pub mentions: Sides,
    pub concepts: Changes,
    pub names: Changes,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Sides {
    pub old: u64,
    pub new: u64,
}

/// The largest first.
#[derive(Default, Serialize)]
pub(crate) struct Changes {
    pub gained: Vec<Change>,
    pub lost: Vec<Change>,
}

#[derive(Serialize)]
pub(crate) struct Change {
    pub entity_type: String,
    /// A concept's preferred name, or a mention's text in lower case.
    pub name: String,
    pub concept_id: Option<String>,
    pub old: u64,
    pub new: u64,
    pub change: i64,
    /// Mentions that only the output with the higher count has.
    pub examples: Vec<Quotation>,
    #[serde(skip)]
    key: u64,
}

#[derive(Serialize)]
pub(crate) struct Quotation {
    pub doc_id: String,
    pub source: String,
    pub mention: String,
    pub sentence: String,
}

/// A type's mentions by their text in lower case and their concept.
fn names_of(tally: &TypeTally) -> Result<Counts<Name>> {
    let mut names = Counts::default();
    for row in tally.spellings.rows() {
        let (text, id) = (row.label.name.text.to_lowercase(), row.label.name.concept_id.as_deref());
        names.add(key_of((&text, id)), row.count, 0.0, || Name::new(&text, id))?;
    }
    names.sum().map(|()| names)
}

impl Changes {
    fn add(&mut self, entity_type: &str, old: &Counts<Name>, new: &Counts<Name>) -> Result<()> {
        for (key, name, [old, new]) in old.differences(new)? {
            if new > old { &mut self.gained } else { &mut self.lost }.push(Change {
                entity_type: entity_type.into(),
                name: name.text.to_string(),
                concept_id: name.concept_id.as_deref().map(Into::into),
                old,
                new,
                change: new as i64 - old as i64,
                examples: Vec::new(),
                key: key_of((entity_type, key)),
            });
        }
        for changes in [&mut self.gained, &mut self.lost] {
            changes.sort_by(|a, b| a.rank().cmp(&b.rank()));
            changes.truncate(LISTED);
        }
        Ok(())
    }
}

impl Change {
    fn rank(&self) -> impl Ord {
        (Reverse(self.change.abs()), &self.entity_type, &self.name, &self.concept_id)
    }
}

impl Difference {
    /// Compares two outputs, with examples.
    pub fn of_outputs(old: &CurrentRows, new: &CurrentRows) -> Result<Self> {
        let mut this = Self::between(&Tally::of_mentions(old)?, &Tally::of_mentions(new)?)?;
        add_examples([&mut this.concepts.gained, &mut this.names.gained], new, old)?;
        add_examples([&mut this.concepts.lost, &mut this.names.lost], old, new)?;
        Ok(this)
    }

    pub fn between(old: &Tally, new: &Tally) -> Result<Self> {
        let (mut concepts, mut names, none) = (Changes::default(), Changes::default(), TypeTally::default());
        for entity_type in old.types.keys().chain(new.types.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [old, new].map(|tally| tally.types.get(entity_type).unwrap_or(&none));
            concepts.add(entity_type, &old.concepts, &new.concepts)?;
            names.add(entity_type, &names_of(old)?, &names_of(new)?)?;
        }
        let mentions = |tally: &Tally| tally.types.values().map(TypeTally::mentions).sum();
        let mentions = Sides { old: mentions(old), new: mentions(new) };
        Ok(Self { documents: Sides { old: old.documents, new: new.documents }, mentions, concepts, names })
    }

    /// Each list of changes with its title.
    pub fn lists(&self) -> [(&'static str, &[Change]); 4] {
        [
            ("concepts gained", &self.concepts.gained),
            ("concepts lost", &self.concepts.lost),
            ("names gained", &self.names.gained),
            ("names lost", &self.names.lost),
        ]
    }

    /// Five lines.
    pub fn summary(&self) -> Vec<String> {
        let line = |(title, changes): (&str, &[Change])| {
            let largest: Vec<_> =
                changes.iter().take(SUMMARISED).map(|one| format!("{:?} {:+}", one.name, one.change)).collect();
            format!("{title}: {}", if largest.is_empty() { "none".into() } else { largest.join(", ") })
        };
        let Sides { old, new } = self.mentions;
        [format!("{new} mentions, where there were {old}")].into_iter().chain(self.lists().map(line)).collect()
    }
}

/// Gives the changes of concepts and of names mentions that `having` has and `lacking` has not.
fn add_examples([concepts, names]: [&mut Vec<Change>; 2], having: &CurrentRows, lacking: &CurrentRows) -> Result<()> {
    let changes: Vec<_> = concepts.iter_mut().chain(names).collect();
    if changes.is_empty() {
        return Ok(());
    }
    let positions: HashMap<_, _> = changes.iter().map(|change| change.key).zip(0..).collect();
    let changes_of = |one: &Occurrence| {
        let keys = [one.concept_id.map(key_of), Some(key_of((one.text.to_lowercase(), one.concept_id)))];
        keys.map(|key| positions.get(&key_of((one.entity_type, key?))).copied())
    };
    let place = |at: usize, one: &Occurrence| key_of((at, one.doc_id, one.span.start, one.span.end));
    let shared: HashSet<_> =
        scan(lacking, |one| changes_of(one).map(|at| Some(place(at?, one))))?.into_iter().flatten().collect();
    let unshared = |one: &Occurrence| changes_of(one).map(|at| at.filter(|&at| !shared.contains(&place(at, one))));
    // Texts are slow to read, so examples come from no more shards than it takes to have one for each change.
    let (mut covered, mut shards) = (HashSet::default(), Vec::new());
    for (shard, found) in having.shards.iter().zip(scan(having, unshared)?) {
        shards.extend((!found.is_subset(&covered)).then(|| shard.clone()));
        covered.extend(found);
    }
    let of_mentions = |one: &Occurrence| if one.evidence.is_some() { unshared(one) } else { [None; 2] };
    let drawn = examples::draw(
        &CurrentRows::open(having.output)?.only(&shards),
        &vec![EXAMPLES; changes.len()],
        0,
        of_mentions,
    )?;
    for (change, examples) in changes.into_iter().zip(drawn) {
        change.examples.extend(examples.into_iter().map(|example| Quotation {
            mention: example.sentence[example.within].into(),
            doc_id: example.doc_id,
            source: example.source,
            sentence: example.sentence,
        }));
    }
    Ok(())
}

/// For each shard, all that `values_of` gives for its current mentions. It reads only a few columns, and gives no `evidence`.
fn scan<T: Eq + Hash + Send>(
    current: &CurrentRows,
    values_of: impl Fn(&Occurrence) -> [Option<T>; 2] + Sync,
) -> Result<Vec<HashSet<T>>> {
    let of_shard = |shard: &String| {
        let (path, mut values) = (current.output.shard(ShardTable::Mentions, shard), HashSet::default());
        let columns = ["doc_id", "version", "source", "start_char", "end_char", "mention", "entity_type", "concept_id"];
        for batch in table::read_columns(&path, &columns)? {
            let batch = batch?;
            stop::check()?;
            let [starts, ends] = ["start_char", "end_char"].map(|title| batch[title].as_primitive::<Int32Type>());
            let [doc_ids, texts, types, ids] =
                ["doc_id", "mention", "entity_type", "concept_id"].map(|title| table::text(&batch, title));
            for row in 0..batch.num_rows() {
                let found = values_of(&Occurrence {
                    doc_id: doc_ids.value(row),
                    span: CharSpan { start: starts.value(row) as u32, end: ends.value(row) as u32 },
                    entity_type: types.value(row),
                    text: texts.value(row),
                    concept_id: ids.is_valid(row).then(|| ids.value(row)),
                    evidence: None,
                });
                values.extend(
                    found.into_iter().flatten().filter(|_| !current.superseded.contains(keys::at(&batch, row))),
                );
            }
        }
        Ok(values)
    };
    current.shards.par_iter().map(of_shard).collect()
}
