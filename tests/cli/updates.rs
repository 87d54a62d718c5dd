use std::collections::BTreeMap;
use std::fs;

use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Project, pubmed, update};

/// A file's records as (PMID, version, title), and its deletions.
type File = (Vec<(u32, u32, String)>, Vec<(u32, u32)>);

/// NLM's rules, as plainly as they can be written. The names sort as the files apply.
fn expected(files: &BTreeMap<String, File>) -> Vec<String> {
    let mut alive = BTreeMap::new();
    for (records, deletions) in files.values() {
        alive.extend(records.iter().map(|(pmid, version, title)| ((*pmid, *version), title)));
        alive.retain(|key, _| !deletions.contains(key));
    }
    let highest: BTreeMap<_, _> = alive.into_iter().map(|((pmid, version), title)| (pmid, (version, title))).collect();
    highest.into_iter().map(|(pmid, (version, title))| format!("{pmid}|{version}|{title}")).collect()
}

/// What `views.sql` gives.
fn visible(project: &Project, table: &str, column: &str) -> Vec<String> {
    let hidden = project.rows("out/superseded.parquet", &["source", "doc_id", "version"]);
    let mut rows = project.rows(table, &["source", "doc_id", "version", column]);
    rows.retain(|row| !hidden.iter().any(|key| row.starts_with(&format!("{key}|"))));
    let mut rows: Vec<_> = rows.iter().map(|row| row.split_once('|').unwrap().1.to_owned()).collect();
    rows.sort();
    rows
}

