//! The names that the network found and the dictionary lacks.

use std::io::{self, Write};

use serde::Serialize;

use super::Tally;
use super::tally::ranked;
use crate::export::cells;
use crate::lexicon::Lexicon;

#[derive(Serialize)]
pub(super) struct Synonym<'a> {
    name: &'a str,
    count: u64,
    /// The nearest concept, however far.
    concept_id: &'a str,
    concept_name: &'a str,
    similarity: f32,
}

/// Returns the names of one type that the network found and the dictionary lacks, commonest first.
pub(super) fn of_type<'a>(
    tally: &'a Tally,
    type_name: &str,
    lexicon: &'a Lexicon,
) -> impl Iterator<Item = Synonym<'a>> {
    let entity_type = lexicon.entity_types().iter().position(|known| known == type_name);
    let spellings = tally.types.get(type_name).map(|tally| ranked(&tally.spellings)).unwrap_or_default();
    spellings.into_iter().filter_map(move |(_, name, count)| {
        let entity_type = entity_type.filter(|&entity_type| lexicon.matcher.lookup(name, entity_type).is_none())?;
        let near = lexicon.trigrams[entity_type].best(name);
        let concept = near.map(|near| lexicon.dictionary.concept(near.concept));
        let (concept_id, concept_name) = concept.map_or(("", ""), |concept| (concept.id(), concept.preferred_name()));
        Some(Synonym { name, count, concept_id, concept_name, similarity: near.map_or(0.0, |near| near.similarity) })
    })
}

/// Writes the new names as a TSV that can be used as a dictionary. A name gets the id of its nearest concept if their
/// similarity reaches `link_threshold`, and otherwise a new id.
pub(crate) fn write(out: &mut dyn Write, tally: &Tally, lexicon: &Lexicon, link_threshold: f32) -> io::Result<()> {
    writeln!(out, "\u{feff}id\tname\tentity_type\tcount\tnearest_id\tnearest_name\tsimilarity")?;
    for type_name in tally.types.keys() {
        for Synonym { name, count, concept_id, concept_name, similarity } in of_type(tally, type_name, lexicon) {
            let is_near = similarity >= link_threshold && !concept_id.is_empty();
            let id = if is_near { concept_id.to_owned() } else { format!("NEW:{name}") };
            let (count, similarity) = (count.to_string(), format!("{similarity:.2}"));
            cells::write_row(out, &[&id, name, type_name, &count, concept_id, concept_name, &similarity], "\t")?;
        }
    }
    Ok(())
}
