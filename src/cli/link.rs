//! `link`: the user's own terms, mapped to concepts.

use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::annotate::TermLink;
use crate::error::{AtPath, Result};
use crate::formats::Input;
use crate::formats::cells::write_row;
use crate::store::destination;
use crate::tagger::Tagger;

const HEADER: [&str; 8] =
    ["term", "rank", "concept_id", "concept_name", "link_kind", "link_score", "link_confidence", "accepted"];

pub(super) fn run(
    tagger: &Tagger,
    file: Option<&Path>,
    entity_type: Option<&str>,
    top: usize,
    is_json: bool,
) -> Result<()> {
    let entity_type = tagger.annotator().type_to_link(entity_type, "--type")?;
    let terms = read_terms(file)?;
    let rows_of = |term| tagger.annotator().link_term(String::as_str(term), entity_type, top);
    destination::write(None, |out| {
        let header = if is_json { Ok(()) } else { write_row(out, &HEADER, "\t") };
        let mut rows = terms.chunks(4096).flat_map(|terms| terms.par_iter().flat_map_iter(rows_of).collect::<Vec<_>>());
        Ok(header.and_then(|()| rows.try_for_each(|row| write(&row, out, is_json))))
    })
}

fn write(row: &TermLink, out: &mut dyn Write, is_json: bool) -> io::Result<()> {
    if is_json {
        return writeln!(out, "{}", serde_json::to_string(row).expect("it is plain data"));
    }
    let [id, name, kind] = [row.concept_id, row.concept_name, row.link_kind].map(Option::unwrap_or_default);
    let [score, confidence] =
        [row.link_score, row.link_confidence].map(|value| value.map_or(String::new(), |value| format!("{value:.3}")));
    let rank = row.rank.map_or(String::new(), |rank| rank.to_string());
    write_row(out, &[row.term, &rank, id, name, kind, &score, &confidence, &row.accepted.to_string()], "\t")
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
        TermLink::check(term).map_err(|cause| input.error(format_args!("{cause}. Use `tag` for whole texts")))?;
        terms.extend((!term.is_empty()).then(|| term.to_owned()));
    }
    Ok(terms)
}
