//! A program that uses every public item that release 2 has added. Every later release must compile and run it unchanged.

use std::path::Path;

use syngen_pipeline::{Error, Mention, Tagger};

pub fn describe(pipeline: &Path, texts: &[&str]) -> Result<Vec<String>, Error> {
    let found: Vec<Vec<Mention>> = Tagger::from_pipeline(pipeline)?.annotate_batch(texts)?;
    let line = |found: Mention| {
        let Mention { concept_ids, link_kind, link_confidence, negated, uncertain, sentence_start, sentence_end, .. } = found;
        let (ids, kind, confidence): (Vec<String>, Option<String>, Option<f32>) = (concept_ids, link_kind, link_confidence);
        let (flags, sentence): ([Option<bool>; 2], [Option<usize>; 2]) = ([negated, uncertain], [sentence_start, sentence_end]);
        format!("{ids:?} {kind:?} {confidence:?} {flags:?} {sentence:?}")
    };
    Ok(found.into_iter().flatten().map(line).collect())
}
