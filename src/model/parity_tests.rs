//! The encoder against Hugging Face transformers. `tests/reference/make_minilm.py` makes the expected values.

use serde::Deserialize;

use super::params::values;
use super::{Encoder, EncoderSource, Packed};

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

#[test]
#[ignore = "needs all-MiniLM-L6-v2, from the hub or from the cache under HF_HOME"]
fn minilm_matches_transformers_alone_and_in_a_batch() {
    let cases: Vec<Expected> = serde_json::from_str(include_str!("../../tests/reference/minilm.json")).unwrap();
    let encoder = Encoder::pretrained(&EncoderSource::Hub("sentence-transformers/all-MiniLM-L6-v2".into())).unwrap();
    let mut together = Packed::default();
    for case in &cases {
        assert_eq!(encoder.sequence(&encoder.word_pieces(&case.text)), case.pieces, "{}", case.text);
        let mut alone = Packed::default();
        alone.push(&case.pieces);
        together.push(&case.pieces);
        let pieces = values(encoder.bert.forward(&encoder.params, &alone));
        assert!(largest_difference(&pieces[..encoder.width()], &case.first_piece) < 1e-4, "{}", case.text);
        assert!(largest_difference(&encoder.embed(&alone), &case.mean) < 1e-4, "{}", case.text);
    }
    let means: Vec<f32> = cases.into_iter().flat_map(|case| case.mean).collect();
    assert!(largest_difference(&encoder.embed(&together), &means) < 1e-4);
}
