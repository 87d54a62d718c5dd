//! The names that the network found and the dictionary lacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::formats::cells;
use crate::lexicon::Lexicon;
use crate::tally::Tally;

#[derive(Serialize)]
pub(super) struct Synonym<'a> {
    name: String,
    count: u64,
    /// The id and the name of the concept that most of its mentions are linked to as `similar`, or else of the one with the
    /// nearest spelling, if that is near.
    concept: Option<[&'a str; 2]>,
    /// The concept with the nearest spelling, however far.
    nearest: [&'a str; 2],
    similarity: f32,
}

/// All that is known of one text, in any case.
#[derive(Default)]
struct Found<'a> {
    /// Lower case sorts after capitals, so `Gout` gives way to `gout`.
    last_spelling: String,
    count: u64,
    similar_to: BTreeMap<&'a str, u64>,
}

/// Returns the names of one type that the network found and the dictionary lacks, commonest first.
pub(super) fn of_type<'a>(
    tally: &'a Tally,
    type_name: &str,
    lexicon: &'a Lexicon,
    least_similarity: f32,
) -> impl Iterator<Item = Synonym<'a>> {
    let (dictionary, mut all) = (&lexicon.dictionary, BTreeMap::<_, Found>::new());
    let spellings = tally.types.get(type_name).into_iter().flat_map(|tally| tally.spellings.rows());
    for row in spellings.filter(|row| &*row.label.evidence == "model") {
        let spelling = row.label.name.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let found = all.entry(spelling.to_lowercase()).or_default();
        found.last_spelling = spelling.max(std::mem::take(&mut found.last_spelling));
        found.count += row.count;
        if let (Some(id), Some("similar")) = (row.label.name.concept_id.as_deref(), row.label.link_kind.as_deref()) {
            *found.similar_to.entry(id).or_default() += row.count;
        }
    }
    let (mut all, entity_type) = (Vec::from_iter(all.into_values()), dictionary.entity_type(type_name));
    all.sort_by_key(|found| Reverse(found.count));
    all.into_iter().filter_map(move |Found { last_spelling: name, count, similar_to }| {
        let entity_type = entity_type.filter(|&entity_type| lexicon.matcher.lookup(&name, entity_type).is_none())?;
        let near = lexicon.trigrams[entity_type].best(&name);
        let linked = similar_to
            .into_iter()
            .find(|&(_, links)| 2 * links > count)
            .and_then(|(id, _)| dictionary.find(entity_type, id));
        let concept = linked.or(near.filter(|near| near.similarity >= least_similarity).map(|near| near.concept));
        let cells = |concept| [dictionary.concept(concept).id(), dictionary.concept(concept).preferred_name()];
        let (nearest, similarity) = near.map_or((["", ""], 0.0), |near| (cells(near.concept), near.similarity));
        Some(Synonym { name, count, concept: concept.map(cells), nearest, similarity })
    })
}

/// Writes the new names as a TSV that can be used as a dictionary. A name that is near no concept gets a new id.
pub(crate) fn write(out: &mut dyn Write, tally: &Tally, lexicon: &Lexicon, least_similarity: f32) -> io::Result<()> {
    writeln!(out, "\u{feff}id\tname\tentity_type\tcount\tnearest_id\tnearest_name\tsimilarity")?;
    for type_name in tally.types.keys() {
        for Synonym { name, count, concept, nearest, similarity } in
            of_type(tally, type_name, lexicon, least_similarity)
        {
            let id = concept.map_or_else(|| format!("NEW:{name}"), |[id, _]| id.to_owned());
            let (count, similarity) = (count.to_string(), format!("{similarity:.2}"));
            cells::write_row(out, &[&id, &name, type_name, &count, nearest[0], nearest[1], &similarity], "\t")?;
        }
    }
    Ok(())
}
