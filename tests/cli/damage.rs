//! Damage to an input, a model or a shard is noticed.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::support::{Project, pubmed, repeats};

fn zero_most(bytes: &mut [u8]) {
    let start = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    bytes[start..].fill(0);
}

#[test]
fn a_file_that_is_not_what_was_fingerprinted_gets_no_shard_until_the_next_run() {
    let project = Project::new();
    project.write("corpus/a.jsonl", "{\"id\": 1, \"text\": \"gout\"}\n");
    project.run(&["--until", "train"]).ok();
    // The same size and time hide the change from the remembered fingerprint.
    project.damage("corpus/a.jsonl", |bytes| bytes[7] = b'2');
    project.run(&[]).ok();
    project.damage("corpus/a.jsonl", |bytes| bytes[7] = b'3');
    project.run(&["annotate.threshold=0.5"]).expect(1, "a.jsonl: the file changed while it was being read");
    assert_eq!(project.mentions(&["doc_id"]), ["2"]);
    project.run(&[]).expect(0, "files: 1 changed");
    assert_eq!(project.mentions(&["doc_id"]), ["3"]);
}

#[test]
fn a_damaged_index_is_reported_by_verify_and_built_again() {
    let damages: [fn(&mut [u8]); 3] = [zero_most, |bytes| bytes.fill(0), |bytes| bytes[bytes.len() / 2] ^= 1];
    let fresh = Project::with_encoder();
    fresh.run(&[]).ok();
    // The second has no checksums yet. Its index is of older rules and never used, so one wrong bit in it does no harm.
    for (whole, damages) in [(fresh, &damages[..]), (Project::frozen(1, "syngen"), &damages[..2])] {
        for &damage in damages {
            let (project, rows) = (whole.copy(), whole.mentions(&["mention", "concept_id"]));
            project.damage("out/model/lexicon.safetensors", damage);
            assert!(project.call("verify", &[]).expect(1, "not whole").stdout.contains("the index is damaged"));
            assert_eq!(project.call("tag", &["otitis"]).json()["mentions"][0]["concept_id"], "D:4");
            project.run(&["annotate.link_threshold=0.86"]).expect(0, "the index is damaged");
            assert_eq!(
                (project.stages(), project.mentions(&["mention", "concept_id"])),
                (vec!["annotate".into(), "compact".into()], rows)
            );
            project.call("verify", &[]).ok();
        }
    }
}

#[test]
fn damaged_weights_or_names_are_refused_and_no_shard_changes() {
    let (fresh, old) = (Project::with_encoder(), Project::frozen(1, "distilled"));
    let unseen = old.copy();
    [&fresh, &old].iter().for_each(|project| drop(project.run(&[]).ok()));
    let flip: fn(&mut [u8]) = |bytes| bytes[bytes.len() / 2] ^= 1;
    for (whole, file, damage) in [
        (&fresh, "weights.safetensors", flip),
        (&fresh, "concepts.parquet", flip),
        (&fresh, "vocab.txt", flip),
        (&old, "student.safetensors", flip),
        (&unseen, "student.safetensors", zero_most),
    ] {
        let project = whole.copy();
        project.damage(&format!("out/model/{file}"), damage);
        let (before, message) =
            (project.snapshot(&["out/model", "out/mentions"]), format!("{file}: the file is damaged"));
        project.run(&["annotate.threshold=0.5"]).expect(1, &message);
        project.call("tag", &["otitis"]).expect(1, &message);
        assert!(project.call("verify", &[]).expect(1, "not whole").stdout.contains(&message));
        assert_eq!(project.snapshot(&["out/model", "out/mentions"]), before);
    }
    fs::remove_file(fresh.path("out/model/checksums.json")).unwrap();
    fresh.damage("out/model/weights.safetensors", flip);
    fresh.call("tag", &["otitis"]).expect(1, "the weights and names are not those that it describes");
}