#[test]
fn random_histories_agree_with_a_simple_model() {
    for seed in 0..crate::support::repeats(12) {
        let (project, mut rng) = (Project::new(), ChaCha8Rng::seed_from_u64(seed));
        project.write("corpus/z.xml", pubmed(&[]));
        // `applied` also has the files that are gone but not pruned.
        let (mut present, mut applied) = (BTreeMap::new(), BTreeMap::new());
        let (mut downstream, mut told) = (BTreeMap::new(), 0);
        for step in 0..10 {
            for _ in 0..rng.random_range(1..3) {
                let name = ["pubmed25n0001", "pubmed25n0002", "pubmed25n0004", "pubmed26n0001", "search"]
                    [rng.random_range(0..5)];
                let key = |rng: &mut ChaCha8Rng| (rng.random_range(1..6), rng.random_range(1..3));
                let records = (0..rng.random_range(0..5)).map(|at| (key(&mut rng), format!("gout {name} {step} {at}")));
                let records: Vec<_> = records.map(|((pmid, version), title)| (pmid, version, title)).collect();
                let deletions: Vec<_> = (0..rng.random_range(0..3)).map(|_| key(&mut rng)).collect();
                project.write(&format!("corpus/{name}.xml"), update(&records, &deletions));
                present.insert(name.to_owned(), (records, deletions));
            }
            let mut arguments = Vec::new();
            if let Some(name) = present.keys().choose(&mut rng).filter(|_| rng.random_bool(0.3)).cloned() {
                fs::remove_file(project.path(&format!("corpus/{name}.xml"))).unwrap();
                present.remove(&name);
            }
            applied.extend(present.clone());
            if rng.random_bool(0.6) {
                arguments.push("--prune");
                applied = present.clone();
            }
            let is_deferred = rng.random_bool(0.4);
            arguments.extend(is_deferred.then_some(["--until", "annotate"]).into_iter().flatten());
            arguments.extend(rng.random_bool(0.2).then_some("annotate.link_threshold=0.9"));
            let outcome = project.run(&arguments).ok();
            if is_deferred && rng.random_bool(0.3) {
                project
                    .call(
                        "compact",
                        &arguments[arguments.iter().position(|a| a.contains('=')).unwrap_or(arguments.len())..],
                    )
                    .ok();
            }

            let (documents, wanted) = (visible(&project, "out/documents", "text"), expected(&applied));
            if outcome.stderr.contains("could not be annotated") {
                assert!(applied.len() > present.len() && documents.iter().all(|row| wanted.contains(row)));
            } else {
                assert_eq!(documents, wanted, "seed {seed}, step {step}");
                project.call("verify", &[]).ok();
            }
            let keys = |rows: &[String]| rows.iter().map(|row| row[..3].to_owned()).collect::<Vec<_>>();
            assert_eq!(keys(&visible(&project, "out/mentions", "mention")), keys(&documents));
            assert!(is_deferred || project.rows("out/documents", &["doc_id"]).len() == documents.len());

            // A database that looks only at the documents that `changes/` names stays right.
            let changes = if project.path("out/changes").exists() {
                project.rows("out/changes", &["doc_id", "change"])
            } else {
                vec![]
            };
            for (id, change) in changes[told..].iter().map(|row| row.split_once('|').unwrap()) {
                assert_eq!(
                    downstream.remove(id).is_none(),
                    change == "added",
                    "seed {seed}, step {step}: {id} {change}"
                );
                let row = documents.iter().find(|row| row.starts_with(&format!("{id}|")));
                assert_eq!(row.is_none(), change == "deleted");
                downstream.extend(row.map(|row| (id.to_owned(), row.clone())));
            }
            told = changes.len();
            assert_eq!(downstream.values().cloned().collect::<Vec<_>>(), documents, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn compaction_rewrites_only_the_shards_that_need_it_and_leaves_them_fresh() {
    let project = Project::new();
    project.write("corpus/pubmed25n0001.xml", pubmed(&[(1, "gout"), (2, "asthma")]));
    project.write("corpus/pubmed25n0002.xml", pubmed(&[(3, "gout")]));
    project.run(&[]).ok();
    let modified = || fs::metadata(&project.files("out/documents")[1]).unwrap().modified().unwrap();
    let before = modified();
    project.write("corpus/pubmed25n0003.xml", update(&[(1, 1, "nothing".into())], &[(2, 1)]));
    project.run(&["--until", "annotate"]).ok();
    assert_eq!((project.mentions(&["doc_id"]).len(), &project.report()["consistent"]), (3, &false.into()));
    assert_eq!(project.call("status", &["--json"]).json()["awaiting_compaction"], 2);
    project.call("compact", &[]).expect(0, "2 superseded documents left 1 shards");
    assert_eq!((project.mentions(&["doc_id"]), modified()), (vec!["3".to_owned()], before));
    assert_eq!(project.rows("out/keys", &["doc_id"]).len(), 5);
    project.run(&[]).ok();
    assert!(project.stages().is_empty() && project.report()["consistent"] == true);
    assert_eq!(project.rows("out/changes", &["doc_id", "change"])[3..], ["2|deleted", "1|revised"]);
}

#[test]
fn a_gap_and_a_failed_file_are_reported_and_repairing_them_converges() {
    let project = Project::new();
    project.write("corpus/pubmed25n0001.xml", pubmed(&[(1, "first"), (2, "first")]));
    project.write("corpus/pubmed25n0003.xml", "<PubmedArticleSet><Pub");
    project.write("corpus/pubmed25n0004.xml", pubmed(&[(1, "fourth")]));
    project.run(&[]).expect(1, "missing: pubmed25n0002 to pubmed25n0003");
    assert_eq!(project.rows("out/documents", &["text"]), ["first", "fourth"]);
    let status = project.call("status", &["--json"]).json();
    assert_eq!([&status["done"], &status["failed"], &status["pending"]], [2, 1, 0]);
    project.write("corpus/pubmed25n0002.xml", pubmed(&[(1, "second")]));
    project.write("corpus/pubmed25n0003.xml", pubmed(&[(2, "third")]));
    project.run(&[]).ok();
    assert_eq!(project.rows("out/documents", &["text"]), ["third", "fourth"]);
    assert_eq!(project.call("status", &["--json"]).json()["consistent"], true);
}

#[test]
fn a_whole_new_baseline_replaces_the_earlier_years() {
    let project = Project::new();
    project.write("corpus/baseline/pubmed25n0001.xml", pubmed(&[(1, "old"), (2, "old"), (3, "old")]));
    project.write("corpus/baseline/pubmed26n0001.xml", pubmed(&[(1, "new")]));
    project.write("corpus/updatefiles/pubmed26n0003.xml", pubmed(&[(4, "new")]));
    project.run(&[]).ok();
    assert_eq!(project.rows("out/documents", &["doc_id"]), ["2", "3", "1", "4"]);
    project.write("corpus/baseline/pubmed26n0002.xml", pubmed(&[(2, "new")]));
    project.run(&[]).expect(0, "1 deleted, 1 revised");
    assert_eq!(project.rows("out/documents", &["doc_id", "text"]), ["1|new", "2|new", "4|new"]);
    project.run(&["annotate.link_threshold=0.9"]).expect(0, "3 re-annotated");
    assert_eq!(project.report()["files"]["replaced"], 1);
}

#[test]
fn other_corpora_keep_an_id_that_several_files_have() {
    let project = Project::new();
    project.write("corpus/a.txt", "1|t|gout\n");
    project.write("corpus/b.txt", "1|t|asthma\n");
    project.write("corpus/c.xml", update(&[], &[(1, 1)]));
    project.run(&[]).expect(0, "2 added");
    assert_eq!(project.mentions(&["mention"]), ["gout", "asthma"]);
    project.call("verify", &[]).ok();
}

#[test]
fn a_damaged_shard_without_its_input_revives_nothing_until_it_is_pruned() {
    for folder in ["out/mentions", "out/manifest"] {
        let project = Project::new();
        project.write("corpus/pubmed25n0001.xml", pubmed(&[(1, "gout"), (2, "gout")]));
        project.write("corpus/pubmed25n0002.xml", update(&[(1, 1, "asthma".into())], &[(2, 1)]));
        project.run(&[]).ok();
        fs::remove_file(&project.files(folder)[1])
            .and(fs::remove_file(project.path("corpus/pubmed25n0002.xml")))
            .unwrap();
        project.run(&[]).expect(1, "is damaged");
        assert_eq!(project.rows("out/documents", &["text"]), ["asthma"]);
        project.run(&["--prune"]).ok();
        assert_eq!(project.rows("out/documents", &["text"]), ["gout", "gout"]);
    }
}
