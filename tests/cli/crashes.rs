use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::support::{Outcome, Project, pubmed, repeats, update};

/// A finished folder, and a night's work for it: a new dictionary, a new file that revises and
/// deletes, and a vanished file whose revision must be undone.
fn night(padding: u32) -> Project {
    let project = Project::new();
    project.write(
        "corpus/pubmed25n0001.xml",
        pubmed(&(1..4 + padding).map(|pmid| (pmid, "gout, mumps")).collect::<Vec<_>>()),
    );
    project.write("corpus/pubmed25n0003.xml", pubmed(&[(3, "asthma")]));
    project.run(&[]).ok();
    project.append("terms.tsv", "D:4\tMumps\n");
    project.write("corpus/pubmed25n0002.xml", update(&[(1, 1, "mumps".into()), (0, 1, "gout".into())], &[(2, 1)]));
    fs::remove_file(project.path("corpus/pubmed25n0003.xml")).unwrap();
    project
}

fn state(project: &Project) -> [Vec<String>; 4] {
    let left_over =
        project.all_files("out").into_iter().filter(|name| name.contains("partial") || name.contains("staged"));
    [
        project.rows("out/documents", &["source", "doc_id", "text"]),
        project.mentions(&["source", "doc_id", "mention"]),
        project.rows("out/changes", &["doc_id", "change"]),
        left_over.collect(),
    ]
}

/// Right after a crash every file that a glob matches can be read, and the next run ends as an undisturbed one does.
fn assert_converges(project: &Project, expected: &[Vec<String>; 4], case: &str) {
    let is_table = |name: &&String| name.ends_with(".parquet") && !name.contains("partial");
    project.all_files("out").iter().filter(is_table).for_each(|name| drop(project.rows(name, &[])));
    project.run(&["--prune"]).ok();
    assert_eq!(state(project), *expected, "{case}");
    project.call("verify", &[]).ok();
}

#[test]
fn a_failure_or_an_exit_at_every_commit_step_converges() {
    let (start, undisturbed) = (night(0), night(0));
    undisturbed.run(&["--prune"]).ok();
    let expected = state(&undisturbed);
    assert_eq!(expected[1].len(), 4);
    for (kind, status) in [("error", 1), ("exit", 137)] {
        let fails_at = |step: &usize| {
            let (project, fault) = (start.copy(), format!("{kind}:{step}"));
            let outcome = Outcome::of(project.command("run", &["--prune"]).env("SYNGEN_FAULT", &fault));
            let has_failed = outcome.status != 0;
            if has_failed {
                outcome.expect(status, if status == 1 { "SYNGEN_FAULT" } else { "" });
                assert!(
                    project.files("out/documents").iter().any(|file| file.to_string_lossy().contains("pubmed25n0001"))
                );
            }
            assert_converges(&project, &expected, &fault);
            has_failed
        };
        assert!((1..).take_while(fails_at).count() > 60);
    }
}

#[test]
fn runs_killed_at_random_moments_converge() {
    let (start, mut rng) = (night(300), ChaCha8Rng::seed_from_u64(1));
    let (undisturbed, clock) = (start.copy(), Instant::now());
    undisturbed.run(&["--prune"]).ok();
    let (duration, expected) = (clock.elapsed(), state(&undisturbed));
    let mut killed = 0;
    while killed < repeats(10) {
        let project = start.copy();
        let mut child = project.command("run", &["--prune", "--quiet"]).spawn().unwrap();
        std::thread::sleep(duration.mul_f64(rng.random()));
        child.kill().unwrap();
        killed += u64::from(!child.wait().unwrap().success());
        assert_converges(&project, &expected, "killed");
    }
}

#[test]
fn a_committed_compaction_is_finished_without_its_input() {
    let start = Project::new();
    start.write("corpus/pubmed25n0001.xml", pubmed(&[(1, "gout"), (2, "gout")]));
    start.write("corpus/pubmed25n0002.xml", pubmed(&[(1, "asthma")]));
    start.run(&["--until", "annotate"]).ok();
    fs::remove_file(start.path("corpus/pubmed25n0001.xml")).unwrap();
    for step in 1..14 {
        let project = start.copy();
        Outcome::of(project.command("compact", &[]).env("SYNGEN_FAULT", format!("exit:{step}"))).expect(137, "");
        project.call("compact", &[]).ok();
        assert_eq!(project.mentions(&["doc_id", "mention"]), ["2|gout", "1|asthma"], "step {step}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_training_with_a_checkpoint_and_a_report() {
    for (signal, status) in [("-TERM", 143), ("-INT", 130)] {
        let project = Project::with_encoder();
        let arguments = ["train.syngen.steps=1000000", "train.checkpoint_seconds=0"];
        let mut child = project.command("run", &arguments).stderr(Stdio::null()).spawn().unwrap();
        while !project.path("out/work/checkpoints").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert!(project.report()["error"].as_str().unwrap().contains("stopped by signal"));
        assert!(project.all_files("out").iter().all(|name| !name.contains("partial")));
        assert_eq!(project.files("out/work/checkpoints").len(), 1);
    }
}

/// Rows of 100 kB, so that each few make a batch. The first row's id comes again near the end.
fn long_table() -> Project {
    let project = Project::new();
    let row = |number: usize| format!("{}\t{} gout {number}\n", number % 11, "word ".repeat(20_000));
    project.write("corpus/notes.tsv", format!("id\ttext\n99\t\n{}", (0..12).map(row).collect::<String>()));
    project
}

#[test]
fn a_long_file_goes_on_where_it_was_stopped_and_its_last_record_of_an_id_wins() {
    let (whole, in_segments) = (long_table(), ["annotate.checkpoint_seconds=0"]);
    whole.run(&[]).expect(0, "1 records are left out");
    let (expected, mut resumed) = (state(&whole), 0);
    assert!(expected[0].len() == 11 && expected[0][10].ends_with("gout 11"));
    for step in (1..).step_by(5) {
        let project = long_table();
        let outcome = Outcome::of(project.command("run", &in_segments).env("SYNGEN_FAULT", format!("exit:{step}")));
        resumed += usize::from(project.run(&in_segments).ok().stderr.contains("notes.tsv: resuming after"));
        assert_converges(&project, &expected, &format!("step {step}"));
        assert!(!project.path("out/work/segments").exists());
        if outcome.status == 0 {
            assert_eq!(project.rows("out/keys", &["doc_id"]), whole.rows("out/keys", &["doc_id"]));
            break;
        }
    }
    assert!(resumed > 5);
}

#[test]
fn saved_work_is_not_used_for_a_file_that_has_changed() {
    let (project, in_segments) = (long_table(), ["annotate.checkpoint_seconds=0"]);
    project.run(&["--until", "train"]).ok();
    Outcome::of(project.command("run", &in_segments).env("SYNGEN_FAULT", "exit:35")).expect(137, "");
    assert!(project.all_files("out/work/segments").iter().any(|name| name.ends_with("1.json")));
    project.write("corpus/notes.tsv", project.read("corpus/notes.tsv").replace("gout", "asthma"));
    assert!(!project.run(&in_segments).ok().stderr.contains("resuming"));
    assert_eq!(project.mentions(&["mention"]), ["asthma"; 11]);
}
