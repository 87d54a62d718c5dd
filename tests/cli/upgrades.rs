//! `run --upgrade`, recorded defaults, and folders from newer releases.

use std::fs;

use crate::releases::shapes;
use crate::support::{Outcome, Project, pubmed};

fn formats(project: &Project) -> Vec<String> {
    let of_table = |table| shapes(project, &format!("out/{table}")).into_iter().map(|(format, _)| format);
    ["documents", "mentions", "keys"].into_iter().flat_map(of_table).collect()
}

fn logged(project: &Project, change: &str) -> Vec<String> {
    let rows = project.rows("out/changes", &["change", "doc_id"]);
    rows.iter().filter_map(|row| Some(row.strip_prefix(change)?[1..].to_owned())).collect()
}

#[test]
fn an_upgrade_retrains_and_reannotates_once_and_keeps_the_old_weights() {
    let project = Project::frozen(1, "joint");
    let old = fs::read(project.path("out/model/weights.safetensors")).unwrap();
    let plan = project.run(&["--upgrade", "--dry-run"]).ok().stdout;
    assert!(plan.contains("train: to do (the folder is being upgraded)") && !project.path("out/format.json").exists());
    project.run(&["--upgrade"]).expect(0, "3 annotated by an earlier release").expect(0, "syngen: 120 steps");
    assert_eq!(formats(&project), ["2"; 3]);
    assert_eq!(logged(&project, "re-annotated"), ["n1", "1", "2", "3", "5"]);
    assert_eq!(project.json("out/model/model.json")["defaults"]["train"]["encoder_depth"], 0.5);
    assert_eq!(fs::read(project.files("out/work/models")[0].join("weights.safetensors")).unwrap(), old);
    for arguments in [&["--upgrade"][..], &[]] {
        assert!(!project.run(arguments).ok().stderr.contains("upgrade") && project.stages().is_empty());
    }
    project.call("verify", &[]).ok();
}

#[test]
fn an_upgrade_that_is_killed_at_any_step_is_finished_by_the_next() {
    let old = Project::frozen(1, "dictionary");
    let rows = old.mentions(&["doc_id", "mention", "concept_id"]);
    for step in 1.. {
        let project = old.copy();
        let killed = Outcome::of(project.command("run", &["--upgrade"]).env("SYNGEN_FAULT", format!("exit:{step}")));
        if killed.status == 0 {
            return assert!(step > 40);
        }
        // Cron may come first, without the flag. It leaves the folder whole in one format or the other.
        if step % 2 == 0 {
            project.run(&[]).ok();
            assert!(formats(&project) == ["1"; 3] || formats(&project) == ["2"; 3], "step {step}");
            assert_eq!(project.mentions(&["doc_id", "mention", "concept_id"]), rows);
        }
        project.run(&["--upgrade"]).ok();
        assert_eq!(
            (formats(&project), logged(&project, "re-annotated").len()),
            (vec!["2".into(); 3], 5),
            "step {step}"
        );
        assert_eq!(project.mentions(&["doc_id", "mention", "concept_id"]), rows);
        project.call("verify", &[]).ok();
    }
}

#[test]
fn an_upgrade_whose_training_fails_leaves_a_folder_that_goes_on_as_before() {
    let project = Project::frozen(1, "syngen");
    let before = project.snapshot(&["out/mentions", "out/model/weights.safetensors"]);
    project
        .run(&["--upgrade", "train.negatives={boundary_share: 0, filter: {distance: 1000}}"])
        .expect(1, "no negatives");
    project.run(&[]).expect(0, "train: up to date").expect(0, "annotate: up to date");
    assert_eq!(project.snapshot(&["out/mentions", "out/model/weights.safetensors"]), before);
}

#[test]
fn a_shard_without_its_input_gets_the_new_format_and_is_annotated_when_that_returns() {
    let project = Project::frozen(1, "dictionary");
    let rows = project.mentions(&["doc_id", "mention"]);
    fs::rename(project.path("corpus/notes.jsonl"), project.path("notes.jsonl")).unwrap();
    project.run(&["--upgrade"]).expect(0, "1 shards were not annotated again");
    assert_eq!((formats(&project), project.mentions(&["doc_id", "mention"])), (vec!["2".into(); 3], rows));
    project.call("verify", &[]).ok();
    fs::rename(project.path("notes.jsonl"), project.path("corpus/notes.jsonl")).unwrap();
    project.run(&[]).expect(0, "annotate: to do (files: 1 ");
}

#[test]
fn a_folder_keeps_the_defaults_that_it_was_made_with_until_it_is_upgraded() {
    let project = Project::with_encoder();
    project.run(&["train.syngen.alpha=0.3", "annotate.threshold=0.6"]).ok();
    // As if an earlier program had had these values as its defaults.
    project.edit_json("out/format.json", |record| {
        record["defaults"]["train"]["syngen"]["alpha"] = 0.3.into();
        record["defaults"]["annotate"]["threshold"] = 0.6.into();
    });
    project.run(&[]).expect(0, "`run --upgrade`");
    assert!(project.stages().is_empty());
    project.run(&["--upgrade"]).expect(0, "changed: SynGen settings");
    assert_eq!(project.json("out/format.json")["defaults"]["annotate"]["threshold"], 0.8);
}

#[test]
fn what_a_newer_release_wrote_is_refused_untouched() {
    let finished = Project::new();
    finished.write("corpus/a.xml", pubmed(&[(1, "gout")]));
    finished.run(&[]).ok();
    for file in ["out/format.json", "out/model/model.json", &finished.all_files("out/manifest")[0]] {
        let project = finished.copy();
        project.write(file, r#"{"format_version": 99, "shape": "unknown"}"#);
        let before = project.snapshot(&[""]);
        for (command, arguments) in
            [("run", &[][..]), ("run", &["--upgrade"]), ("compact", &[]), ("status", &[]), ("tag", &["a"])]
        {
            project.call(command, arguments).expect(1, "format version 99");
        }
        assert_eq!(project.snapshot(&[""]), before);
    }
    finished.edit_json("out/model/model.json", |card| card["format_version"] = 99.into());
    finished.run(&["model.from=out/model", "output=other"]).expect(1, "newer release");
}

#[test]
fn two_trainings_with_one_recipe_are_two_models() {
    let project = Project::with_encoder();
    // The number of threads is in no recipe, but it changes the weights.
    project.run(&["--until", "train", "--threads", "1", "output=one"]).ok();
    project.run(&["--until", "train", "--threads", "2", "output=two"]).ok();
    assert_eq!(project.json("one/model/model.json")["made_from"], project.json("two/model/model.json")["made_from"]);
    project.run(&["model.from=one/model"]).ok();
    project.run(&["model.from=two/model"]).expect(0, "1 annotated by another model");
}
