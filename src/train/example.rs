//! A labelled sentence for the joint model.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::names::Names;
use crate::dictionary::ConceptId;
use crate::lexicon::in_running_text;
use crate::text::{ByteSpan, Tokens};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Example {
    pub text: String,
    /// The labelled spans, in order of their starts. Every span without a mark is a negative.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub span: ByteSpan,
    pub entity_type: usize,
    pub kind: MarkKind,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum MarkKind {
    Mention,
    /// A mention with its concept, and its text with short forms written out.
    Linked(ConceptId, String),
    /// A teacher's probability that it is a mention.
    Soft(f32),
    /// It may be a mention or not, so it teaches nothing.
    Unknown,
}

impl Mark {
    pub fn is_mention(&self) -> bool {
        self.target() >= 0.5
    }

    pub fn target(&self) -> f32 {
        match self.kind {
            MarkKind::Mention | MarkKind::Linked(..) => 1.0,
            MarkKind::Soft(probability) => probability,
            MarkKind::Unknown => 0.0,
        }
    }

    pub fn overlaps(&self, span: ByteSpan) -> bool {
        self.span.start < span.end && span.start < self.span.end
    }
}

impl Example {
    /// One example for each sentence. `marks` are in order of their starts.
    pub fn of_sentences(tokens: &Tokens, marks: Vec<Mark>) -> Vec<Self> {
        let mut marks = marks.into_iter().peekable();
        let example = |&sentence| {
            let bytes = tokens.bytes(sentence);
            let starting_here = std::iter::from_fn(|| marks.next_if(|mark| mark.span.start < bytes.end));
            let inside = starting_here.filter(|mark| bytes.start <= mark.span.start && mark.span.end <= bytes.end);
            let shift = |mark: Mark| Mark {
                span: ByteSpan { start: mark.span.start - bytes.start, end: mark.span.end - bytes.start },
                ..mark
            };
            Self { text: bytes.of(tokens.text).to_owned(), marks: inside.map(shift).collect() }
        };
        tokens.sentences.iter().map(example).collect()
    }

    pub(super) fn marks_at(&self, span: ByteSpan) -> impl Iterator<Item = &Mark> {
        let from_start = &self.marks[self.marks.partition_point(|mark| mark.span.start < span.start)..];
        from_start.iter().take_while(move |mark| mark.span.start == span.start).filter(move |mark| mark.span == span)
    }

    /// Returns a copy in which each mention is replaced, with probability `share`, by a random name of its type. The
    /// corpus has few of the dictionary's names, and without the swaps the model would learn those few by heart.
    pub(super) fn with_swaps(&self, share: f64, names: &Names, rng: &mut impl Rng) -> Self {
        let mut copy = self.clone();
        for mark in self.marks.iter().rev().filter(|mark| mark.is_mention()) {
            let is_alone =
                self.marks.iter().filter(|other| other.is_mention() && other.overlaps(mark.span)).count() == 1;
            if is_alone && rng.random_bool(share) {
                copy.replace(mark, &in_running_text(names.of_type(mark.entity_type, rng).0, mark.span.start == 0));
            }
        }
        copy
    }

    fn replace(&mut self, old: &Mark, name: &str) {
        let ByteSpan { start, end } = old.span;
        self.text.replace_range(start as usize..end as usize, name);
        let new_end = start + name.len() as u32;
        self.marks.retain(|mark| !mark.overlaps(old.span));
        let position = self.marks.partition_point(|mark| mark.span.start < start);
        for Mark { span, .. } in &mut self.marks[position..] {
            *span = ByteSpan { start: span.start - end + new_end, end: span.end - end + new_end };
        }
        self.marks.insert(
            position,
            Mark { span: ByteSpan { start, end: new_end }, entity_type: old.entity_type, kind: MarkKind::Mention },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dictionary::Dictionary;

    #[test]
    fn marks_follow_their_text_through_cuts_and_swaps() {
        let text = "First. Is β-gout like flu or mumps?";
        let mark = |word: &str, kind| {
            let start = text.find(word).unwrap();
            Mark { span: ByteSpan::new(start, start + word.len()), entity_type: 0, kind }
        };
        let marks =
            vec![mark("β-gout", MarkKind::Mention), mark("flu", MarkKind::Unknown), mark("mumps", MarkKind::Mention)];
        let names = Names::new(&Dictionary::of(&[("t", "1", "yellow fever")])).unwrap();
        let swapped = Example::of_sentences(&Tokens::new(text), marks)[1].with_swaps(
            1.0,
            &names,
            &mut crate::train::random::rng(1, "", 0),
        );
        assert_eq!(swapped.text, "Is yellow fever like flu or yellow fever?");
        let marked: Vec<_> = swapped.marks.iter().map(|mark| mark.span.of(&swapped.text)).collect();
        assert_eq!(marked, ["yellow fever", "flu", "yellow fever"]);
    }
}
