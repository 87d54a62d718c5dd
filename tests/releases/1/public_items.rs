//! A program that uses every public item of release 1. Every later release must compile and run it unchanged.

use std::path::Path;
use std::process::ExitCode;

use syngen_pipeline::{Error, Mention, Tagger};

const _: fn() -> ExitCode = syngen_pipeline::main;

/// The mentions in a text, a line each.
pub fn describe(model: &Path, text: &str) -> Result<Vec<String>, Box<dyn std::error::Error + Send + Sync>> {
    let missing: Result<Tagger, Error> = Tagger::open("there is no such folder");
    let error = missing.err().ok_or("a missing model was opened")?;
    assert!(error.to_string().contains("there is no such folder") && !format!("{error:?}").is_empty());

    let tagger = std::sync::Arc::new(Tagger::open(model)?);
    let (shared, owned) = (tagger.clone(), text.to_owned());
    let found: Vec<Mention> = std::thread::spawn(move || shared.annotate(&owned)).join().expect("no panic")?;
    assert_eq!(found, tagger.annotate(text)?);

    let line = |found: &Mention| {
        let Mention {
            start_char, end_char, mention, entity_type, score, concept_id, concept_name, link_score, evidence, ..
        } = found.clone();
        let _: ([usize; 2], f32, Option<f32>) = ([start_char, end_char], score, link_score);
        let [id, name]: [Option<String>; 2] = [concept_id, concept_name];
        let [mention, entity_type, evidence]: [String; 3] = [mention, entity_type, evidence];
        assert_eq!(serde_json::json!(found)["mention"], mention);
        format!("{start_char} {end_char} {mention} {entity_type} {evidence} {id:?} {name:?} {link_score:?}")
    };
    Ok(found.iter().map(line).collect())
}
