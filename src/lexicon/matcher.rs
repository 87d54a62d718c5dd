//! Finds every span of a text whose folded form is a name.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::case::{Case, Style, is_in_capitals};
use super::families::Families;
use super::forms::{self, FormKind};
use super::homonyms::{Forms, Homonyms};
use super::name_index::{IndexBuilder, NameIndex, Value};
use super::spelling::Spelling;
use super::surroundings::{ends_in_amount, follows_non, is_part_of_ion, symbol_after, symbol_before};
use super::{ClassWords, Doubt, adjectives};
use crate::dictionary::{Concept, ConceptId, Dictionary};
use crate::error::Result;
use crate::store::arrays::{ArrayFile, ArrayWriter};
use crate::text::{TokenSpan, Tokens, is_function_word};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub span: TokenSpan,
    pub entity_type: usize,
    pub concept: ConceptId,
    /// The rule by which this occurrence is no mention, if there is one.
    pub doubt: Option<Doubt>,
    pub is_class_word: bool,
    /// Whether it is an adjective that the dictionary does not list, such as `ischemic`.
    pub is_adjective: bool,
    /// Whether it is as good a name of another concept, and nothing in the text decides between them.
    pub has_rivals: bool,
}

impl Match {
    /// A name that nothing speaks against.
    pub fn plain(span: TokenSpan, entity_type: usize, concept: ConceptId) -> Self {
        Self { span, entity_type, concept, doubt: None, is_class_word: false, is_adjective: false, has_rivals: false }
    }
}

#[derive(Clone, Copy)]
struct Form {
    entity_type: usize,
    kind: FormKind,
    concept: ConceptId,
    case: Case,
    spelling: Spelling,
}

impl Form {
    /// Whether the span meets its rules about case and neighbouring words.
    fn fits(self, tokens: &Tokens, span: TokenSpan) -> bool {
        self.case.fits(tokens, span) && self.kind.fits(tokens, span) && self.spelling.fits(tokens, span)
    }

    fn pack(self) -> Value {
        [
            (self.entity_type as u64) << 40 | (self.kind as u64) << 32 | u64::from(self.concept),
            u64::from(self.spelling.0) << 32 | u64::from(self.case.pack()),
        ]
    }

    fn unpack(&[bits, writing]: &Value) -> Self {
        let kind = FormKind::ALL[usize::from((bits >> 32) as u8)];
        Self {
            entity_type: (bits >> 40) as usize,
            kind,
            concept: bits as u32,
            case: Case::unpack(writing as u32),
            spelling: Spelling((writing >> 32) as u32),
        }
    }
}

/// So many of the concepts with one name are looked at where each costs time. The best known come first.
const MOST_HOMONYMS: usize = 64;

