//! Finds every span of a text whose folded form is a name.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::ClassWords;
use super::forms::{self, Case, FormKind};
use super::name_index::{IndexBuilder, NameIndex, Value};
use crate::dictionary::{ConceptId, Dictionary};
use crate::error::Result;
use crate::store::arrays::{ArrayFile, ArrayWriter};
use crate::text::{TokenSpan, Tokens, is_function_word};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub span: TokenSpan,
    pub entity_type: usize,
    pub concept: ConceptId,
    /// Whether it is a name of two letters whose concept the document does not name in any other way.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy)]
struct Form {
    entity_type: usize,
    kind: FormKind,
    concept: ConceptId,
    case: Case,
}

impl Form {
    fn pack(self) -> Value {
        [(self.entity_type as u64) << 40 | (self.kind as u64) << 32 | u64::from(self.concept), self.case.pack()]
    }

    fn unpack(&[bits, case]: &Value) -> Self {
        let kind = FormKind::ALL[usize::from((bits >> 32) as u8)];
        Self { entity_type: (bits >> 40) as usize, kind, concept: bits as u32, case: Case::unpack(case) }
    }
}

pub(crate) struct Matcher(NameIndex);

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Self {
        let (mut builder, class_words) = (IndexBuilder::new(), ClassWords::new(dictionary));
        for concept in dictionary.concepts() {
            let (entity_type, name_count) = (concept.entity_type(), Reverse(concept.names().len() as u32));
            for name in concept.names().filter(|name| !class_words.contains(entity_type, name)) {
                forms::expand(name, concept, |text, case, kind| {
                    let [bits, case] = Form { entity_type, kind, concept: concept.position, case }.pack();
                    // The forms of one folded name are sorted by this tuple: by type, then by kind, then the concept
                    // with the most names, then the lowest id.
                    builder.add(text, ((bits >> 32) as u32, name_count, bits, case));
                });
            }
        }
        Self(builder.finish(|(_, _, bits, case)| [bits, case]))
    }

    pub(super) fn put(&self, writer: &mut ArrayWriter) {
        self.0.put(writer);
    }

    pub(super) fn open(file: &ArrayFile) -> Result<Self> {
        NameIndex::open(file).map(Self)
    }

    /// Returns all matches, nested ones too, in order of their starts.
    ///
    /// If a name belongs to several concepts, one that the text also names unambiguously is preferred. For example,
    /// `E. coli` is Entamoeba in a text that has `Entamoeba coli`.
    pub fn find(&self, tokens: &Tokens) -> Vec<Match> {
        let mut found = Vec::new();
        self.0.scan(tokens, |span, forms| {
            found.extend(
                forms
                    .chunk_by(|a, b| Form::unpack(a).entity_type == Form::unpack(b).entity_type)
                    .map(|forms| (span, forms)),
            );
        });
        let certain = found.iter().filter_map(|&(span, forms)| {
            let first = fitting(forms, tokens, span).next().filter(|form| form.kind < FormKind::ShortGenus)?;
            fitting(forms, tokens, span)
                .all(|form| form.concept == first.concept || form.kind >= FormKind::ShortGenus)
                .then_some(first.concept)
        });
        let certain: HashSet<ConceptId> = certain.collect();
        let choose = |(span, forms)| {
            let supported = fitting(forms, tokens, span).find(|form| certain.contains(&form.concept));
            let form = supported.or(fitting(forms, tokens, span).next())?;
            let is_doubtful = supported.is_none() && form.kind == FormKind::Doubtful;
            Some(Match { span, entity_type: form.entity_type, concept: form.concept, is_doubtful })
        };
        found.into_iter().filter_map(choose).collect()
    }

    /// Returns the concept of which the whole text is a name, if there is one.
    pub fn lookup(&self, text: &str, entity_type: usize) -> Option<ConceptId> {
        let tokens = Tokens::new(text);
        let forms = Some(self.0.get(&tokens)).filter(|_| tokens.len() > 0)?;
        let mut fitting = fitting(forms, &tokens, TokenSpan::new(0, tokens.len()));
        fitting.find(|form| form.entity_type == entity_type).map(|form| form.concept)
    }
}

/// Keeps the forms whose rules about case and neighbouring words the span meets.
fn fitting(forms: &[Value], tokens: &Tokens, span: TokenSpan) -> impl Iterator<Item = Form> {
    let text = tokens.slice(span);
    forms
        .iter()
        .map(Form::unpack)
        .filter(move |form| form.case.fits(text) && form.kind.fits(tokens, span) && !is_function_word(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(names: &[&str], text: &str) -> Vec<String> {
        let rows: Vec<_> = names.iter().map(|&name| ("type", name, name)).collect();
        let tokens = Tokens::new(text);
        Matcher::new(&Dictionary::of(&rows)).find(&tokens).iter().map(|m| tokens.slice(m.span).to_owned()).collect()
    }

    #[test]
    fn short_names_keep_their_case() {
        let text = "It was WAS, not CAT scans of cats or asthma. As is NSAIDs' way, Ca and CA fell.";
        assert_eq!(
            find(&["WAS", "Cat", "ASTHMA", "As", "NSAID", "Ca"], text),
            ["WAS", "cats", "asthma", "NSAIDs", "Ca"]
        );
    }

    #[test]
    fn names_may_start_or_end_with_punctuation() {
        assert_eq!(find(&["(+)-catechin", "Ca2+"], "Both (+)-catechin and Ca2+ rose"), ["(+)-catechin", "Ca2+"]);
    }

    #[test]
    fn unusual_spaces_do_not_hide_a_name() {
        for text in ["heart\u{a0}failure", "heart\u{200b}failure", "he\u{200b}art \n failure", "NGX 4010"] {
            assert_eq!(find(&["Heart Failure", "ngx4010"], &format!("\u{200b}{text}.")), [text]);
        }
    }

    #[test]
    fn an_inverted_name_does_not_match_across_a_list() {
        let text = "Chest pain, abdominal cramps. Abdominal pain. Pain, abdominal.";
        assert_eq!(find(&["Pain, Abdominal"], text), ["Abdominal pain", "Pain, abdominal"]);
    }

    #[test]
    fn plurals_adjectives_and_short_genera_are_generated() {
        let names = ["Psychosis", "Embolus", "Ischaemia", "Escherichia coli", "Vitamin deficiency", "A. minor"];
        let text = "Psychoses, emboli, ischemic E. coli and E coli. A minor factor V deficiency.";
        assert_eq!(find(&names, text), ["Psychoses", "emboli", "ischemic", "E. coli", "E coli"]);
    }

    #[test]
    fn remarks_and_words_that_end_very_many_names_are_no_names() {
        let many: Vec<_> = (0..200).map(|number| format!("x{number} syndrome")).collect();
        let names: Vec<_> = many.iter().map(String::as_str).chain(["Syndromes", "INCLUDED"]).collect();
        assert_eq!(find(&names, "We included a syndrome: x7 syndrome"), ["x7 syndrome"]);
        assert_eq!(find(&names[190..], "a syndrome"), ["syndrome"]);
    }

    #[test]
    fn a_name_under_two_ids_gets_the_same_one_in_any_order() {
        let mut rows = [("t", "B", "gout"), ("t", "A", "gout")];
        for _ in 0..2 {
            let dictionary = Dictionary::of(&rows);
            let found = Matcher::new(&dictionary).find(&Tokens::new("gout"));
            assert_eq!(dictionary.concept(found[0].concept).id(), "A");
            rows.reverse();
        }
    }
}
