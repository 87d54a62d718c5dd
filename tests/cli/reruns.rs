use std::fs;

use crate::support::{Project, pubmed};

fn finished() -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "asthma")]));
    project.run(&[]).ok();
    project
}

#[test]
fn a_second_run_does_nothing_even_after_a_touch_or_a_move() {
    let project = finished();
    project.write("terms.tsv", project.read("terms.tsv"));
    fs::create_dir(project.path("disk")).unwrap();
    fs::rename(project.path("corpus"), project.path("disk/corpus")).unwrap();
    let outcome = project.run(&["--quiet", "--threads", "1", "corpus.paths=disk/corpus"]).ok();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("", ""));
    assert!(project.stages().is_empty());
    assert_eq!(project.report()["consistent"], true);
}

#[test]
fn a_changed_input_or_dictionary_is_annotated_again() {
    let project = finished();
    project.write("corpus/a.xml", pubmed(&[(1, "gout and mumps")]));
    project.run(&[]).expect(0, "files: 1 changed");
    assert_eq!(project.mentions(&["mention"]), ["gout"]);
    project.append("terms.tsv", "D:4\tMumps\n");
    project.run(&[]).expect(0, "train: to do (changed: dictionary)");
    assert_eq!(project.mentions(&["mention"]), ["gout", "mumps"]);
}

#[test]
fn a_cut_deleted_or_foreign_shard_file_is_redone() {
    let project = finished();
    let (mentions, documents) = (&project.files("out/mentions")[0], &project.files("out/documents")[0]);
    let old = fs::read(mentions).unwrap();
    project.write("corpus/a.xml", pubmed(&[(1, "gout")]));
    project.run(&[]).ok();
    let damages: [&dyn Fn() -> std::io::Result<()>; 3] =
        [&|| fs::write(mentions, ""), &|| fs::remove_file(documents), &|| fs::write(mentions, &old)];
    for damage in damages {
        damage().unwrap();
        project.run(&[]).expect(0, "1 with a damaged shard");
        assert_eq!(project.mentions(&["mention"]), ["gout"]);
    }
}

#[test]
fn a_dry_run_writes_nothing_and_until_stops_early() {
    let project = Project::with_encoder();
    assert!(project.run(&["--dry-run"]).ok().stdout.contains("annotate: to do (files: 1 new)"));
    assert!(!project.path("out").exists());
    project.run(&["--until", "negatives"]).ok();
    assert_eq!(project.stages(), ["dictionary", "negatives"]);
    project.run(&[]).ok();
    assert_eq!(project.stages(), ["annotate", "compact", "train"]);
}

#[test]
fn a_shard_whose_input_is_gone_is_kept_and_reported() {
    let project = finished();
    fs::rename(project.path("corpus/a.xml"), project.path("corpus/b.xml")).unwrap();
    project.run(&[]).expect(0, "corpus/a.xml is no longer in the corpus");
    assert_eq!(project.files("out/mentions").len(), 2);
}

#[test]
fn a_held_lock_gives_status_75_and_a_wrong_key_status_2() {
    let project = finished();
    let lock = fs::File::open(project.path("out/.lock")).unwrap();
    lock.lock().unwrap();
    project.run(&[]).expect(75, "another run holds the lock");
    project.run(&["modle.method=syngen"]).expect(2, "the nearest known key is `model`");
}

#[test]
fn a_failing_writer_stops_the_other_stages() {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&(0..50_000).map(|pmid| (pmid, "Asthma")).collect::<Vec<_>>()));
    project.write("out/mentions", "a file where the folder should be");
    project.run(&[]).expect(1, "out/mentions");
    assert!(project.files("out/documents").is_empty());
}
