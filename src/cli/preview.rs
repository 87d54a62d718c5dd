//! What a run ends with: a few of its mentions, and a query to try.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;

use super::table::layout;
use crate::output::{Output, ShardTable, sql_files};
use crate::store::table;

const COLUMNS: [&str; 6] = ["doc_id", "mention", "entity_type", "evidence", "concept_id", "score"];
const ROWS_PER_EVIDENCE: usize = 4;

pub(super) fn mentions(output: &Output) -> String {
    let first_batch = |shard: String| {
        table::read(&output.shard(ShardTable::Mentions, &shard), &ShardTable::Mentions.schema(1)).ok()?.next()?.ok()
    };
    let examples = output.committed_shards().into_iter().find_map(first_batch).map(|batch| examples(&batch));
    let files = sql_files(output, "mentions/*.parquet").unwrap_or_default();
    let mentions = if files.starts_with('[') { format!("read_parquet({files})") } else { files };
    format!(
        "\n{}\n\nTry this in DuckDB:\n  SELECT entity_type, lower(mention) AS mention, any_value(evidence) AS evidence, count(*) AS n\n  \
         FROM {mentions}\n  GROUP BY ALL ORDER BY n DESC LIMIT 20;",
        examples.map_or("No mention was found.".into(), |rows| layout(&COLUMNS, &rows))
    )
}

/// The surest distinct mentions of each kind of evidence.
fn examples(batch: &RecordBatch) -> Vec<Vec<String>> {
    let text = |column: &str, row| batch[column].as_string::<i32>().value(row);
    let score = |row| batch["score"].as_primitive::<Float32Type>().value(row);
    let mut rows: Vec<_> = (0..batch.num_rows()).collect();
    rows.sort_by(|&a, &b| text("evidence", a).cmp(text("evidence", b)).then(score(b).total_cmp(&score(a))));
    let mut seen = foldhash::HashSet::default();
    rows.retain(|&row| seen.insert(text("mention", row).to_lowercase()));
    let groups = rows.chunk_by(|&a, &b| text("evidence", a) == text("evidence", b));
    let cells = |&row: &usize| {
        COLUMNS[..5].iter().map(|column| text(column, row).to_owned()).chain([format!("{:.2}", score(row))]).collect()
    };
    groups.flat_map(|group| group.iter().take(ROWS_PER_EVIDENCE)).map(cells).collect()
}
