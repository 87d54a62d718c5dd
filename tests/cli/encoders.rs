//! Encoders in folders. `src/model/parity_tests.rs` compares their results with transformers'.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Project;

/// With a tiny encoder from `tests/reference`.
pub fn project_with(layout: &str) -> Project {
    let project = Project::with_encoder();
    fs::remove_dir_all(project.path("encoder")).unwrap();
    for file in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference/encoders").join(layout)).unwrap()
    {
        let file = file.unwrap();
        project.write(&format!("encoder/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    project.write("pipeline.yaml", project.read("pipeline.yaml").replace("steps: 60", "steps: 2"));
    project
}

fn casing_and_pooling(project: &Project) -> Value {
    let saved: Value = serde_json::from_str(&project.read("out/model/encoder.json")).unwrap();
    json!([saved["lowercase"], saved["pooling"]])
}

#[test]
fn settings_beat_the_files_and_the_files_beat_the_vocabulary() {
    let project = project_with("like-biobert");
    project.run(&[]).ok();
    assert_eq!(casing_and_pooling(&project), json!([false, "cls"]));
    project.write("encoder/tokenizer_config.json", r#"{"do_lower_case": true}"#);
    project.write("encoder/1_Pooling/config.json", r#"{"pooling_mode": "mean"}"#);
    project.run(&[]).expect(0, "do_lower_case is true, but the vocabulary is cased");
    assert_eq!(casing_and_pooling(&project), json!([true, "mean"]));
    project.write("encoder/1_Pooling/config.json", r#"{"pooling_mode_max_tokens": true}"#);
    project.run(&[]).expect(1, "the pooling is max_tokens: set the encoder's `pooling`");
    for pooling in ["mean", "cls"] {
        project.run(&["model.encoder.lowercase=false", &format!("model.encoder.pooling={pooling}")]).ok();
        assert_eq!(casing_and_pooling(&project), json!([false, pooling]));
    }
}

#[test]
fn an_encoder_that_does_not_fit_its_configuration_is_refused() {
    let project = project_with("like-scibert");
    let config = project.read("encoder/config.json");
    for (old, new, message) in [
        (
            "layers\": 1",
            "layers\": 2",
            "pytorch_model.bin: the tensor encoder.layer.1.attention.self.query.weight is missing",
        ),
        ("size\": 12", "size\": 13", "dense.weight has the shape [12, 8], but the configuration needs [13, 8]"),
        ("{", "{\"model_type\": \"gpt2\", ", "config.json: the architecture is gpt2"),
        ("{", "{\"architectures\": [\"RobertaModel\"], ", "the architecture is RobertaModel"),
        ("gelu", "relu", "hidden_act is relu"),
    ] {
        project.write("encoder/config.json", config.replace(old, new));
        project.run(&[]).expect(1, message);
    }
}

#[test]
fn damaged_weights_are_refused_by_name() {
    for layout in ["like-biobert", "like-pubmedbert"] {
        let (project, file) = (project_with(layout), "encoder/pytorch_model.bin");
        let whole = fs::read(project.path(file)).unwrap();
        for content in [&whole[..0], &whole[..40], &whole[..whole.len() / 2], &whole[..whole.len() - 30], b"<html>"] {
            project.write(file, content);
            project.run(&[]).expect(1, "pytorch_model.bin: not a whole PyTorch checkpoint");
        }
        project.write(file, "version https://git-lfs.github.com/spec/v1\nsize 435780550\n");
        project.run(&[]).expect(1, "run `git lfs pull`");
        fs::remove_file(project.path(file)).unwrap();
        project.run(&[]).expect(1, "it has no model.safetensors or pytorch_model.bin");
    }
}