pub(crate) struct Matcher {
    index: NameIndex,
    homonyms: Homonyms,
}

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Self {
        let (mut builder, class_words) = (IndexBuilder::new(), ClassWords::new(dictionary));
        let mut add = |concept: Concept, text: &str, case, kind| {
            let (tokens, entity_type) = (Tokens::new(text), concept.entity_type());
            let form = Form { entity_type, kind, concept: concept.position, case, spelling: Spelling::of(&tokens) };
            let [bits, writing] = form.pack();
            // The forms of one folded name are sorted by this tuple: by type, then by kind, then the concept
            // with the most names, then the lowest id.
            builder.add(&tokens, ((bits >> 32) as u32, Reverse(concept.names().len() as u32), bits, writing));
        };
        for entity_type in 0..dictionary.entity_types.len() {
            let (style, families) = (Style::of(dictionary, entity_type), Families::new(dictionary, entity_type));
            for concept in dictionary.concepts_of(entity_type) {
                for name in concept.names() {
                    let at_best = match () {
                        _ if families.as_ref().is_some_and(|families| families.contains(name, concept)) => {
                            FormKind::Family
                        }
                        _ if class_words.contains(entity_type, name) => FormKind::ClassWord,
                        _ => FormKind::Preferred,
                    };
                    forms::expand(name, concept, style, |text, case, kind| add(concept, text, case, kind.max(at_best)));
                }
            }
            for (adjective, concept) in adjectives::of_type(dictionary, entity_type) {
                add(dictionary.concept(concept), &adjective, Case::Any, FormKind::Derived);
            }
        }
        Self { index: builder.finish(|(_, _, bits, writing)| [bits, writing]), homonyms: Homonyms::default() }
    }

    pub(super) fn put(&self, writer: &mut ArrayWriter) {
        self.index.put(writer);
    }

    pub(super) fn open(file: &ArrayFile) -> Result<Self> {
        Ok(Self { index: NameIndex::open(file)?, homonyms: Homonyms::default() })
    }

    /// Returns all matches, nested ones too, in order of their starts.
    ///
    /// If a name belongs to several concepts, one that the text also names unambiguously is preferred. For example,
    /// `E. coli` is Entamoeba in a text that has `Entamoeba coli`.
    pub fn find(&self, tokens: &Tokens) -> Vec<Match> {
        let mut found = Vec::new();
        self.index.scan(tokens, |span, mut forms| {
            while let Some(first) = forms.first() {
                let own = of_type(forms, Form::unpack(first).entity_type);
                forms = &forms[own.len()..];
                let own = self.homonyms.forms(own);
                let best = best_fitting(own.leading(), tokens, span);
                found.extend(best.map(|best| Found { span, best, forms: own }));
            }
        });
        let is_part_of_symbol = parts_of_symbols(tokens, &found);
        let doubt_of = |span| match span {
            _ if follows_non(tokens, span) => Some(Doubt::AfterNon),
            _ if ends_in_amount(tokens, span) => Some(Doubt::Amount),
            _ => (is_part_of_symbol(span) || is_part_of_ion(tokens, span)).then_some(Doubt::PartOfSymbol),
        };
        // A name within a longer one says nothing: `lung cancer` must not decide what `small cell lung cancer` means.
        let is_certain = |found: &&Found| {
            let Found { span, best, forms } = found;
            let is_rival = |form: Form| form.concept != best.concept && form.kind < FormKind::ShortGenus;
            best.kind < FormKind::ShortGenus && doubt_of(*span).is_none() && !has(forms, tokens, *span, is_rival)
        };
        let certain: HashSet<_> = outermost(&found).filter(is_certain).map(|found| found.best.concept).collect();
        let choose = |&Found { span, best, ref forms }: &Found| {
            let fits = |form: &Value| Form::unpack(form).fits(tokens, span);
            let supported = match certain.contains(&best.concept) {
                true => Some(best),
                false => forms.first_of(&certain, fits).map(Form::unpack),
            };
            let form = supported.unwrap_or(best);
            let without_support = match form.kind {
                FormKind::Doubtful => Some(Doubt::TwoLetters),
                FormKind::Family => Some(Doubt::FamilyName),
                _ => None,
            };
            let doubt = doubt_of(span).or(without_support.filter(|_| supported.is_none()));
            let is_class_word = form.kind == FormKind::ClassWord;
            let is_rival =
                |other: Form| other.concept != form.concept && other.kind <= form.kind.max(FormKind::Rewritten);
            let has_rivals = supported.is_none() && has(forms, tokens, span, is_rival);
            let is_adjective = form.kind.is_adjective(tokens.slice(span));
            Match {
                span,
                entity_type: form.entity_type,
                concept: form.concept,
                doubt,
                is_class_word,
                is_adjective,
                has_rivals,
            }
        };
        found.iter().map(choose).collect()
    }

    /// Returns the concept of which the whole text is a name, if there is one.
    pub fn lookup(&self, text: &str, entity_type: usize) -> Option<ConceptId> {
        self.lookup_tokens(&Tokens::new(text), entity_type)
    }

    /// The same for a text that is looked up with several types, and so need be split only once.
    pub fn lookup_tokens(&self, tokens: &Tokens, entity_type: usize) -> Option<ConceptId> {
        let forms =
            Some(of_type(self.index.get(tokens), entity_type)).filter(|forms| !forms.is_empty() && tokens.len() > 0)?;
        best_fitting(self.homonyms.forms(forms).leading(), tokens, TokenSpan::new(0, tokens.len()))
            .map(|form| form.concept)
    }

    /// Returns every concept of which the whole text is a name. That of [`Self::lookup`] is first.
    pub fn lookup_all(&self, text: &str, entity_type: usize) -> Vec<ConceptId> {
        let tokens = Tokens::new(text);
        if tokens.len() == 0 {
            return Vec::new();
        }
        let (forms, span) = (of_type(self.index.get(&tokens), entity_type), TokenSpan::new(0, tokens.len()));
        distinct_concepts(best_fitting(forms, &tokens, span).into_iter().chain(fitting(forms, &tokens, span))).collect()
    }

    /// The same, but for names in any capitalisation, and only the first [`MOST_HOMONYMS`].
    pub fn lookup_in_any_case(&self, text: &str, entity_type: usize) -> Vec<ConceptId> {
        let forms = of_type(self.index.get(&Tokens::new(text)), entity_type);
        distinct_concepts(forms.iter().map(Form::unpack)).take(MOST_HOMONYMS).collect()
    }
}

