//! A few documents, cut into the pieces that the page highlights.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::error::Result;
use crate::output::{CurrentRows, DocumentRow, Mention};

const SAMPLES: usize = 8;
/// Samples are chosen among this many documents at the start of each of a few shards.
const LOOKED_AT: usize = 300;
const SHOWN_CHARS: usize = 2500;

#[derive(Serialize)]
pub(super) struct Sample {
    id: String,
    source: String,
    year: Option<i32>,
    pieces: Vec<Piece>,
    is_cut: bool,
}

#[derive(Serialize)]
struct Piece {
    text: String,
    /// The mentions that cover this piece. There are several where mentions of different types overlap.
    mentions: Vec<Mention>,
    is_title: bool,
}

/// Picks sample documents from shards spread over the output. It prefers those with the most combinations of entity
/// type and evidence.
pub(super) fn draw(current: &CurrentRows) -> Result<Vec<Sample>> {
    let shards: Vec<_> = current.shards.iter().step_by(current.shards.len().div_ceil(SAMPLES)).collect();
    let mut samples = Vec::new();
    for shard in &shards {
        let mut found = Vec::new();
        current.visit(shard, true, |document, mentions| {
            let shown = &mentions[..mentions.partition_point(|mention| mention.start_char < SHOWN_CHARS)];
            let kinds: BTreeSet<_> = shown.iter().map(|mention| (&mention.entity_type, &mention.evidence)).collect();
            found.push((kinds.len(), sample(document, shown)));
            Ok(found.len() < LOOKED_AT)
        })?;
        found.sort_by_key(|(kinds, _)| std::cmp::Reverse(*kinds));
        samples.extend(found.into_iter().take(SAMPLES / shards.len()).map(|(_, sample)| sample));
    }
    Ok(samples)
}

fn sample(document: &DocumentRow, mentions: &[Mention]) -> Sample {
    let chars: Vec<_> = document.text().chars().take(SHOWN_CHARS).collect();
    let title_end = document.sections().first().map_or(0, |&(_, _, end)| end);
    let edges =
        mentions.iter().flat_map(|mention| [mention.start_char, mention.end_char]).chain([0, title_end, chars.len()]);
    let edges = Vec::from_iter(edges.map(|edge| edge.min(chars.len())).collect::<BTreeSet<_>>());
    let piece = |&[start, end]: &[usize; 2]| Piece {
        text: chars[start..end].iter().collect(),
        mentions: mentions
            .iter()
            .filter(|mention| mention.start_char <= start && end <= mention.end_char)
            .cloned()
            .collect(),
        is_title: end <= title_end,
    };
    Sample {
        id: document.key.id.to_owned(),
        source: document.key.source.to_owned(),
        year: document.year(),
        pieces: edges.array_windows().map(piece).collect(),
        is_cut: document.text().chars().nth(SHOWN_CHARS).is_some(),
    }
}
