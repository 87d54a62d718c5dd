//! Lists whose items share a part of their names: `breast and ovarian cancer`, `hepatitis B and C`, `BRCA1/2`.
//!
//! Such a list is one mention with several concepts. Each item is written out in full, and looked up as a name.

use foldhash::HashSet;

use crate::dictionary::ConceptId;
use crate::lexicon::surroundings::follows_non;
use crate::lexicon::{Match, Matcher};
use crate::text::numerals::{is_number, is_unit, roman_value};
use crate::text::{TokenSpan, Tokens, is_function_word, is_greek};

const MAX_ITEMS: usize = 8;
/// The most tokens in an item, and in the shared part on either side of a list of numbers or letters.
const REACH: usize = 4;

pub(super) struct SharedNames {
    pub span: TokenSpan,
    pub entity_type: usize,
    /// In the order of the items.
    pub concepts: Vec<ConceptId>,
    /// That of the item that is written out in full, or else the first.
    pub main: ConceptId,
}

pub(super) fn find(tokens: &Tokens, names: &[Match], matcher: &Matcher, type_count: usize) -> Vec<SharedNames> {
    let mut lists: Vec<_> = names.iter().filter_map(|name| with_shared_head(tokens, name, matcher)).collect();
    for &sentence in &tokens.sentences {
        let mut position = sentence.start;
        while position + 2 < sentence.end {
            let Some((labels, end)) = labels_from(tokens, position, sentence.end) else {
                position += 1;
                continue;
            };
            let places = TokenSpan::new(position, end);
            lists.extend(
                (0..type_count)
                    .filter_map(|entity_type| with_labels(tokens, sentence, places, &labels, entity_type, matcher)),
            );
            position = end;
        }
    }
    lists.retain(|list| !follows_non(tokens, list.span));
    for list in &mut lists {
        let mut seen = HashSet::default();
        list.concepts.retain(|&concept| seen.insert(concept));
    }
    lists
}

fn is_joint(word: &str) -> bool {
    matches!(word, "and" | "or" | "/" | "," | "&")
}

/// Widens `ovarian cancer` to `breast and ovarian cancer`, if `breast cancer` is a name too.
fn with_shared_head(tokens: &Tokens, name: &Match, matcher: &Matcher) -> Option<SharedNames> {
    let TokenSpan { start, end } = name.span;
    if end - start < 2 || !is_joint(tokens.before(start)) || tokens.before(start) == "," {
        return None;
    }
    let heads = (start + 1..end)
        .filter(|&index| !tokens.is_attached(index))
        .map(|index| tokens.slice(TokenSpan::new(index, end)));
    let earliest = tokens.sentences[tokens.sentence_of(start)].start;
    let item_before = |&(position, _): &(usize, ConceptId)| {
        let last = (earliest..position).rev().take(REACH).find(|&index| !is_joint(tokens.get(index)))?;
        (last + 1 < position).then_some(())?;
        let words = (earliest..=last).rev().take(REACH).take_while(|&index| !is_joint(tokens.get(index)));
        let starts: Vec<_> = words
            .filter(|&index| tokens.is_word(index) && (index == 0 || !tokens.is_joining_hyphen(index - 1)))
            .collect();
        // The longest item wins: `type 1` and not `1`.
        starts.into_iter().rev().filter(|&first| !is_function_word(tokens.get(first))).find_map(|first| {
            let item = tokens.slice(TokenSpan::new(first, last + 1));
            let lookup = |head| matcher.lookup(&format!("{item} {head}"), name.entity_type);
            // An item that names its concept by itself borrows nothing from the next.
            let concept = heads.clone().find_map(lookup)?;
            (matcher.lookup(item, name.entity_type) != Some(concept)).then_some((first, concept))
        })
    };
    let items: Vec<_> = std::iter::successors(Some((start, name.concept)), item_before).take(MAX_ITEMS).collect();
    let concepts = items.iter().rev().map(|&(_, concept)| concept).collect();
    let span = TokenSpan::new(items[items.len() - 1].0, end);
    (items.len() > 1).then_some(SharedNames { span, entity_type: name.entity_type, concepts, main: name.concept })
}

/// What tells the items of a list apart. All of one list are of one kind.
#[derive(Clone, Copy, PartialEq)]
enum LabelKind {
    Number,
    Capital,
    Greek,
}

fn kind_of(label: &str) -> Option<LabelKind> {
    match label.as_bytes() {
        [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'] | [b'0'..=b'9', b'a'..=b'd' | b'A'..=b'D'] => {
            Some(LabelKind::Number)
        }
        [b'A'..=b'Z'] => Some(LabelKind::Capital),
        [b'I' | b'V' | b'X', ..] if roman_value(label).is_some() => Some(LabelKind::Capital),
        _ => is_greek(label).then_some(LabelKind::Greek),
    }
}

