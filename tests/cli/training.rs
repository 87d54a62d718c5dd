use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Project, pubmed};

fn weights(project: &Project, output: &str) -> Vec<u8> {
    fs::read(project.path(output).join("model/weights.safetensors")).unwrap()
}

#[test]
fn the_model_finds_a_name_that_the_dictionary_lacks() {
    let project = Project::with_encoder();
    project.run(&["annotate.max_words=1"]).expect(0, "loss from");
    assert_eq!(project.mentions(&["mention", "evidence"]), ["colitis|dictionary", "pancreitis|model"]);
    project.run(&["annotate.max_words=1", "annotate.exact_matches=false"]).ok();
    assert_eq!(project.mentions(&["mention", "evidence"]), ["colitis|model", "pancreitis|model"]);
}

#[test]
fn only_what_is_stale_is_redone() {
    let project = Project::with_encoder();
    let mut settings = vec!["train.corpus=", "train.syngen.steps=3"];
    project.run(&settings).ok();
    project.write("corpus/b.xml", pubmed(&[(3, "A new file with otitis")]));
    fs::rename(project.path("out/work"), project.path("lost")).unwrap();
    project.run(&settings).expect(0, "files: 1 new; 1 up to date");
    assert_eq!(project.stages(), ["annotate", "compact"]);
    fs::rename(project.path("lost/sample.parquet"), project.path("out/work/sample.parquet")).unwrap();
    for (setting, stages) in [
        ("annotate.batch_pieces=7", &[][..]),
        ("annotate.threshold=0.6", &["annotate", "compact"]),
        ("train.syngen.alpha=0", &["annotate", "compact", "train"]),
        ("train.negatives.filter.quantile=0.2", &["annotate", "compact", "negatives", "train"]),
    ] {
        settings.push(setting);
        project.run(&settings).ok();
        assert_eq!(project.stages(), stages, "{setting}");
    }
}

#[test]
fn the_seed_and_each_regulariser_decide_the_weights() {
    let project = Project::with_encoder();
    let train = |output: &str, setting| {
        project.run(&["--until", "train", "train.syngen.steps=5", &format!("output={output}"), setting]).ok();
        weights(&project, output)
    };
    let first = train("a", "train.seed=1");
    assert!(first == train("b", "train.seed=1"));
    for setting in ["train.seed=2", "train.syngen.alpha=0", "train.syngen.beta=0"] {
        assert!(first != train("b", setting), "{setting}");
    }
}

#[test]
fn the_filter_drops_the_spans_nearest_to_names() {
    let project = Project::with_encoder();
    let dropped = |settings: &[&str]| {
        project.run(&[&["--until", "negatives"], settings].concat()).ok();
        let rows = project.rows("out/negatives.parquet", &["kept", "text"]);
        let mut texts: Vec<_> = rows.iter().filter_map(|row| row.strip_prefix("false|")).map(str::to_owned).collect();
        texts.sort();
        texts
    };
    assert_eq!(dropped(&["train.negatives.filter.distance=0.01"]), ["colitis", "hepatitis"]);
    assert!(dropped(&["train.negatives.filter.quantile=0.5"]).len() > 20);
    assert!(dropped(&["train.negatives.filter.enabled=false"]).is_empty());
}

#[test]
fn a_killed_training_resumes_and_ends_with_the_same_weights() {
    let project = Project::with_encoder();
    let settings = ["--until", "train", "train.syngen.steps=300"];
    project.run(&[&settings[..], &["output=whole"]].concat()).ok();
    let mut command = project.command("run", &[&settings[..], &["train.checkpoint_seconds=0"]].concat());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !project.files("out/work/checkpoints").iter().any(|file| file.extension().is_some_and(|e| e == "safetensors"))
    {
        assert!(child.try_wait().unwrap().is_none(), "the run ended without a checkpoint");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    project.run(&settings).expect(0, "resuming at step");
    assert!(weights(&project, "whole") == weights(&project, "out"));
}

#[test]
fn a_copied_model_needs_nothing_else_and_batches_change_no_mention() {
    let project = Project::with_encoder();
    project.run(&[]).ok();
    let columns = ["doc_id", "start_char", "end_char", "evidence", "concept_id"];
    let expected = project.mentions(&columns);
    fs::rename(project.path("out/model"), project.path("copy")).unwrap();
    for name in ["out", "encoder"] {
        fs::remove_dir_all(project.path(name)).unwrap();
    }
    project.write(
        "pipeline.yaml",
        "output: out\ncorpus: corpus\nmodel: {from: copy}\nannotate: {batch_pieces: 1, cache_spans: 0}",
    );
    project.run(&[]).ok();
    assert_eq!(project.mentions(&columns), expected);
    project.write("copy/weights.safetensors", "cut");
    project.run(&[]).expect(1, "weights.safetensors: the file is damaged");
}
