//! Feeds each reader random changes of its sample in `tests/samples/`. It may refuse them, but never panic or hang.
//!
//! `SYNGEN_FUZZ_SECONDS=10 cargo test --release --lib fuzz -- --nocapture` gives each sample that long.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::corpus::{Columns, CorpusFile, Record};
use crate::dictionary::{self, DictionarySource, EntitySettings};
use crate::error::{Error, Result, catch_panic};

const QUICK_ROUNDS: usize = 150;
const LONGEST_READ: Duration = Duration::from_secs(20);
const MARKS: &str = "\" \n \r \t , ; | < > </ /> & &# <!-- <![CDATA[ { } [ ] \\ : - \0 é 😀 \u{feff} 0 -1 4294967296 99999999999999999999";

fn mutate(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    let [a, b, at] = [(); 3].map(|()| rng.random_range(0..=bytes.len()));
    let (part, near) = (a.min(b)..a.max(b), at..bytes.len().min(at + rng.random_range(0..8)));
    let marks: Vec<_> = MARKS.split(' ').chain([" "]).collect();
    let (place, new) = match rng.random_range(0..6) {
        0 => (part, Vec::new()),
        1 => (at..at, bytes[part].to_vec()),
        2 => (near.clone(), bytes[near].repeat(rng.random_range(0..300))),
        3 => (near, vec![rng.random()]),
        _ => (near, marks.choose(rng).unwrap().as_bytes().to_vec()),
    };
    bytes.splice(place, new);
}

fn read_corpus(path: &Path) -> Result<()> {
    let mut reader = CorpusFile { path: path.into(), source: String::new() }.open(&Columns::default())?;
    while let Some(record) = reader.next_record()? {
        if let Record::Document(document) = record {
            let tokens = document.tokens();
            tokens.tokens.iter().for_each(|token| _ = document.section_of(token.span));
        }
    }
    Ok(())
}

fn read_dictionary(path: &Path) -> Result<()> {
    let name = path.file_name().unwrap().to_str().unwrap();
    let path = path.with_file_name(name.replace("nodes", "names").replace("MRSTY", "MRCONSO"));
    let entity =
        EntitySettings { dictionary: vec![DictionarySource { path, ..Default::default() }], ..Default::default() };
    dictionary::read(&[("type".to_owned(), entity)].into()).map(drop)
}

/// A scratch copy of a folder of samples.
fn samples(name: &str) -> (tempfile::TempDir, Vec<PathBuf>) {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name).read_dir().unwrap().flatten() {
        paths.push(folder.path().join(entry.file_name()));
        fs::copy(entry.path(), &paths[paths.len() - 1]).unwrap();
    }
    (folder, paths)
}

fn fuzz(path: &Path, read: fn(&Path) -> Result<()>) {
    let time =
        std::env::var("SYNGEN_FUZZ_SECONDS").map_or(Duration::ZERO, |text| Duration::from_secs(text.parse().unwrap()));
    let (sample, mut rng, start, mut rounds) =
        (fs::read(path).unwrap(), ChaCha8Rng::seed_from_u64(1), Instant::now(), 0);
    // Most changed files would give a warning.
    crate::progress::WARNING_HANDLER.set(drop).ok();
    read(path).unwrap();
    while rounds < QUICK_ROUNDS || start.elapsed() < time {
        let (mut bytes, (sender, outcome), file) = (sample.clone(), std::sync::mpsc::channel(), path.to_owned());
        (0..rng.random_range(1..5)).for_each(|_| mutate(&mut bytes, &mut rng));
        fs::write(path, &bytes).unwrap();
        std::thread::spawn(move || sender.send(catch_panic(|| read(&file))));
        let outcome = outcome.recv_timeout(LONGEST_READ);
        let is_sound = outcome.as_ref().is_ok_and(|result| !matches!(result, Err(Error::Panic(_))));
        assert!(is_sound, "{}: {outcome:?} for \"{}\"", path.display(), bytes.escape_ascii());
        rounds += 1;
    }
    fs::write(path, sample).unwrap();
    println!("{}: {rounds} rounds", path.file_name().unwrap().display());
}

#[test]
fn citation_exports() {
    let (_folder, paths) = samples("exports");
    paths.iter().for_each(|path| fuzz(path, read_corpus));
}

#[test]
fn other_corpora_and_their_archive() {
    let ((folder, paths), mut archive) = (samples("corpora"), tar::Builder::new(Vec::new()));
    archive.append_path_with_name(folder.path().join("note.txt"), "long/".repeat(30) + "note.txt").unwrap();
    fs::write(folder.path().join("all.tar"), archive.into_inner().unwrap()).unwrap();
    paths.into_iter().chain([folder.path().join("all.tar")]).for_each(|path| fuzz(&path, read_corpus));
}

#[test]
fn dictionaries() {
    let (_folder, paths) = samples("dictionaries");
    paths.iter().for_each(|path| fuzz(path, read_dictionary));
}
