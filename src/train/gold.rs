//! Examples from labelled text. Its mentions also become names of their concepts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;

use super::Example;
use super::example::{Mark, MarkKind};
use crate::corpus::pubtator::read_labelled;
use crate::dictionary::{Dictionary, bare_id};
use crate::error::{Error, Result};
use crate::lexicon::{Lexicon, Trust, trust};
use crate::text::{CharCounter, Glossary};

pub(crate) struct GoldLabels {
    pub examples: Vec<Example>,
    /// All ids in the labels, as they are written there.
    pub ids: Vec<String>,
}

impl GoldLabels {
    /// Labels say better than any unlabelled text which names are mentions.
    pub fn trust(&self, lexicon: &Lexicon) -> Trust {
        let labels = |example: &Example| example.marks.iter().map(|mark| (mark.span, mark.entity_type)).collect();
        trust::from_labels(self.examples.iter().map(|example| (&*example.text, labels(example))), lexicon)
    }
}

/// Reads gold files as examples. Also returns the dictionary, extended with the labelled mentions as names.
pub(crate) fn read(files: &[PathBuf], dictionary: Dictionary) -> Result<(Dictionary, GoldLabels)> {
    let types: HashMap<_, _> = dictionary.entity_types.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let known: HashMap<_, _> = dictionary.concepts().map(|c| ((c.entity_type(), bare_id(c.id())), c.id())).collect();
    // Until the dictionary is extended, a mark's concept is its position in `names`.
    let (mut examples, mut names, mut ids) = (Vec::new(), Vec::new(), BTreeSet::new());
    for file in files {
        for mut gold in read_labelled(file)? {
            let tokens = gold.document.tokens();
            let (glossary, mut counter, mut marks) =
                (Glossary::new(&tokens), CharCounter::new(tokens.text), Vec::new());
            gold.labels.sort_by_key(|label| label.span);
            for label in &gold.labels {
                let (Some(&entity_type), Some(span)) =
                    (types.get(&label.entity_type), tokens.covering(counter.locate(label.span)))
                else {
                    continue;
                };
                ids.extend(label.concept_ids.iter().cloned());
                // `breast and ovarian cancer` has two ids, and is a name of neither.
                let kind = if let [id] = &label.concept_ids[..] {
                    let text = glossary.expand(&tokens, span);
                    names.push((
                        entity_type,
                        known.get(&(entity_type, bare_id(id))).map_or(id.clone(), |&id| id.to_owned()),
                        text.clone(),
                    ));
                    MarkKind::Linked(names.len() as u32 - 1, text)
                } else {
                    MarkKind::Mention
                };
                marks.push(Mark { span: tokens.bytes(span), entity_type, kind });
            }
            examples.extend(Example::of_sentences(&tokens, marks));
        }
    }
    let labelled: BTreeSet<_> =
        examples.iter().flat_map(|example| &example.marks).map(|mark| mark.entity_type).collect();
    if let Some((_, name)) = (0..).zip(&dictionary.entity_types).find(|(index, _)| !labelled.contains(index)) {
        return Err(Error::file(
            &files[0],
            format_args!("`train.gold` must label every entity type, but has no mention of `{name}`"),
        ));
    }
    let dictionary = dictionary.edited(|| true, &names, "gold");
    let positions: HashMap<_, _> = dictionary.concepts().map(|c| ((c.entity_type(), c.id()), c.position)).collect();
    for mark in examples.iter_mut().flat_map(|example| &mut example.marks) {
        if let MarkKind::Linked(concept, _) = &mut mark.kind {
            let (entity_type, id, _) = &names[*concept as usize];
            *concept = positions[&(*entity_type, id.as_str())];
        }
    }
    drop(positions);
    Ok((dictionary, GoldLabels { examples, ids: ids.into_iter().collect() }))
}
