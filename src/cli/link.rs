//! `link`: the user's own terms, mapped to concepts.

use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::error::{AtPath, Error, Result};
use crate::formats::Input;
use crate::formats::cells::write_row;
use crate::link::Link;
use crate::store::destination;
use crate::tagger::Tagger;

/// A longer line is no term.
const LONGEST_TERM: usize = 1000;
const HEADER: [&str; 8] =
    ["term", "rank", "concept_id", "concept_name", "link_kind", "link_score", "link_confidence", "accepted"];

#[derive(Default, Serialize)]
struct Row<'a> {
    term: &'a str,
    rank: Option<usize>,
    concept_id: Option<&'a str>,
    concept_name: Option<&'a str>,
    link_kind: Option<&'a str>,
    link_score: Option<f32>,
    link_confidence: Option<f32>,
    /// Whether it is the best concept, and close enough for the pipeline's thresholds.
    accepted: bool,
}

pub(super) fn run(
    tagger: &Tagger,
    file: Option<&Path>,
    entity_type: Option<&str>,
    top: usize,
    is_json: bool,
) -> Result<()> {
    let (annotator, dictionary) = (tagger.annotator(), tagger.dictionary());
    let entity_type = position_of(entity_type, &dictionary.entity_types)?;
    let terms = read_terms(file)?;
    let rows_of = |term| {
        let term: &String = term;
        let row = |(rank, link): (usize, Link)| Row {
            term,
            rank: Some(rank),
            concept_id: Some(dictionary.concept(link.concept).id()),
            concept_name: Some(dictionary.concept(link.concept).preferred_name()),
            link_kind: Some(link.kind_name()),
            link_score: Some(link.score()),
            link_confidence: Some(link.confidence),
            accepted: rank == 1 && annotator.accepts(term, link),
        };
        let rows: Vec<_> = (1..).zip(annotator.nearest(term, entity_type, top)).map(row).collect();
        if rows.is_empty() { vec![Row { term, ..Row::default() }] } else { rows }
    };
    destination::write(None, |out| {
        let header = if is_json { Ok(()) } else { write_row(out, &HEADER, "\t") };
        let mut rows = terms.chunks(4096).flat_map(|terms| terms.par_iter().flat_map_iter(rows_of).collect::<Vec<_>>());
        Ok(header.and_then(|()| rows.try_for_each(|row| row.write(out, is_json))))
    })
}

impl Row<'_> {
    fn write(&self, out: &mut dyn Write, is_json: bool) -> io::Result<()> {
        if is_json {
            return writeln!(out, "{}", serde_json::to_string(self).expect("it is plain data"));
        }
        let [id, name, kind] = [self.concept_id, self.concept_name, self.link_kind].map(Option::unwrap_or_default);
        let [score, confidence] = [self.link_score, self.link_confidence]
            .map(|value| value.map_or(String::new(), |value| format!("{value:.3}")));
        let rank = self.rank.map_or(String::new(), |rank| rank.to_string());
        write_row(out, &[self.term, &rank, id, name, kind, &score, &confidence, &self.accepted.to_string()], "\t")
    }
}

fn position_of(entity_type: Option<&str>, types: &[String]) -> Result<usize> {
    let position = match entity_type {
        Some(wanted) => types.iter().position(|name| name == wanted),
        None => (types.len() == 1).then_some(0),
    };
    position.ok_or_else(|| Error::Usage(format!("`--type` must be one of the model's types: {}", types.join(", "))))
}

/// The lines that are not blank, in order.
fn read_terms(file: Option<&Path>) -> Result<Vec<String>> {
    let mut input = match file.filter(|&file| file != "-") {
        Some(file) => Input::open(file)?,
        None => {
            let (name, mut bytes) = (Path::new("standard input"), Vec::new());
            io::stdin().read_to_end(&mut bytes).at(name)?;
            Input::of_bytes(name.into(), bytes)?
        }
    };
    let (mut terms, mut bytes) = (Vec::new(), Vec::new());
    while input.read_line(&mut bytes)? {
        let line = input.decode_line(&bytes);
        let term = crate::dictionary::unquoted(&line);
        if term.len() > LONGEST_TERM {
            return Err(
                input.error(format_args!("a term may have at most {LONGEST_TERM} bytes. Use `tag` for whole texts"))
            );
        }
        terms.extend((!term.is_empty()).then(|| term.to_owned()));
    }
    Ok(terms)
}