/// The labels of a list that starts in this token, such as `1` and `2` in `BRCA1/2`, and the list's end.
fn labels_from<'a>(tokens: &Tokens<'a>, first: usize, limit: usize) -> Option<(Vec<&'a str>, usize)> {
    if tokens.is_word(first + 1) && !matches!(tokens.get(first + 1), "and" | "or") {
        return None;
    }
    let word = tokens.get(first);
    // The first label may end a symbol.
    let digits = &word[word.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    let label = if digits.is_empty() { word } else { digits };
    let (kind, mut labels, mut end, mut closed) = (kind_of(label)?, vec![label], first + 1, None);
    while labels.len() < MAX_ITEMS {
        let Some(mut next) =
            (end..limit).take(REACH + 1).find(|&index| !is_joint(tokens.get(index))).filter(|&next| next > end)
        else {
            break;
        };
        let is_closing = (end..next).any(|index| tokens.get(index) != ",");
        next += usize::from(tokens.is_hyphen(next) && tokens.is_attached(next + 1));
        if next >= limit || kind_of(tokens.get(next)) != Some(kind) || starts_something_else(tokens, next) {
            break;
        }
        labels.push(tokens.get(next));
        end = next + 1;
        // Commas alone make no list: `1,2-dichloroethane`.
        closed = if is_closing { Some((labels.len(), end)) } else { closed };
    }
    let (count, end) = closed?;
    labels.truncate(count);
    Some((labels, end))
}

/// Whether the label is rather an amount, an initial or a prefix: `3 days`, `C. difficile`, `C-reactive`.
fn starts_something_else(tokens: &Tokens, label: usize) -> bool {
    let (next, after) = (tokens.get_or_empty(label + 1), tokens.get_or_empty(label + 2));
    let is_count = is_number(tokens.get(label))
        && !tokens.is_attached(label)
        && (is_unit(next) || matches!(next, "of" | "had" | "with"));
    let is_prefix = tokens.is_joining_hyphen(label + 1) && !tokens.is_attached(label) && !after.ends_with("ed");
    is_count
        || is_prefix
        || next == "." && (is_number(after) && tokens.is_attached(label + 2) || after.starts_with(char::is_lowercase))
}

/// The widest text around the labels with which most of them make a name: `type` and `diabetes` around `1 and 2`.
fn with_labels(
    tokens: &Tokens,
    sentence: TokenSpan,
    places: TokenSpan,
    labels: &[&str],
    entity_type: usize,
    matcher: &Matcher,
) -> Option<SharedNames> {
    let is_in_name =
        |index: &usize| tokens.is_hyphen(*index) || tokens.is_word(*index) && !is_function_word(tokens.get(*index));
    let starts =
        (sentence.start..places.start).rev().take(REACH).take_while(is_in_name).filter(|&index| tokens.is_word(index));
    let lasts = (places.end..sentence.end).take(REACH).take_while(is_in_name).filter(|&index| tokens.is_word(index));
    let [label_start, list_end] =
        [tokens.tokens[places.start].span.end as usize - labels[0].len(), tokens.bytes(places).end as usize];
    let mut best: Option<SharedNames> = None;
    for start in [places.start].into_iter().chain(starts) {
        for end in [places.end].into_iter().chain(lasts.clone().map(|last| last + 1)) {
            let span = TokenSpan::new(start, end);
            let bytes = tokens.bytes(span);
            let (before, after) =
                (&tokens.text[bytes.start as usize..label_start], &tokens.text[list_end..bytes.end as usize]);
            if !before.contains(char::is_alphabetic) && after.is_empty() {
                continue;
            }
            let lookup = |label: &&str| matcher.lookup(&format!("{before}{label}{after}"), entity_type);
            // A list in which only the first item is a name is left to plain matching.
            let later: Vec<_> = labels[1..].iter().filter_map(lookup).collect();
            if later.is_empty() {
                continue;
            }
            let concepts: Vec<_> = lookup(&labels[0]).into_iter().chain(later).collect();
            let rank = |list: &SharedNames| (list.concepts.len(), list.span.range().len());
            let list = SharedNames { span, entity_type, main: concepts[0], concepts };
            let is_enough =
                list.concepts.len() > 1 || before.contains(char::is_alphabetic) && !tokens.is_attached(places.start);
            best =
                if is_enough && best.as_ref().is_none_or(|best| rank(&list) > rank(best)) { Some(list) } else { best };
        }
    }
    best
}
