//! The formats that are made of lines: PubTator, JSON Lines and CSV.

use std::io::{self, Write};

use foldhash::HashSet;
use serde::Serialize;

use super::fields::on_one_line;
use crate::formats::cells;
use crate::output::{DocumentRow, Mention, Sequence};

/// The byte order mark tells Excel that it is UTF-8.
const CSV_HEADER: &str = "\u{feff}doc_id,version,source,start_char,end_char,mention,entity_type,score,concept_id,concept_name,link_score,evidence";

pub(super) fn csv_header(with_flags: bool) -> String {
    format!("{CSV_HEADER}{}\n", if with_flags { ",negated,uncertain" } else { "" })
}

/// Writes one document as PubTator. The format has no `source`, so an id that was written before gets a suffix made
/// from the source. `ids` holds the ids written so far.
pub(super) fn pubtator(
    out: &mut dyn Write,
    document: &DocumentRow,
    mentions: &[Mention],
    ids: &mut HashSet<String>,
) -> io::Result<()> {
    let mut id = document.key.id.replace(|c: char| c == '|' || c.is_whitespace(), "_");
    // Ids from NLM's numbered files are not remembered: each PMID occurs once, and there are too many.
    if Sequence::of(document.key.source).is_none() && !ids.insert(id.clone()) {
        id += &format!("-{}", super::fields::suffix(document));
    }
    let (text, sections) = (on_one_line(document.text()), document.sections());
    // Programs that read PubTator join title and abstract with one space. To keep offsets right, cut only at a space.
    let title_chars = sections.iter().map(|&(_, _, end)| end).find(|&end| end > 0).unwrap_or(0);
    let cut = text.char_indices().nth(title_chars).filter(|&(_, c)| c == ' ');
    let (title, rest) = cut.map_or((&*text, ""), |(at, _)| (&text[..at], &text[at + 1..]));
    writeln!(out, "{id}|t|{title}\n{id}|a|{rest}")?;
    for Mention { start_char, end_char, mention, entity_type, concept_ids, .. } in mentions {
        let ids = if concept_ids.is_empty() { "-1".into() } else { concept_ids.join("|") };
        let [mention, entity_type, concept] = [mention, entity_type, &ids].map(|text| on_one_line(text));
        writeln!(out, "{id}\t{start_char}\t{end_char}\t{mention}\t{entity_type}\t{concept}")?;
    }
    writeln!(out)
}

pub(super) fn json(out: &mut dyn Write, document: &DocumentRow, mentions: &[Mention]) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        doc_id: &'a str,
        version: i32,
        source: &'a str,
        year: Option<i32>,
        text: &'a str,
        mentions: &'a [Mention],
    }
    let key = document.key;
    let line = Line {
        doc_id: key.id,
        version: key.version,
        source: key.source,
        year: document.year(),
        text: document.text(),
        mentions,
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}

pub(super) fn csv(
    out: &mut dyn Write,
    DocumentRow { key, .. }: &DocumentRow,
    mentions: &[Mention],
    with_flags: bool,
) -> io::Result<()> {
    mentions.iter().try_for_each(|m| {
        let [start, end] = [m.start_char, m.end_char].map(|offset| offset.to_string());
        let [score, link_score] =
            [Some(m.score), m.link_score].map(|score| score.map_or(String::new(), |score| score.to_string()));
        let [id, name] = [&m.concept_id, &m.concept_name].map(|cell| cell.as_deref().unwrap_or_default());
        let [negated, uncertain] =
            [m.negated, m.uncertain].map(|flag| flag.map_or(String::new(), |flag| flag.to_string()));
        let version = key.version.to_string();
        let row = [
            key.id,
            &version,
            key.source,
            &start,
            &end,
            &m.mention,
            &m.entity_type,
            &score,
            id,
            name,
            &link_score,
            &m.evidence,
            &negated,
            &uncertain,
        ];
        cells::write_row(out, &row[..row.len() - if with_flags { 0 } else { 2 }], ",")
    })
}
