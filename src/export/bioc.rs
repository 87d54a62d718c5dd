//! BioC XML, with a passage for each section.

use std::io::{self, Write};

use crate::output::{DocumentRow, Mention};
use crate::text::{CharCounter, CharSpan};

pub(super) const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE collection SYSTEM \"BioC.dtd\">\n\
                                <collection><source>syngen-pipeline</source><date></date><key></key>\n";
pub(super) const END: &str = "</collection>\n";

/// Characters that XML forbids become spaces, so that offsets hold.
fn escape(text: &str) -> String {
    let is_forbidden = |c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::partial_escape(text.replace(is_forbidden, " ")).replace('\r', "&#13;")
}

pub(super) fn document(out: &mut dyn Write, document: &DocumentRow, mentions: &[Mention]) -> io::Result<()> {
    let infon = |key: &str, value: &str| format!("<infon key=\"{key}\">{}</infon>", escape(value));
    writeln!(out, "<document><id>{}</id>{}", escape(document.key.id), infon("source", document.key.source))?;
    let (mut counter, mut mentions) = (CharCounter::new(document.text()), mentions.iter().enumerate().peekable());
    for (label, start, end) in document.sections().into_iter().filter(|(_, start, end)| start < end) {
        let text = counter.locate(CharSpan { start: start as u32, end: end as u32 }).of(document.text());
        writeln!(out, "<passage>{}<offset>{start}</offset><text>{}</text>", infon("type", &label), escape(text))?;
        while let Some((number, found)) = mentions.next_if(|(_, found)| found.start_char < end) {
            let concept = found.concept_id.as_ref().map_or(String::new(), |id| infon("identifier", id));
            let flags = found.flags().map(|flag| infon(flag, "true")).collect();
            let infons =
                [infon("type", &found.entity_type), concept, infon("score", &found.score.to_string()), flags].concat();
            let location =
                format!("<location offset=\"{}\" length=\"{}\"/>", found.start_char, found.end_char - found.start_char);
            writeln!(
                out,
                "<annotation id=\"{number}\">{infons}{location}<text>{}</text></annotation>",
                escape(&found.mention)
            )?;
        }
        writeln!(out, "</passage>")?;
    }
    writeln!(out, "</document>")
}
