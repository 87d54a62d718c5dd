use std::path::Path;

use super::*;
use crate::error::{Error, Result};

const MINIMAL: &str = "output: out\ncorpus: a.xml\nentities:\n  disease:\n    dictionary: terms.tsv\n";

fn load(text: &str, overrides: &[&str]) -> Result<Pipeline> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    Pipeline::load(file.path(), &overrides.iter().map(|&text| text.into()).collect::<Vec<_>>(), Defaults::OfFolder)
}

fn error(more: &str, overrides: &[&str]) -> String {
    match load(&format!("{MINIMAL}{more}"), overrides) {
        Err(Error::Usage(message)) => message,
        _ => panic!("expected a usage error"),
    }
}

#[test]
fn paths_are_relative_to_where_they_were_written() {
    let pipeline = load(MINIMAL, &["output=elsewhere"]).unwrap();
    assert_eq!(pipeline.entities["disease"].dictionary[0].path, std::env::temp_dir().join("terms.tsv"));
    assert_eq!(pipeline.output, Path::new("./elsewhere"));
}

#[test]
fn set_reaches_into_lists_and_short_forms() {
    let overrides =
        ["entities.disease.dictionary.0.semantic_types=T047", "corpus.paths=[b, c]", "train.syngen.learning_rate=2e-5"];
    let pipeline = load(MINIMAL, &overrides).unwrap();
    assert_eq!(pipeline.entities["disease"].dictionary[0].semantic_types, ["T047"]);
    assert_eq!(pipeline.corpus.paths.len(), 2);
    assert_eq!(pipeline.train.syngen.learning_rate, 2e-5);
    for short in ["cuda", "[cuda]", "[cuda, cuda:1]"] {
        let device = |overrides| load(&format!("{MINIMAL}device: {short}"), overrides).unwrap().device;
        assert!(device(&["device.name=auto"]).is_auto() && !device(&["device.memory_gb=1"]).is_auto());
    }
}

#[test]
fn variables_are_expanded_but_not_in_comments() {
    let more = "# ${UNSET_1}\ntrain:\n  seed: ${UNSET_2:-7}\n  corpus: [${CARGO_PKG_NAME}/x]\nannotate:\n";
    let train = load(&format!("{MINIMAL}{more}"), &[]).unwrap().train;
    assert_eq!((train.seed, train.corpus.unwrap().paths[0].written.as_str()), (7, "syngen-pipeline/x"));
    assert!(error("train:\n  seed: ${UNSET_3}\n", &[]).contains("line 7: the environment variable UNSET_3 is not set"));
}

#[test]
fn an_unknown_key_gets_its_line_and_the_nearest_key() {
    assert!(
        error("model:\n  metod: syngen\n", &[])
            .ends_with("line 7: unknown key `model.metod`; the nearest known key is `model.method`")
    );
    assert!(error("", &["anotate.threshold=1"]).starts_with("--set anotate.threshold=1: unknown key `anotate`"));
}

#[test]
fn wrong_values_say_what_is_expected() {
    assert!(
        error("annotate: {threshold: 70}", &[]).ends_with("`annotate.threshold` must be a number from 0 to 1, not 70")
    );
    assert!(error("model: {method: magic}", &[]).contains("must be one of dictionary, syngen"));
    assert!(error("version: 2", &[]).ends_with("`version` must be 1, not 2"));
    assert!(error("", &["output="]).contains("`output` is missing"));
    assert!(error("output: again", &[]).contains("line 6: not valid YAML"));
}
