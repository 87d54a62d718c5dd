//! The concepts and the names of a dictionary that never occur.

use foldhash::HashSet;
use serde::Serialize;

use crate::dictionary::{Concept, Dictionary};
use crate::lexicon::{NameKey, natural_form};
use crate::tally::TypeTally;

const LISTED: usize = 100;

#[derive(Default, Serialize)]
pub(super) struct Unused<'a> {
    all_concepts: usize,
    /// Those that no mention names.
    concepts: Listing<'a>,
    /// The names of the other concepts that are neither a mention nor dropped, in the singular or the plural.
    synonyms: Listing<'a>,
}

#[derive(Default, Serialize)]
struct Listing<'a> {
    count: usize,
    first: Vec<&'a str>,
}

impl<'a> Listing<'a> {
    fn of(names: impl Iterator<Item = &'a str>) -> Self {
        let mut listing = Self::default();
        for name in names {
            listing.first.extend((listing.count < LISTED).then_some(name));
            listing.count += 1;
        }
        listing
    }
}

fn key(text: &str) -> NameKey {
    NameKey::of(text.strip_suffix('s').unwrap_or(text)).in_any_case()
}

pub(super) fn of_type<'a>(tally: &TypeTally, type_name: &str, dictionary: &'a Dictionary) -> Unused<'a> {
    let Some(entity_type) = dictionary.entity_type(type_name) else { return Unused::default() };
    let linked = tally.concepts.rows().filter_map(|row| row.label.concept_id.as_deref());
    let found: HashSet<_> = linked.chain(tally.listed.iter().map(String::as_str)).collect();
    let names = tally.spellings.rows().map(|row| &row.label.name).chain(tally.dropped.rows().map(|row| &row.label.0));
    let written: HashSet<_> = names.map(|name| key(&name.text)).collect();
    let is_written = |name: &str| written.contains(&key(name)) || written.contains(&key(&natural_form(name)));
    let (concepts, is_found) = (dictionary.concepts_of(entity_type), |concept: &Concept| found.contains(concept.id()));
    Unused {
        all_concepts: concepts.len(),
        concepts: Listing::of(concepts.clone().filter(|concept| !is_found(concept)).map(Concept::preferred_name)),
        synonyms: Listing::of(concepts.filter(is_found).flat_map(Concept::names).filter(|name| !is_written(name))),
    }
}
