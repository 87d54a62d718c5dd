//! The abbreviations that a document defines, and the places where it uses them.

use foldhash::HashMap;

use super::{Definition, TokenSpan, Tokens, definitions};

/// A document's abbreviations, and where it uses them.
#[derive(Default)]
pub(crate) struct Glossary {
    pub definitions: Vec<Definition>,
    /// Each use of a short form, in order, with the position in `definitions` of the definition that applies to it.
    pub uses: Vec<(TokenSpan, usize)>,
}

impl Glossary {
    pub fn new(tokens: &Tokens) -> Self {
        let definitions = definitions(tokens);
        if definitions.is_empty() {
            return Self::default();
        }
        // `lengths` maps a first token to the lengths, in tokens, of the short forms that start with it. `defined` maps
        // a short form to its definitions, in order.
        let mut lengths: HashMap<&str, Vec<usize>> = HashMap::default();
        let mut defined: HashMap<&str, Vec<usize>> = HashMap::default();
        for (index, definition) in definitions.iter().enumerate() {
            let lengths = lengths.entry(singular(tokens.get(definition.short.start))).or_default();
            lengths.extend(Some(definition.short.range().len()).filter(|length| !lengths.contains(length)));
            defined.entry(singular(tokens.slice(definition.short))).or_default().push(index);
        }
        let mut uses = Vec::new();
        let first_byte = |index: usize| usize::from(tokens.text.as_bytes()[tokens.tokens[index].span.start as usize]);
        let mut may_start = [false; 256];
        definitions.iter().for_each(|definition| may_start[first_byte(definition.short.start)] = true);
        for start in (0..tokens.len()).filter(|&start| may_start[first_byte(start)]) {
            for length in lengths
                .get(singular(tokens.get(start)))
                .into_iter()
                .flatten()
                .filter(|&length| start + length <= tokens.len())
            {
                let span = TokenSpan::new(start, start + length);
                if let Some(indices) = defined.get(singular(tokens.slice(span))) {
                    // The latest definition so far applies. A use before any, as in a title, takes the first.
                    let index = indices
                        [indices.partition_point(|&index| definitions[index].short.start <= start).saturating_sub(1)];
                    if is_use(tokens, span, definitions[index]) {
                        uses.push((span, index));
                    }
                }
            }
        }
        Self { definitions, uses }
    }

    /// The uses that lie within a span.
    pub fn uses_in(&self, span: TokenSpan) -> impl Iterator<Item = (TokenSpan, Definition)> {
        let from_start = self.uses[self.uses.partition_point(|(at, _)| at.start < span.start)..].iter();
        let inside =
            from_start.take_while(move |(at, _)| at.start < span.end).filter(move |(at, _)| at.end <= span.end);
        inside.map(|&(at, index)| (at, self.definitions[index]))
    }

    /// Whether the span is exactly one use of a short form.
    pub fn is_short_form(&self, span: TokenSpan) -> bool {
        self.uses_in(span).any(|(at, _)| at == span)
    }

    /// The span's text with its short forms written out.
    pub fn expand(&self, tokens: &Tokens, span: TokenSpan) -> String {
        let (mut text, mut position) = (String::new(), tokens.bytes(span).start as usize);
        for (at, definition) in self.uses_in(span) {
            let bytes = tokens.bytes(at);
            if let Some(between) = tokens.text.get(position..bytes.start as usize) {
                text.extend([between, tokens.slice(definition.long)]);
                position = bytes.end as usize;
            }
        }
        text + &tokens.text[position..tokens.bytes(span).end as usize]
    }
}

fn singular(short: &str) -> &str {
    short.strip_suffix('s').filter(|one| one.len() > 1 && !one.ends_with(char::is_lowercase)).unwrap_or(short)
}

/// Whether an occurrence of a short form's text is really a use of it. A single letter must stand alone, because it
/// could also be an initial, a unit or a part of another name.
fn is_use(tokens: &Tokens, span: TokenSpan, definition: Definition) -> bool {
    let is_in_long_form = span.start < definition.long.end && definition.long.start < span.end;
    let stands_alone = || {
        let next = if span.end < tokens.len() { tokens.get(span.end) } else { "" };
        let starts_sentence = tokens.sentences[tokens.sentence_of(span.start)].start == span.start;
        !matches!(next, "." | "=" | "<" | ">" | "-") && !tokens.is_attached(span.start) && !starts_sentence
    };
    let is_in_one_sentence =
        || span.range().len() == 1 || tokens.sentence_of(span.start) == tokens.sentence_of(span.end - 1);
    span == definition.short
        || !is_in_long_form && is_in_one_sentence() && (tokens.slice(span).len() > 1 || stands_alone())
}
