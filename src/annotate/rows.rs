//! Mentions as the columns of `mentions/`.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Int32Array, StringArray};

use super::Mention;
use crate::corpus::Document;
use crate::dictionary::Dictionary;
use crate::store::keys::key_columns;
use crate::text::CharCounter;

pub(crate) fn mentions(
    documents: &[Document],
    mentions: &[Vec<Mention>],
    dictionary: &Dictionary,
    source: &str,
) -> Vec<ArrayRef> {
    let mut rows = Vec::new();
    for (document, mentions) in documents.iter().zip(mentions) {
        let mut counter = CharCounter::new(&document.text);
        rows.extend(mentions.iter().map(|mention| (document, mention, counter.convert(mention.span))));
    }
    let mentions = || rows.iter().map(|&(_, mention, _)| mention);
    let concepts = || mentions().map(|mention| Some(dictionary.concept(mention.link?.concept)));
    let mut columns = key_columns(rows.iter().map(|(document, ..)| document.key(source)));
    columns.extend::<[ArrayRef; _]>([
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|(.., chars)| chars.start as i32))),
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|(.., chars)| chars.end as i32))),
        Arc::new(StringArray::from_iter_values(
            rows.iter().map(|(document, mention, _)| mention.span.of(&document.text)),
        )),
        Arc::new(StringArray::from_iter_values(
            mentions().map(|mention| &dictionary.entity_types[mention.entity_type]),
        )),
        Arc::new(StringArray::from_iter_values(
            rows.iter().map(|(document, mention, _)| document.section_of(mention.span)),
        )),
        Arc::new(Int32Array::from_iter_values(mentions().map(|mention| mention.sentence as i32))),
        Arc::new(Float32Array::from_iter_values(mentions().map(|mention| mention.score))),
        Arc::new(concepts().map(|concept| Some(concept?.id())).collect::<StringArray>()),
        Arc::new(concepts().map(|concept| Some(concept?.preferred_name())).collect::<StringArray>()),
        Arc::new(mentions().map(|mention| Some(mention.link?.score)).collect::<Float32Array>()),
        Arc::new(StringArray::from_iter_values(mentions().map(|mention| mention.evidence.name()))),
    ]);
    columns
}
