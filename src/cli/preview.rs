//! What a run ends with: a few of its mentions, and a query to try.

use super::table::layout;
use crate::output::{CurrentRows, Output, sql_files};
use crate::tally::examples::{self, Example, Occurrence};

const COLUMNS: [&str; 6] = ["doc_id", "mention", "entity_type", "evidence", "concept_id", "score"];
const EVIDENCE: [&str; 3] = ["abbreviation", "dictionary", "model"];
const ROWS_PER_EVIDENCE: usize = 4;

pub(super) fn mentions(output: &Output) -> String {
    let examples = draw(output);
    let files = sql_files(output, "mentions/*.parquet").unwrap_or_default();
    let mentions = if files.starts_with('[') { format!("read_parquet({files})") } else { files };
    format!(
        "\n{}\n\nTry this in DuckDB:\n  SELECT entity_type, lower(mention) AS mention, any_value(evidence) AS evidence, count(*) AS n\n  \
         FROM {mentions}\n  GROUP BY ALL ORDER BY n DESC LIMIT 20;",
        examples.map_or("No mention was found.".into(), |rows| layout(&COLUMNS, &rows))
    )
}

/// Random mentions of each kind of evidence, from the shard that has most. Each text is shown once.
fn draw(output: &Output) -> Option<Vec<Vec<String>>> {
    let shards = output.manifests().into_iter().filter(|shard| shard.counts.mentions > 0);
    let shard = shards.max_by_key(|shard| shard.counts.mentions)?.shard();
    let kind_of = |one: &Occurrence| [EVIDENCE.iter().position(|&kind| Some(kind) == one.evidence), None];
    let current = CurrentRows::open(output).ok()?.only(&[shard]);
    let (mut seen, mut rows) = (foldhash::HashSet::default(), Vec::new());
    for drawn in examples::draw(&current, &[4 * ROWS_PER_EVIDENCE; 3], 0, kind_of).ok()? {
        let mentions = drawn.into_iter().filter_map(|Example { doc_id, mention, .. }| Some((doc_id, mention?)));
        for (doc_id, one) in mentions.filter(|(_, one)| seen.insert(one.mention.to_lowercase())).take(ROWS_PER_EVIDENCE)
        {
            let (id, score) = (one.concept_id.unwrap_or_default(), format!("{:.2}", one.score));
            rows.push(vec![doc_id, one.mention, one.entity_type, one.evidence, id, score]);
        }
    }
    Some(rows)
}
