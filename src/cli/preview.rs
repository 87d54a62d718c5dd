//! What a run ends with: a few of its mentions, and a query to try.

use super::table::layout;
use crate::output::{CurrentRows, Output, sql_files};
use crate::tally::examples::{self, Example, Occurrence};
use crate::tally::key_of;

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

/// Random mentions of each kind of evidence, from one random shard.
fn draw(output: &Output) -> Option<Vec<Vec<String>>> {
    let shards = output.manifests().into_iter().filter(|shard| shard.counts.mentions > 0);
    let shard = shards.min_by_key(|shard| key_of(&shard.commit.0))?.shard();
    let kind_of = |one: &Occurrence| [EVIDENCE.iter().position(|&kind| Some(kind) == one.evidence), None];
    let current = CurrentRows::open(output).ok()?.only(&[shard]);
    let cells = |Example { doc_id, mention, .. }| {
        let one = mention?;
        let (id, score) = (one.concept_id.unwrap_or_default(), format!("{:.2}", one.score));
        Some(vec![doc_id, one.mention, one.entity_type, one.evidence, id, score])
    };
    examples::draw(&current, &[ROWS_PER_EVIDENCE; 3], 0, kind_of).ok()?.into_iter().flatten().map(cells).collect()
}
