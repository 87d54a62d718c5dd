use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Project, pubmed, repeats, savings};

const HEADER: &str = "mention,verdict,entity_type,concept_id,context\n";

fn project(texts: &[&str]) -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&(1..).zip(texts.iter().copied()).collect::<Vec<_>>()));
    project.append("pipeline.yaml", "corrections: fixes.csv\n");
    project.write("fixes.csv", HEADER);
    project
}

fn corrected(project: &Project, rows: &str) -> Vec<String> {
    project.write("fixes.csv", format!("{HEADER}{rows}"));
    project.run(&[]).ok();
    project.mentions(&["doc_id", "mention", "concept_id", "link_kind"])
}

#[test]
fn each_kind_of_verdict_changes_the_mentions_and_never_the_model() {
    let project = project(&["Gout and asthma", "Wheezing, then cardiac failure"]);
    project.run(&[]).ok();
    assert_eq!(
        corrected(&project, "gout,No\nwheezing,D:1\ncardiac failure,D:3\nasthma,ok,Disease,D:1\nthen,\n"),
        ["1|asthma|D:1|exact", "2|Wheezing|D:1|corrected", "2|cardiac failure|D:3|corrected"]
    );
    assert_eq!(project.stages(), ["annotate", "compact"]);
    assert_eq!(project.rows("out/doubted.parquet", &["name", "reason"]), ["Gout|a correction says no"]);
    let tagged = project.call("tag", &["Gout or wheezing"]).json();
    assert_eq!(
        (tagged["mentions"].as_array().unwrap().len(), &tagged["mentions"][0]["concept_id"]),
        (1, &"D:1".into())
    );
    let library = syngen_pipeline::Tagger::from_pipeline(project.path("pipeline.yaml")).unwrap();
    assert_eq!(library.annotate("Gout or wheezing").unwrap()[0].mention, "wheezing");
    project.run(&["model.from=out/model", "output=copy"]).ok();
    assert_eq!(project.rows("copy/mentions", &["mention"]), project.mentions(&["mention"]));
}

#[test]
fn a_context_holds_in_its_sentences_and_a_concept_narrows_a_no() {
    let project = project(&["Gout in the toe. Gout in chickens. Asthma."]);
    assert_eq!(
        corrected(&project, "gout,no\ngout,ok,,,toe|joint\nasthma,no,,D:3\n"),
        ["1|Gout|D:3|exact", "1|Asthma|D:1|exact"]
    );
    assert_eq!(project.mentions(&["start_char"]), ["0", "35"]);
    assert_eq!(project.report()["unmatched_corrections"], serde_json::json!(["./fixes.csv: line 4 (\"asthma\")"]));
}

#[test]
fn a_short_form_follows_its_corrected_long_form() {
    let project = project(&["Heart failure (HF) is common. HF kills."]);
    assert_eq!(corrected(&project, "heart failure,no\n"), [""; 0]);
    let ids: Vec<_> = corrected(&project, "heart failure,D:3\n").iter().map(|row| row.contains("D:3")).collect();
    assert_eq!(ids, [true; 3]);
}

#[test]
fn a_wrong_row_is_an_error_with_its_place_and_changes_nothing() {
    let project = project(&["Gout"]);
    project.run(&[]).ok();
    let before = project.snapshot(&["out/mentions"]);
    for (rows, message) in [
        ("gout,maybe\n", "fixes.csv: line 2: the verdict \"maybe\" is not ok, no, or the id"),
        ("gout,ok,,D:9\n", "line 2: \"D:9\" is not the id"),
        ("gout,ok,gene\n", "line 2: \"gene\" is not one of the types"),
        ("gout,ok\nasthma,ok\nGout,no\n", "line 4: the verdict on \"Gout\" disagrees with ./fixes.csv: line 2"),
        ("gout,D:1\ngout,D:2\n", "disagrees"),
        (",no\n", "line 2: the row has a verdict, but no word"),
    ] {
        project.write("fixes.csv", format!("{HEADER}{rows}"));
        project.run(&[]).expect(1, message);
    }
    project.write("fixes.csv", "name,opinion\ngout,no\n");
    project.run(&[]).expect(1, "no header with the columns `mention` and `verdict`");
    assert_eq!(project.snapshot(&["out/mentions"]), before);
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let project = project(&["Gout and Ménière"]);
    for separator in [",", ";", "\t"] {
        for (saving, bytes) in savings(&"Mention,Verdict\nMénière, D:1\n\ngout,NO\n".replace(',', separator)) {
            project.write("fixes.csv", bytes);
            project.run(&[]).ok();
            assert_eq!(project.mentions(&["mention"]), ["Ménière"], "{saving}, {separator:?}");
        }
    }
}

#[test]
fn rows_that_match_nothing_are_listed_in_every_run() {
    let project = project(&["Gout"]);
    project.write("fixes.csv", format!("{HEADER}gout,ok\nguot,no\n"));
    for _ in 0..2 {
        let log = project.run(&[]).expect(0, "corrections: ./fixes.csv: line 3 (\"guot\") matched nothing").stderr;
        assert!(!log.contains("line 2"));
    }
}

#[test]
fn only_documents_with_a_changed_text_are_annotated_again_and_the_run_says_what_changed() {
    let project = project(&["Gout", "Asthma", "Asthma and gout", "Nothing"]);
    project.run(&[]).ok();
    project.write("fixes.csv", format!("{HEADER}gout,no\n"));
    let log = project.run(&[]).expect(0, "diff: concepts lost: \"Gout\" -2").stderr;
    assert_eq!(log.matches(" diff: ").count(), 5);
    assert_eq!((&project.report()["patched_documents"], &project.report()["files"]["patched"]), (&2.into(), &1.into()));
    project.run(&["annotate.abbreviations=false"]).ok();
    assert_eq!(project.report()["files"]["patched"], 0);
}

#[test]
fn a_patched_shard_equals_one_that_is_annotated_afresh() {
    let words = ["gout", "Asthma", "heart failure (HF)", "HF", "wheezing", "é😀", "and", "toe.", "non-asthma"];
    let rows = ["gout,no\n", "wheezing,D:1\n", "heart failure,no\n", "asthma,D:2,,,toe\n", "HF,ok\n"];
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut text =
        || (0..rng.random_range(1..9)).map(|_| *words.choose(&mut rng).unwrap()).collect::<Vec<_>>().join(" ");
    let texts: Vec<_> = (0..2500).map(|_| text()).collect();
    let project = project(&[]);
    // Some records are replaced by later ones of the same file.
    project.write(
        "corpus/a.xml",
        pubmed(&(0..).map(|at| 1 + at % 2400).zip(texts.iter().map(String::as_str)).collect::<Vec<_>>()),
    );
    project.run(&[]).ok();
    for turn in 0..repeats(4) {
        let chosen: String = rows.into_iter().filter(|_| rng.random_bool(0.5)).collect();
        corrected(&project, &format!("{chosen}unused{turn},no\n"));
        assert_eq!(project.report()["files"]["patched"], 1);
        project.call("verify", &[]).ok();
        project.run(&[&format!("output=fresh{turn}")]).ok();
        for (table, columns) in [
            ("mentions", &["doc_id", "start_char", "mention", "concept_id", "link_kind", "sentence", "section"][..]),
            ("doubted.parquet", &["name", "found", "dropped", "reason"]),
        ] {
            assert_eq!(
                project.rows(&format!("out/{table}"), columns),
                project.rows(&format!("fresh{turn}/{table}"), columns)
            );
        }
    }
}
