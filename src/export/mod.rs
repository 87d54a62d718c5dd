//! Finished output in other tools' formats. Offsets always count Unicode code points.

mod bioc;
mod brat;
mod fields;
mod lines;

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::output::{CurrentRows, DocumentRow, Mention};
use crate::store::destination;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Pubtator,
    /// BioC XML
    Bioc,
    /// One line for each document, with its mentions
    Jsonl,
    /// A folder with a .txt and an .ann file for each document
    Brat,
    /// One row for each mention
    Csv,
    /// The names found that the dictionary lacks, as a dictionary file
    Synonyms,
}

/// What comes before the documents, how one is written, and what comes after them.
struct Layout<'a>(&'a str, WriteDocument<'a>, &'static str);

type WriteDocument<'a> = &'a mut dyn FnMut(&mut dyn Write, &DocumentRow, &[Mention]) -> io::Result<()>;

/// Exports the current documents in any format except [`Format::Synonyms`], which `report::synonyms` writes.
pub(crate) fn documents(current: &CurrentRows, format: Format, to: Option<&Path>) -> Result<()> {
    // A folder of format 1 keeps its columns here too.
    let (mut ids, with_flags) = (HashSet::default(), current.output.format > 1);
    let header = lines::csv_header(with_flags);
    let Layout(start, document, end) = match format {
        Format::Pubtator => Layout("", &mut |out, row, mentions| lines::pubtator(out, row, mentions, &mut ids), ""),
        Format::Bioc => Layout(bioc::START, &mut bioc::document, bioc::END),
        Format::Jsonl => Layout("", &mut lines::json, ""),
        Format::Csv => Layout(&header, &mut |out, row, mentions| lines::csv(out, row, mentions, with_flags), ""),
        Format::Brat | Format::Synonyms => {
            return brat::write(
                current,
                to.ok_or_else(|| Error::Usage("brat is a folder of files, so it needs --to".into()))?,
            );
        }
    };
    destination::write(to, |out| {
        let mut written = out.write_all(start.as_bytes());
        for shard in &current.shards {
            if written.is_ok() {
                current.visit(shard, true, |row, mentions| {
                    written = document(out, row, mentions);
                    Ok(written.is_ok())
                })?;
            }
        }
        Ok(written.and_then(|()| out.write_all(end.as_bytes())))
    })
}
