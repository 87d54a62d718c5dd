use std::sync::Arc;

use burn::tensor::activation::sigmoid;
use pulp::Arch;

use super::inputs::Inputs;
use crate::nn::params::WeightSource;
use crate::nn::tensors::values;
use crate::nn::tokenizer::Tokenizer;
use crate::nn::{Devices, Passage, Student, StudentNetwork};

/// Returns the instruction sets that this processor can run.
fn instruction_sets() -> Vec<Arch> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all
}

#[test]
fn every_instruction_set_gives_burns_scores_across_blocks_and_after_saving() {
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
    let expected = values(sigmoid(network.logits(&network.params, &Inputs::of_whole(&passage, &network.tokenizer))));
    assert!(expected.iter().any(|&score| score > 0.3) && expected.iter().any(|&score| score < 0.1));
    let folder = tempfile::tempdir().unwrap();
    network.compile().unwrap().save(folder.path()).unwrap();
    let student = Student::load(folder.path(), 2, &Devices::default()).unwrap();
    for arch in instruction_sets() {
        let found = student.score_with(arch, &passage, 0.0);
        assert_eq!(found.len(), expected.len());
        for (span, entity_type, score) in found {
            assert!((score - expected[2 * span + entity_type]).abs() < 1e-4, "{arch:?}: span {span}");
        }
    }
}
