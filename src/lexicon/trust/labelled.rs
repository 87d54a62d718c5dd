//! Trust from labelled text: how often each name that may be doubted is labelled as a mention.

use std::collections::BTreeMap;

use super::table::key;
use super::{NameTrust, Trust};
use crate::lexicon::{Doubt, Lexicon};
use crate::text::{ByteSpan, Tokens, is_ordinary_word, is_short_symbol};

/// Each text comes with the spans and types of its mentions. A name inside a longer mention tells nothing.
pub(crate) fn from_labels<'a>(
    texts: impl Iterator<Item = (&'a str, Vec<(ByteSpan, usize)>)>,
    lexicon: &Lexicon,
) -> Trust {
    let mut rows = BTreeMap::new();
    for (text, labels) in texts {
        let tokens = Tokens::new(text);
        for found in lexicon.matcher.find(&tokens).into_iter().filter(|found| found.doubt.is_none()) {
            let (span, name, key) = (tokens.bytes(found.span), tokens.slice(found.span), key(&tokens, &found));
            let doubt = match name {
                _ if found.is_class_word => Doubt::ClassWord,
                _ if found.is_adjective => Doubt::Adjective,
                name if is_ordinary_word(name) => Doubt::OrdinaryWord,
                name if is_short_symbol(name) => Doubt::ShortSymbol,
                _ => continue,
            };
            let is_labelled = labels.contains(&(span, found.entity_type));
            let overlaps = |&(label, entity_type): &(ByteSpan, usize)| {
                entity_type == found.entity_type && label.start < span.end && span.start < label.end
            };
            if is_labelled || !labels.iter().any(overlaps) {
                let (.., [occurrences, labelled]) = rows.entry(key).or_insert((name, doubt, [0, 0]));
                (*occurrences, *labelled) = (*occurrences + 1, *labelled + usize::from(is_labelled));
            }
        }
    }
    let rows = rows.into_iter().map(|(key, (name, doubt, [occurrences, labelled]))| NameTrust {
        entity_type: key.entity_type,
        name: name.to_owned(),
        has_capitals: Some(key.has_capitals),
        occurrences,
        // With half a label in advance, one unlabelled occurrence does not drop a name, and two do.
        trust: (labelled as f32 + 0.5) / (occurrences + 1) as f32,
        doubt,
    });
    Trust::new(rows.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dictionary::Dictionary;

    #[test]
    fn only_a_doubtful_name_that_the_labels_pass_over_loses_trust() {
        let lexicon = Lexicon::new(Dictionary::of(&[("t", "1", "death"), ("t", "2", "pain"), ("t", "3", "varicella")]));
        let texts = [("pain, varicella, death", vec![(ByteSpan::new(0, 4), 0)]), ("death", Vec::new())];
        let trust = from_labels(texts.into_iter(), &lexicon);
        let rows: BTreeMap<_, _> = trust.rows().iter().map(|row| (&*row.name, row.trust < 0.2)).collect();
        assert_eq!(rows, [("death", true), ("pain", false)].into());
    }
}