#[test]
fn verify_finds_any_flipped_bit_of_a_shard() {
    let (project, mut rng) = (Project::frozen(1, "dictionary"), ChaCha8Rng::seed_from_u64(1));
    project.run(&[]).ok();
    for file in ["out/documents", "out/mentions", "out/keys"].map(|table| project.all_files(table).swap_remove(1)) {
        for _ in 0..repeats(30) {
            let (place, bit) = (rng.random::<u32>() as usize, 1 << rng.random_range(0..8));
            let flip = |bytes: &mut [u8]| bytes[place % bytes.len()] ^= bit;
            project.damage(&file, flip);
            assert!(project.call("verify", &[]).expect(1, "not whole").stdout.contains(&file));
            project.damage(&file, flip);
        }
    }
    project.call("verify", &[]).ok();
}

#[test]
fn a_damaged_shard_is_written_again_and_never_compacted_into_a_sound_one() {
    let project = Project::new();
    project.write("corpus/pubmed26n0001.xml", pubmed(&[(1, "gout"), (2, "asthma")]));
    project.run(&[]).ok();
    let shard = project.all_files("out/documents").remove(0);
    project.damage(&shard, |bytes| {
        let at = memchr::memmem::find(bytes, b"asthma").unwrap();
        bytes[at] = b'A';
    });
    project.write("corpus/pubmed26n0002.xml", pubmed(&[(1, "no gout")]));
    project.run(&[]).expect(1, "its checksum differs");
    // A write that changes the file's time is noticed by the run itself.
    project.write(&shard, fs::read(project.path(&shard)).unwrap());
    project.run(&[]).expect(0, "1 with a damaged shard");
    assert_eq!(project.rows("out/documents", &["text"]), ["asthma", "no gout"]);
}

#[test]
fn a_run_outlives_the_overwriting_of_its_borrowed_model() {
    let project = Project::frozen(1, "distilled");
    project.run(&[]).ok();
    project
        .write("big/a.xml", pubmed(&(0..20_000).map(|pmid| (pmid, "Old patients with colitis")).collect::<Vec<_>>()));
    let mut command = project.command("run", &["--verbose", "model.from=out/model", "output=other", "corpus=big"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap());
    assert!(log.by_ref().lines().any(|line| line.unwrap().contains("annotate: big/a.xml (new)")));
    project.all_files("out/model").iter().for_each(|name| project.write(name, ""));
    assert!(child.wait().unwrap().success());
    assert_eq!(project.json("other/runs/latest.json")["counts"]["mentions"], 20_000);
}

#[test]
fn a_borrowed_model_of_release_1_gets_its_checksums_on_first_sight() {
    let project = Project::frozen(1, "syngen");
    let run = |more: &[&str]| {
        let mut command =
            project.command("run", &[&["--verbose", "model.from=out/model", "output=other"], more].concat());
        crate::support::Outcome::of(command.env("XDG_CACHE_HOME", project.path("cache")))
    };
    run(&[]).expect(0, "building the index");
    assert!(!run(&["annotate.threshold=0.5"]).expect(0, "other settings").stderr.contains("building the index"));
    project.damage("out/model/weights.safetensors", zero_most);
    run(&[]).expect(1, "weights.safetensors: the file is damaged");
}

#[test]
fn an_index_of_release_1_is_not_overwritten_from_names_that_disagree_with_it() {
    let (project, other) = (Project::frozen(1, "syngen"), Project::new());
    other.run(&["--until", "dictionary"]).ok();
    let names = fs::read(other.path("out/concepts.parquet")).unwrap();
    project.edit_json("out/model/model.json", |card| card["files"]["concepts.parquet"] = names.len().into());
    project.write("out/model/concepts.parquet", names);
    let before = project.snapshot(&["out/model"]);
    project.run(&[]).expect(1, "disagree, so one is damaged");
    assert_eq!(project.snapshot(&["out/model"]), before);
}

#[test]
fn status_shows_missing_weights_and_a_run_does_not_train_over_them() {
    let project = Project::frozen(1, "syngen");
    fs::remove_file(project.path("out/model/weights.safetensors")).unwrap();
    assert!(project.call("status", &[]).ok().stdout.contains("weights.safetensors: the file is damaged"));
    project.run(&[]).expect(1, "delete that folder to train again");
    assert!(project.stages().is_empty());
}
