//! What earlier releases wrote opens whole, and what was written against them keeps working.

use std::collections::BTreeSet;
use std::fs;

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::Project;

#[rustfmt::skip]
#[path = "../releases/1/public_items.rs"]
mod public_items;
#[rustfmt::skip]
#[path = "../releases/2/public_items.rs"]
mod public_items_2;

const MENTION: [&str; 13] = [
    "doc_id",
    "version",
    "source",
    "start_char",
    "end_char",
    "mention",
    "entity_type",
    "section",
    "sentence",
    "concept_id",
    "concept_name",
    "link_score",
    "evidence",
];

/// The distinct formats and lists of columns among a table's shards.
pub fn shapes(project: &Project, table: &str) -> BTreeSet<(String, Vec<String>)> {
    let shape = |file: &std::path::PathBuf| {
        let reader = SerializedFileReader::try_from(file.as_path()).unwrap();
        let footer = reader.metadata().file_metadata();
        let format = footer.key_value_metadata().unwrap().iter().find(|pair| pair.key == "syngen.format_version");
        let columns = footer.schema_descr().columns().iter().map(|column| format!("{:?}", column.self_type()));
        (format.unwrap().value.clone().unwrap(), columns.collect())
    };
    project.files(table).iter().map(shape).collect()
}

pub fn add_later_file(project: &Project) {
    fs::copy(project.path("later/pubmed26n0003.xml"), project.path("corpus/pubmed26n0003.xml")).unwrap();
}

#[test]
fn a_folder_of_release_1_gets_a_new_file_as_that_release_would_have_added_it() {
    for method in ["dictionary", "syngen", "joint", "distilled"] {
        let project = Project::frozen(1, method);
        let before = project.snapshot(&["out/model", "out/documents", "out/mentions", "out/keys", "out/changes"]);
        assert_eq!(project.call("verify", &["--json"]).json()["without_checksums"], 3);
        project.run(&["--until", "annotate"]).expect(0, "`run --upgrade`");
        assert!(project.stages().is_empty(), "{method}");
        assert_eq!(project.snapshot(&before.keys().map(String::as_str).collect::<Vec<_>>()), before);
        let status = project.call("status", &["--json"]).json();
        assert_eq!(status["awaiting_compaction"], if method == "joint" { 2 } else { 0 });
        assert!(status["can_upgrade"] == true && project.call("status", &[]).ok().stdout.contains("--upgrade"));

        let model = project.snapshot(&["out/model"]);
        add_later_file(&project);
        assert_eq!(project.run(&["--quiet"]).ok().stderr, "");
        assert_eq!(
            (project.stages(), &project.report()["files"]["annotated"]),
            (vec!["annotate".into(), "compact".into()], &1.into())
        );
        assert_eq!(project.snapshot(&["out/model"]), model);
        let changes = ["doc_id", "version", "source", "change"];
        for (table, columns) in
            [("mentions", &MENTION[..]), ("documents", &["doc_id", "text", "sections"]), ("changes", &changes)]
        {
            let [ours, theirs] = ["out", "after"].map(|folder| format!("{folder}/{table}"));
            assert_eq!(project.rows(&ours, columns), project.rows(&theirs, columns), "{method}");
            assert_eq!(shapes(&project, &ours), shapes(&project, &theirs));
        }
        // Another processor may round the last digits differently.
        for (ours, theirs) in project.mentions(&["score"]).iter().zip(project.rows("after/mentions", &["score"])) {
            assert!((ours.parse::<f32>().unwrap() - theirs.parse::<f32>().unwrap()).abs() < 1e-3);
        }
        let status = project.call("status", &["--json"]).json();
        assert!(status["consistent"] == true && status["half_migrated"] == false);
        assert_eq!(project.call("verify", &["--json"]).json()["without_checksums"], 0);
    }
}

#[test]
fn every_model_of_release_1_opens_in_the_library_in_tag_and_in_another_folder() {
    for method in ["dictionary", "syngen", "joint", "distilled"] {
        let project = Project::frozen(1, method);
        let before = project.snapshot(&["out"]);
        let found = public_items::describe(&project.path("out/model"), "β otitis").unwrap();
        assert_eq!(found, ["2 8 otitis disease dictionary Some(\"D:4\") Some(\"neuritis\") Some(1.0)"]);
        assert_eq!(project.call("tag", &["β otitis"]).json()["mentions"][0]["concept_id"], "D:4");
        add_later_file(&project);
        project.run(&["model.from=out/model", "entities=", "output=new"]).ok();
        assert_eq!(project.rows("new/mentions", &MENTION), project.rows("after/mentions", &MENTION));
        assert_eq!(project.snapshot(&["out"]), before);
    }
}

#[test]
fn a_folder_of_release_2_opens_whole_and_gets_a_new_file_as_that_release_would_have_added_it() {
    for method in ["dictionary", "syngen", "joint", "distilled"] {
        let project = Project::frozen(2, method);
        let model = project.snapshot(&["out/model"]);
        project.call("verify", &[]).ok();
        let found = public_items_2::describe(&project.path("pipeline.yaml"), &["No otitis"]).unwrap();
        assert_eq!(found, ["[\"D:4\"] Some(\"exact\") Some(0.95) [Some(true), Some(false)] [Some(0), Some(9)]"]);
        add_later_file(&project);
        project.run(&[]).expect(0, "files: 1 new; 3 up to date");
        assert_eq!(project.snapshot(&["out/model"]), model);
        let mention = [&MENTION[..], &["concept_ids", "link_kind", "negated", "sentence_end"]].concat();
        for (table, columns) in [("mentions", &mention[..]), ("documents", &["doc_id", "text", "sections"])] {
            let [ours, theirs] = ["out", "after"].map(|folder| format!("{folder}/{table}"));
            assert_eq!(project.rows(&ours, columns), project.rows(&theirs, columns), "{method}");
            assert_eq!(shapes(&project, &ours), shapes(&project, &theirs));
        }
    }
}

#[test]
fn a_pipeline_with_every_key_of_a_release_finds_nothing_stale() {
    for (format, keys) in
        [(1, include_str!("../releases/1/every_key.yaml")), (2, include_str!("../releases/2/every_key.yaml"))]
    {
        let project = Project::frozen(format, "every_key");
        assert_eq!(project.read("pipeline.yaml"), keys);
        assert!(!project.run(&["--dry-run"]).ok().stdout.contains("to do"));
        for output in [&[][..], &["model.from=", "output=gold"], &["model.from=", "train.gold=", "output=unlabelled"]] {
            let said = project.run(&[output, &["download="]].concat()).expect(0, "annotate: up to date").stderr;
            assert!(!said.contains("to do") && !said.contains("damaged"), "{said}");
            project.call("verify", output).ok();
        }
    }
}

#[test]
fn a_stale_folder_of_release_1_is_retrained_and_keeps_its_columns() {
    let project = Project::frozen(1, "dictionary");
    project.append("terms.tsv", "D:9\tnurses\n");
    project.run(&[]).expect(0, "changed: dictionary");
    assert!(project.mentions(&["mention"]).contains(&"nurses".into()));
    assert_eq!(shapes(&project, "out/mentions"), shapes(&project, "after/mentions"));
}

#[test]
fn a_dictionary_model_of_release_1_that_is_built_again_is_the_same_model() {
    let project = Project::frozen(1, "dictionary");
    project.write("out/model/notes.txt", "mine");
    project.write("out/model/concepts.parquet", "cut");
    project.run(&[]).expect(0, "train: to do (the model is damaged)");
    assert_eq!((project.stages(), project.read("out/model/notes.txt")), (vec!["train".into()], "mine".into()));
}
