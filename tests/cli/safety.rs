//! No command destroys a model, an input or a file of the user's.

use std::fs;

use crate::support::{Project, pubmed};

const GOLD: &str = "1|t|Patients with colitis.\n1\t14\t21\t\tDisease\t1\n";

fn finished() -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "gout")]));
    project.run(&[]).ok();
    project
}

#[test]
fn scoring_other_settings_leaves_the_model_its_text_and_its_shards() {
    let project = Project::with_encoder();
    project.write("gold.txt", GOLD);
    project.run(&[]).ok();
    let kept =
        ["out/model", "out/mentions", "out/manifest", "out/work/sample.parquet", "out/negatives.parquet", "out/runs"];
    let before = project.snapshot(&kept);
    for (command, setting) in [
        ("eval", "model.method=dictionary"),
        ("tune", "train.seed=2"),
        ("report", "train.documents=5"),
        ("eval", "train.syngen.steps=5"),
    ] {
        project.call(command, &["--gold", "gold.txt", setting]).ok();
        assert_eq!(project.snapshot(&kept), before, "{command}");
    }
    assert_eq!(project.call("status", &["--json"]).json()["consistent"], true);
    // Neither a second look nor a run with those settings trains again.
    let again = project.call("eval", &["--gold", "gold.txt", "train.syngen.steps=5"]).ok().stderr;
    assert!(!again.contains("5 steps"));
    project.run(&["train.syngen.steps=5"]).expect(0, "1 annotated by another model");
    assert_eq!(project.stages(), ["annotate", "compact"]);
}

#[test]
fn going_back_from_a_first_look_costs_no_training() {
    for project in [Project::with_encoder(), Project::frozen(1, "distilled")] {
        project.run(&[]).ok();
        project.write("out/model/notes.txt", "mine");
        // The order in which a release adds numbers up may change a score's last digit.
        let scored = || -> (Vec<String>, Vec<f32>) {
            (project.mentions(&["mention"]), project.mentions(&["score"]).iter().map(|s| s.parse().unwrap()).collect())
        };
        let (model, (mentions, scores)) = (project.snapshot(&["out/model"]), scored());
        for _ in 0..2 {
            project.run(&["model.method=dictionary"]).ok();
            assert_eq!(project.json("out/model/model.json")["method"], "dictionary");
            project.run(&[]).expect(0, "train: not needed");
            assert_eq!(project.stages(), ["annotate", "compact"]);
            let (mentions_now, scores_now) = scored();
            assert_eq!((&project.snapshot(&["out/model"]), &mentions_now), (&model, &mentions));
            assert!(scores.iter().zip(&scores_now).all(|(then, now)| (then - now).abs() < 1e-5));
        }
        assert!(project.files("out/work/models").is_empty());
    }
}

#[test]
fn the_users_own_files_in_the_output_folder_are_left_alone() {
    for taken in ["model/thesis.txt", "model/model.json", "model", "concepts.parquet", "views.sql", "work/joint/a"] {
        let project = Project::new();
        project.write("corpus/a.xml", pubmed(&[(1, "gout")]));
        project.write(&format!("out/{taken}"), "{}");
        project.run(&[]).expect(1, "not written by syngen-pipeline");
        assert_eq!(project.all_files("out"), [format!("out/{taken}")]);
    }
    let project = finished();
    let own = [
        "out/ledger/2026.xlsx",
        "out/documents/mine-20260101.parquet",
        "out/manifest/cargo-20260101.json",
        "out/.draft.partial",
    ];
    own.iter().for_each(|name| project.write(name, "mine"));
    project.append("terms.tsv", "D:4\tMumps\n");
    project.run(&["--prune"]).ok();
    assert!(own.iter().all(|name| project.read(name) == "mine"));
}

#[test]
fn a_pipeline_warns_before_it_replaces_the_model_of_another() {
    let project = finished();
    project.append("terms.tsv", "D:4\tMumps\n");
    assert_eq!(project.run(&["--quiet"]).ok().stderr, "");
    fs::rename(project.path("pipeline.yaml"), project.path("first.yaml")).unwrap();
    project.write("pipeline.yaml", project.read("first.yaml"));
    let mut first = std::process::Command::new(env!("CARGO_BIN_EXE_syngen-pipeline"));
    crate::support::Outcome::of(first.args(["run", "first.yaml"]).current_dir(project.path(""))).ok();
    assert_eq!(project.run(&["--quiet"]).ok().stderr, "", "sharing one model is fine");
    project.write("other.txt", "gout\n");
    project.run(&["--quiet", "entities.disease.dictionary=other.txt"]).expect(0, "first.yaml uses");
}

#[test]
fn a_dictionary_beside_a_borrowed_model_gets_a_warning() {
    let project = finished();
    let borrowing = ["--quiet", "model.from=out/model", "output=other"];
    project.run(&borrowing).expect(0, "warning: `entities.disease.dictionary` is ignored");
    assert_eq!(project.run(&[&borrowing[..], &["entities.disease={block: gout}"]].concat()).ok().stderr, "");
}

#[test]
fn a_result_is_never_written_over_an_input_or_the_output() {
    let project = finished();
    project.write("gold.txt", GOLD);
    let before = project.snapshot(&[""]);
    for file in [
        "terms.tsv",
        "corpus/../pipeline.yaml",
        "corpus/a.xml",
        "out/model/model.json",
        &project.all_files("out/keys")[0],
    ] {
        project.call("export", &["--format", "synonyms", "--to", file]).expect(2, "would overwrite");
        project.call("report", &["--to", file]).expect(2, "would overwrite");
        project.run(&["--prometheus", file]).expect(2, "would overwrite");
    }
    project.call("report", &["--gold", "gold.txt", "--to", "gold.txt"]).expect(2, "would overwrite an input");
    assert_eq!(project.snapshot(&[""]), before);
}

#[cfg(unix)]
#[test]
fn a_result_is_written_through_a_link_or_a_pipe() {
    use std::os::unix::fs::{FileTypeExt, symlink};
    let project = finished();
    symlink("terms.tsv", project.path("to-input")).unwrap();
    project.call("report", &["--to", "to-input"]).expect(2, "would overwrite an input");
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    fs::create_dir(project.path("links")).unwrap();
    for name in ["file", "pipe"] {
        symlink(format!("../{name}"), project.path(&format!("links/{name}"))).unwrap();
    }
    for (command, options, text) in [
        ("export", &["--format", "csv", "--to"][..], "gout"),
        ("report", &["--to"], "<html"),
        ("run", &["--prometheus"], "syngen_run_success"),
    ] {
        let write = |to| project.call(command, &[options, &[to]].concat()).ok();
        write("links/file");
        assert!(project.path("links/file").is_symlink() && project.read("file").contains(text));
        for to in ["pipe", "links/pipe"] {
            let pipe = project.path("pipe");
            let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
            write(to);
            assert!(project.path(to).metadata().unwrap().file_type().is_fifo());
            assert!(reader.join().unwrap().contains(text));
        }
    }
}