fn of_type(forms: &[Value], entity_type: usize) -> &[Value] {
    let start = |of: usize| forms.partition_point(|form| Form::unpack(form).entity_type < of);
    &forms[start(entity_type)..start(entity_type + 1)]
}

fn distinct_concepts(forms: impl Iterator<Item = Form>) -> impl Iterator<Item = ConceptId> {
    let mut seen = HashSet::default();
    forms.map(|form| form.concept).filter(move |&concept| seen.insert(concept))
}

/// A span, the forms of one entity type that fold like it, and the first of them that fits.
struct Found<'a> {
    span: TokenSpan,
    best: Form,
    forms: Forms<'a>,
}

/// Whether a form that passes the test fits the span.
fn has(forms: &Forms, tokens: &Tokens, span: TokenSpan, test: impl Fn(Form) -> bool) -> bool {
    forms.leading().iter().map(Form::unpack).any(|form| test(form) && form.fits(tokens, span))
}

/// Returns a test for `TTN` in `TTN-AS1`, which is another symbol. `BCR-ABL` keeps both, because each part is a name.
fn parts_of_symbols<'a>(tokens: &'a Tokens, found: &[Found]) -> impl Fn(TokenSpan) -> bool + use<'a> {
    let has_any =
        found.iter().any(|&Found { span, .. }| symbol_after(tokens, span).or(symbol_before(tokens, span)).is_some());
    let (starts, ends): (HashSet<_>, HashSet<_>) =
        if has_any { found } else { &[] }.iter().map(|Found { span, .. }| (span.start, span.end)).unzip();
    move |span| {
        has_any
            && (symbol_after(tokens, span).is_some_and(|start| !starts.contains(&start))
                || symbol_before(tokens, span).is_some_and(|end| !ends.contains(&end)))
    }
}

/// Those that lie within no longer one. `found` is in order of starts, and then of ends.
fn outermost<'a>(found: &'a [Found<'a>]) -> impl Iterator<Item = &'a Found<'a>> {
    let mut reached = 0;
    found.chunk_by(|a, b| a.span.start == b.span.start).flat_map(move |same_start| {
        let end = same_start[same_start.len() - 1].span.end;
        let is_outside = end > reached;
        reached = reached.max(end);
        same_start.iter().filter(move |found| is_outside && found.span.end == end)
    })
}

/// The first form that fits, unless only other concepts have the name in the text's number. MeSH has both `Xanthine` and
/// the class `Xanthines`.
fn best_fitting(forms: &[Value], tokens: &Tokens, span: TokenSpan) -> Option<Form> {
    let first = fitting(forms, tokens, span).next()?;
    if forms.len() == 1 || first.spelling.agrees_in_number(tokens, span) {
        return Some(first);
    }
    let agrees = |form: &Form| form.kind <= FormKind::Rewritten && form.spelling.agrees_in_number(tokens, span);
    let agreeing = || fitting(forms, tokens, span).filter(agrees);
    agreeing().next().filter(|_| agreeing().all(|form| form.concept != first.concept)).or(Some(first))
}

/// Keeps the forms that fit the span. None fits a function word.
fn fitting(forms: &[Value], tokens: &Tokens, span: TokenSpan) -> impl Iterator<Item = Form> {
    let text = tokens.slice(span);
    let is_shouted = || {
        !text.contains(char::is_lowercase)
            && text.len() < 12
            && is_function_word(&text.to_ascii_lowercase())
            && is_in_capitals(tokens, span)
    };
    let forms = if is_function_word(text) || is_shouted() { &[] } else { forms };
    forms.iter().map(Form::unpack).filter(move |form| form.fits(tokens, span))
}

#[cfg(test)]
#[path = "matcher_tests.rs"]
mod tests;
