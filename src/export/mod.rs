//! Finished output in other tools' formats. Offsets always count Unicode code points.

mod bioc;
mod brat;
pub(crate) mod cells;
mod lines;

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashSet;

use crate::error::{AtPath, Error, Result};
use crate::store::Fingerprint;
use crate::store::atomic::PendingFile;
use crate::store::rows::{DocumentRow, Mention};
use crate::updates::Current;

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
struct Layout<'a>(&'static str, WriteDocument<'a>, &'static str);

type WriteDocument<'a> = &'a mut dyn FnMut(&mut dyn Write, &DocumentRow, &[Mention]) -> io::Result<()>;

/// Writes to a file that appears whole, or else to standard output, where a closed pipe is no error.
pub(crate) fn with_target(
    to: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>,
) -> Result<()> {
    let Some(path) = to else {
        let mut out = io::BufWriter::new(io::stdout().lock());
        return match write(&mut out)?.and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::Failed(format!("cannot write the result: {error}")))
            }
            _ => Ok(()),
        };
    };
    let mut out = io::BufWriter::new(PendingFile::create(path)?);
    write(&mut out)?.at(path)?;
    out.into_inner().at(path)?.commit()
}

/// Any format but [`Format::Synonyms`], which the report makes.
pub(crate) fn documents(current: &Current, format: Format, to: Option<&Path>) -> Result<()> {
    let mut ids = HashSet::default();
    let Layout(start, document, end) = match format {
        Format::Pubtator => Layout("", &mut |out, row, mentions| lines::pubtator(out, row, mentions, &mut ids), ""),
        Format::Bioc => Layout(bioc::START, &mut bioc::document, bioc::END),
        Format::Jsonl => Layout("", &mut lines::json, ""),
        Format::Csv => Layout(lines::CSV_HEADER, &mut lines::csv, ""),
        Format::Brat | Format::Synonyms => {
            return brat::write(
                current,
                to.ok_or_else(|| Error::Usage("brat is a folder of files, so it needs --to".into()))?,
            );
        }
    };
    with_target(to, |out| {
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

/// Tabs and line breaks become spaces, so that offsets hold.
fn on_one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}

/// Tells a document from another with its id.
fn suffix(DocumentRow { key, .. }: &DocumentRow) -> String {
    Fingerprint::of(&(key.source, key.id)).0[..12].to_owned()
}
