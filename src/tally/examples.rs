//! Draws occurrences at random from all of the output, each with its sentence.
//!
//! Every occurrence gets a number from a hash, and those with the lowest are kept. So the draw is uniform, and the same
//! whatever the order of the shards.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::counts::key_of;
use crate::error::Result;
use crate::output::keys::KeyRef;
use crate::output::{CurrentRows, DocumentRow, Mention};
use crate::progress::Bar;
use crate::text::{ByteSpan, CharCounter, CharSpan, Tokens};

/// A sentence is cut so many bytes before and after the occurrence.
const REACH: usize = 300;

pub(crate) struct Occurrence<'a> {
    pub doc_id: &'a str,
    pub span: CharSpan,
    pub entity_type: &'a str,
    pub text: &'a str,
    pub concept_id: Option<&'a str>,
    /// `None` for a name that was dropped.
    pub evidence: Option<&'a str>,
}

#[derive(Clone)]
pub(crate) struct Example {
    pub doc_id: String,
    pub source: String,
    pub sentence: String,
    /// The occurrence's bytes in the sentence.
    pub within: Range<usize>,
    /// `None` for a name that was dropped.
    pub mention: Option<Mention>,
    /// Its place in the random order.
    number: u64,
}

impl<'a> Occurrence<'a> {
    fn of(doc_id: &'a str, mention: &'a Mention) -> Self {
        Self {
            doc_id,
            span: CharSpan { start: mention.start_char as u32, end: mention.end_char as u32 },
            entity_type: &mention.entity_type,
            text: &mention.mention,
            concept_id: mention.concept_id.as_deref(),
            evidence: Some(&mention.evidence),
        }
    }
}

struct Draw {
    size: usize,
    /// An occurrence with a higher number can no longer get in.
    highest: AtomicU64,
    kept: Mutex<BTreeMap<u64, Example>>,
}

impl Draw {
    fn may_take(&self, number: u64) -> bool {
        self.size > 0 && number <= self.highest.load(Ordering::Relaxed)
    }

    fn take(&self, example: Example) {
        let mut kept = self.kept.lock().expect("nothing panics while it holds the lock");
        kept.insert(example.number, example);
        if kept.len() > self.size {
            self.highest.store(kept.pop_last().expect("it is not empty").0, Ordering::Relaxed);
        }
    }
}

/// Makes one draw for each of `sizes`. `draws_of` gives the positions of those that an occurrence belongs to.
/// Beside the mentions, it is asked about the occurrences that were dropped for their name alone.
pub(crate) fn draw(
    current: &CurrentRows,
    sizes: &[usize],
    seed: u64,
    draws_of: impl Fn(&Occurrence) -> [Option<usize>; 2] + Sync,
) -> Result<Vec<Vec<Example>>> {
    let draws: Vec<_> =
        sizes.iter().map(|&size| Draw { size, highest: u64::MAX.into(), kept: Mutex::default() }).collect();
    let offers = |key: KeyRef, one: &Occurrence| {
        let offer = |at: usize| (&draws[at], key_of((seed, at, key, one.span.start, one.span.end)));
        draws_of(one).map(|at| at.map(offer).filter(|(draw, number)| draw.may_take(*number))).into_iter().flatten()
    };
    let bar = Bar::new("examples", current.shards.len() as u64);
    current.shards.par_iter().try_for_each(|shard| {
        let mut dropped = HashMap::<_, Vec<_>>::default();
        current.visit_dropped(shard, |row| {
            if !row.reason.is_about_the_name() {
                return Ok(());
            }
            let (doc_id, concept_id) = (row.key.id, Some(row.concept_id));
            let one = Occurrence {
                doc_id,
                span: row.span,
                entity_type: row.entity_type,
                text: row.name,
                concept_id,
                evidence: None,
            };
            offers(row.key, &one)
                .for_each(|offer| dropped.entry(key_of(row.key)).or_default().push((offer, row.span, None)));
            Ok(())
        })?;
        current.visit(shard, true, |row, mentions| {
            let of_mention = |mention| {
                let one = Occurrence::of(row.key.id, mention);
                offers(row.key, &one).map(move |offer| (offer, one.span, Some(mention)))
            };
            let of_dropped = dropped.remove(&key_of(row.key)).unwrap_or_default();
            take_from(row, of_dropped.into_iter().chain(mentions.iter().flat_map(of_mention)));
            Ok(true)
        })?;
        bar.advance(1);
        Ok::<_, crate::error::Error>(())
    })?;
    let kept =
        |draw: Draw| draw.kept.into_inner().expect("nothing panics while it holds the lock").into_values().collect();
    Ok(draws.into_iter().map(kept).collect())
}

fn take_from<'a>(row: &DocumentRow, offers: impl Iterator<Item = ((&'a Draw, u64), CharSpan, Option<&'a Mention>)>) {
    let document = LazyCell::new(|| row.document());
    let (tokens, mut counter) = (LazyCell::new(|| document.tokens()), CharCounter::new(row.text()));
    for ((draw, number), span, mention) in offers.filter(|((draw, number), ..)| draw.may_take(*number)) {
        let (sentence, within) = sentence_around(&tokens, counter.locate(span));
        let (doc_id, source) = (row.key.id.into(), row.key.source.into());
        draw.take(Example { doc_id, source, sentence, within, mention: mention.cloned(), number });
    }
}

/// The sentence on one line, and the span's place in it.
fn sentence_around(tokens: &Tokens, span: ByteSpan) -> (String, Range<usize>) {
    let (text, start, end) = (tokens.text, span.start as usize, span.end as usize);
    let sentence =
        tokens.covering(span).map_or(span, |span| tokens.bytes(tokens.sentences[tokens.sentence_of(span.start)]));
    let from = text.ceil_char_boundary(start.saturating_sub(REACH)).max(sentence.start as usize).min(start);
    let to = text.floor_char_boundary(end + REACH).min(sentence.end as usize).max(end);
    // A cut leaves no half of a word.
    let from =
        text[from..start].find(' ').filter(|_| from > sentence.start as usize).map_or(from, |space| from + space + 1);
    let to = text[end..to].rfind(' ').filter(|_| to < sentence.end as usize).map_or(to, |space| end + space);
    let parts = [from..start, start..end, end..to].map(|part| text[part].replace(char::is_control, " "));
    (parts.concat(), parts[0].len()..parts[0].len() + parts[1].len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn the_occurrence_is_where_the_sentence_says(before in "[aé😀 .A\n]{0,400}", after in "[aé😀 .A\n]{0,400}") {
            let text = format!("{before} gout {after}");
            let span = ByteSpan::new(before.len() + 1, before.len() + 5);
            let (sentence, within) = sentence_around(&Tokens::new(&text), span);
            prop_assert_eq!(&sentence[within], "gout");
            prop_assert!(sentence.len() <= 2 * REACH + 4 && !sentence.contains('\n'));
        }
    }
}
