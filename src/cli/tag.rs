//! `tag`: mentions in a text, at once.

use std::io::{self, BufRead, IsTerminal, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::args::LineKind;
use super::table::layout;
use crate::annotate::Explanation;
use crate::error::{AtPath, Error, Result};
use crate::formats::Input;
use crate::output::Mention;
use crate::tagger::Tagger;

/// Blue, yellow, green, magenta, cyan and red.
const COLOURS: [u8; 6] = [34, 33, 32, 35, 36, 31];

const STDIN: &str = "standard input";

#[derive(Deserialize)]
#[serde(expecting = "an object with `id` and `text`")]
struct Record {
    id: Option<Json>,
    /// It may be null, but not missing.
    #[serde(deserialize_with = "Option::deserialize")]
    text: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Json>,
    text: &'a str,
    mentions: Vec<Mention>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanations: Option<Vec<Explanation>>,
}

/// Without a `text`, each line of standard input is one, and is answered before the next is read.
pub(super) fn run(
    tagger: &Tagger,
    text: Option<String>,
    kind: LineKind,
    explains: bool,
    wants_json: bool,
) -> Result<()> {
    let is_json = wants_json || !io::stdout().is_terminal();
    let mut stdin = io::stdin().lock();
    let lines = std::iter::from_fn(|| {
        let mut bytes = Vec::new();
        let length = io::Read::take(&mut stdin, Input::RECORD_LIMIT as u64 + 3).read_until(b'\n', &mut bytes);
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| encoding_rs::WINDOWS_1252.decode(error.as_bytes()).0.into());
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned();
        length.map(|length| (length > 0).then_some(text)).transpose()
    });
    let texts: Box<dyn Iterator<Item = io::Result<String>>> = match text {
        Some(text) => Box::new([Ok(text)].into_iter()),
        None => Box::new(lines),
    };
    crate::store::destination::write(None, |out| {
        for (number, line) in (1..).zip(texts) {
            let record = record(line.at(STDIN.as_ref())?, kind);
            let Some(Record { id, text }) = record.map_err(|cause| Error::line(STDIN.as_ref(), number, cause))? else {
                continue;
            };
            let text = &text.unwrap_or_default();
            let line = Line {
                id,
                text,
                mentions: tagger.annotate(text).map_err(|error| error.0)?,
                explanations: explains.then(|| tagger.explain(text)).transpose()?,
            };
            let shown = if is_json {
                serde_json::to_string(&line).expect("it is plain data")
            } else {
                show(&line, &tagger.dictionary().entity_types)
            };
            if let Err(error) = writeln!(out, "{shown}").and_then(|()| Write::flush(out)) {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    })
}

/// `None` for a blank line among records.
fn record(line: String, kind: LineKind) -> Result<Option<Record>, String> {
    match kind {
        _ if line.len() > Input::RECORD_LIMIT => Err(Input::too_long()),
        LineKind::Text => Ok(Some(Record { id: None, text: Some(line) })),
        LineKind::Jsonl if line.trim().is_empty() => Ok(None),
        LineKind::Jsonl => serde_json::from_str(&line).map_err(|error| error.to_string().replace(" line 1 ", " ")),
    }
}

fn show(Line { id, text, mentions, explanations }: &Line, types: &[String]) -> String {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let mut shown = id.as_ref().map_or(String::new(), |id| super::table::printable(&format!("{id}: ")));
    let (mut chars, mut position) = (text.chars(), 0);
    // Where types overlap, the first is coloured. The table has both.
    for mention in mentions {
        if mention.start_char >= position {
            let colour =
                COLOURS[types.iter().position(|name| *name == mention.entity_type).unwrap_or(0) % COLOURS.len()];
            shown += &super::table::printable(&chars.by_ref().take(mention.start_char - position).collect::<String>());
            let inside = super::table::printable(
                &chars.by_ref().take(mention.end_char - mention.start_char).collect::<String>(),
            );
            shown += &if is_plain { format!("[{inside}]") } else { format!("\x1b[1;{colour}m{inside}\x1b[0m") };
            position = mention.end_char;
        }
    }
    shown += &super::table::printable(chars.as_str());
    let figure = |value: Option<f32>| value.map_or(String::new(), |value| format!("{value:.2}"));
    let row = |m: &Mention| {
        let [id, name] = [&m.concept_id, &m.concept_name].map(|cell| cell.clone().unwrap_or_default());
        vec![
            m.mention.clone(),
            m.entity_type.clone(),
            m.evidence.clone(),
            figure(Some(m.score)),
            id,
            name,
            m.flags().collect::<Vec<_>>().join(", "),
        ]
    };
    if !mentions.is_empty() {
        let header = ["mention", "type", "evidence", "score", "concept", "name", "flags"];
        shown += &format!("\n\n{}\n", layout(&header, &mentions.iter().map(row).collect::<Vec<_>>()));
    }
    let row = |e: &Explanation| {
        let nearest: Vec<_> =
            e.nearest.iter().map(|near| format!("{} {:.2}", near.concept_name, near.similarity)).collect();
        let cues = [("negated", &e.negation_cue), ("uncertain", &e.uncertainty_cue)];
        let cues = cues.map(|(flag, cue)| cue.as_ref().map(|cue| format!(", {flag} by \"{cue}\"")).unwrap_or_default());
        vec![
            e.span.clone(),
            e.entity_type.clone(),
            e.reason.map_or(e.decision.to_owned(), |reason| format!("{}: {reason}", e.decision)) + &cues.concat(),
            figure(e.network_score),
            figure(e.name_weight),
            nearest.join("; "),
        ]
    };
    if let Some(rows) = explanations.as_ref().filter(|rows| !rows.is_empty()) {
        let header = ["span", "type", "decision", "network", "trust", "nearest concepts"];
        shown += &format!("\n{}\n", layout(&header, &rows.iter().map(row).collect::<Vec<_>>()));
    }
    shown
}
