//! The encoder against Hugging Face transformers. The scripts in `tests/reference` make the expected values.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::pretrained::Pooling;
use super::{Devices, Encoder, EncoderSource, Packed};

const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference");

#[derive(Deserialize)]
struct Expected {
    text: String,
    pieces: Vec<u32>,
    first_piece: Vec<f32>,
    mean: Vec<f32>,
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

/// Compares pieces and embeddings with the expected ones: with both poolings for a batch, and for one text alone.
/// `pooling` is the one that should be detected from the encoder's files.
fn assert_matches(name: &str, expected: &Path, pooling: Pooling, devices: &Devices) {
    let cases: Vec<Expected> = serde_json::from_slice(&fs::read(expected).unwrap()).unwrap();
    let mut encoder = Encoder::pretrained(&EncoderSource::named(name), devices).unwrap();
    assert_eq!(encoder.config.pooling, pooling, "{name}");
    for case in &cases {
        assert_eq!(encoder.sequence(&encoder.word_pieces(&case.text)), case.pieces, "{name}: {}", case.text);
    }
    for (pooling, cases) in [(Pooling::Cls, &cases[..]), (Pooling::Mean, &cases[..]), (Pooling::Mean, &cases[..1])] {
        encoder.config.pooling = pooling;
        let batch = Packed::batches(cases.iter().map(|case| &case.pieces), usize::MAX).next().unwrap();
        let vectors =
            cases.iter().flat_map(|case| if pooling == Pooling::Cls { &case.first_piece } else { &case.mean });
        let difference = largest_difference(&encoder.embed(&batch), &vectors.copied().collect::<Vec<_>>());
        println!("{name}, {pooling:?} of {}: {difference:e}", cases.len());
        assert!(difference < 1e-4);
    }
}

fn assert_all_match(parent: &Path, count: usize, devices: &Devices) {
    let folders: Vec<_> = fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(folders.len(), count);
    for folder in folders {
        assert_matches(folder.to_str().unwrap(), &folder.join("expected.json"), Pooling::Cls, devices);
    }
}

#[test]
fn tiny_encoders_in_the_published_layouts_match_transformers_on_both_paths() {
    for devices in [Devices::default(), Devices::portable(1, false)] {
        assert_all_match(&Path::new(REFERENCE).join("encoders"), 4, &devices);
    }
}

#[test]
#[ignore = "needs all-MiniLM-L6-v2, from the hub or from the cache under HF_HOME"]
fn minilm_matches_transformers_on_both_paths() {
    let (name, expected) = ("sentence-transformers/all-MiniLM-L6-v2", Path::new(REFERENCE).join("minilm.json"));
    for devices in [Devices::default(), Devices::portable(1, false)] {
        assert_matches(name, &expected, Pooling::Mean, &devices);
    }
}

#[test]
#[ignore = "needs the folder that make_encoders.py writes, in SYNGEN_ENCODERS"]
fn full_size_encoders_in_the_published_layouts_match_transformers() {
    let parent = std::path::absolute(std::env::var_os("SYNGEN_ENCODERS").expect("SYNGEN_ENCODERS is set")).unwrap();
    assert_all_match(&parent, 5, &Devices::default());
    for (name, copy) in [("cased", "like-biobert"), ("uncased", "like-pubmedbert")] {
        let expected = parent.join(copy).join("expected.json");
        assert_matches(&format!("google-bert/bert-base-{name}"), &expected, Pooling::Cls, &Devices::default());
    }
}
