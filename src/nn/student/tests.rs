use std::sync::Arc;

use super::compiled::instruction_sets;
use crate::nn::params::WeightSource;
use crate::nn::tokenizer::Tokenizer;
use crate::nn::{Arithmetic, Devices, Passage, Student, StudentNetwork};

#[test]
fn every_instruction_set_gives_the_same_bits_and_nearly_burns_scores_across_blocks_and_after_saving() {
    let tokenizer = Tokenizer::new("[UNK]\n[CLS]\n[SEP]\ngout\ncol\n##itis\n,".into(), true, 7).unwrap();
    let mut source = WeightSource::random(1);
    let pieces = source.take("", [7, 20], 1.0).unwrap();
    let mut network = StudentNetwork::with_pieces(pieces, Arc::new(tokenizer), 2, 1, &Devices::default()).unwrap();
    for param in &mut network.params.list {
        param.tensor = param.tensor.clone() + source.take("", param.tensor.dims(), 0.03).unwrap();
    }
    let vocabulary = ["", "gout", "Colitis", ",", "β2", "NaCl", "pneumonoultramicroscopicsilicovolcanoconiosis"];
    let passage = Passage {
        words: (0..1000).map(|at| (vocabulary[(at * at / 3 + at) % 7], at % 5 == 0)).collect(),
        spans: (4..980)
            .flat_map(|at| [at..at + 1, at - 4..at + 2, at..at + 3, at..at + 20])
            .chain([999..1000, 998..1000])
            .collect(),
    };
    let expected = network.probabilities(&passage);
    assert!(expected.iter().any(|&score| score > 0.3) && expected.iter().any(|&score| score < 0.1));
    let folder = tempfile::tempdir().unwrap();
    network.compile().save(folder.path()).unwrap();
    for (arithmetic, tolerance) in [(Arithmetic::Floats, 1e-4), (Arithmetic::Bytes, 0.1)] {
        let student = Student::load(folder.path(), 2, arithmetic).unwrap();
        let found = student.score(&passage, 0.0);
        assert_eq!(found.len(), expected.len());
        let error =
            |&(span, entity_type, score): &(usize, usize, f32)| (score - expected[2 * span + entity_type]).abs();
        let (mean, largest) =
            (found.iter().map(error).sum::<f32>() / found.len() as f32, found.iter().map(error).fold(0.0, f32::max));
        assert!(mean < tolerance / 10.0 && largest < tolerance, "{mean} and {largest}");
        for instructions in instruction_sets() {
            assert!(student.score_with(instructions, &passage, 0.0) == found, "{}", instructions.1.name);
        }
    }
}
