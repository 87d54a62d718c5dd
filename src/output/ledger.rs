//! The ledger remembers which documents the log in `changes/` has reported so far.
//!
//! It has a list of each shard's documents. Each new file in `changes/` is the difference between those lists and the
//! shards. So a change that a killed run made is reported by the next run, and only once. Writing `state.json` commits
//! the new lists and the new file of changes together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::StringArray;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::audit::number;
use super::keys::{self, KeyRef, key_columns};
use super::schema;
use super::{Audit, Digest, Manifest, Output, Provenance};
use crate::error::{AtPath, Result};
use crate::stop;
use crate::store::table::{self, TableWriter};
use crate::store::{Fingerprint, atomic};

const STATE: &str = "state.json";
const UNWRITTEN_ROWS: usize = 4096;

/// How many documents were added, revised, deleted and re-annotated.
pub(crate) type Changes = BTreeMap<&'static str, u64>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// The fingerprint of the shards and the replacing year that this state was worked out for.
    #[serde(rename = "settled")]
    applies_to: Option<Fingerprint>,
    /// How many superseded documents are still in shards, waiting for compaction.
    pub superseded: u64,
    /// For each source, how many current documents its shard lacks because they could not be annotated again.
    pub missing: BTreeMap<String, usize>,
    /// The name of the last file of changes.
    last_run: String,
    shards: BTreeMap<String, Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    source: String,
    is_pubmed: bool,
    fingerprints: Provenance,
    documents: Digest,
}

impl Entry {
    /// Returns a number that identifies a document whichever shard holds it, so that a move between shards is noticed.
    fn identity(&self, key: KeyRef) -> u64 {
        if self.is_pubmed { number(key.id) } else { number(&format!("{}\n{}", key.source, key.id)) }
    }

    fn list(&self) -> String {
        format!("{}.list", Fingerprint::of(&(&self.source, &self.fingerprints.input, self.documents)).0)
    }
}

fn path(output: &Output, name: &str) -> PathBuf {
    output.root.join("ledger").join(name)
}

/// Whether a file in `ledger/` is a list of documents or an unpublished file of changes.
fn is_ours(name: &str) -> bool {
    match name.rsplit_once('.') {
        Some((hash, "list")) => hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()),
        Some((run, "changes")) => run.trim_end_matches('_').ends_with('Z'),
        _ => false,
    }
}

fn fingerprint<'a>(shards: impl Iterator<Item = &'a Manifest>, replacing_year: u8) -> Fingerprint {
    Fingerprint::of(&(shards.map(|shard| (&shard.commit, shard.holds)).collect::<Vec<_>>(), replacing_year))
}

impl Ledger {
    pub fn load(output: &Output) -> Result<Self> {
        let path = path(output, STATE);
        if path.exists() { atomic::read_json(&path) } else { Ok(Self::default()) }
    }

    /// Whether nothing has happened to the shards since it was written.
    pub fn is_up_to_date(&self, output: &Output, shards: &[Manifest], replacing_year: u8) -> bool {
        let now = Some(fingerprint(shards.iter(), replacing_year));
        self.applies_to == now && table::fingerprint(&output.superseded(), "shards") == now
    }

    /// Moves the last committed file of changes into `changes/`, if it is still waiting. Then removes the lists that
    /// the state no longer refers to, and any uncommitted file of changes.
    pub fn tidy(&self, output: &Output) -> Result<()> {
        let waiting = path(output, &format!("{}.changes", self.last_run));
        if waiting.exists() {
            let folder = output.root.join("changes");
            fs::create_dir_all(&folder).at(&folder)?;
            atomic::rename(&waiting, &folder.join(format!("{}.parquet", self.last_run)))?;
        }
        let wanted: BTreeSet<_> = self.shards.values().map(Entry::list).collect();
        let names = atomic::listing(&path(output, ""));
        names.difference(&wanted).filter(|name| is_ours(name)).try_for_each(|name| atomic::remove(&path(output, name)))
    }

    /// Compares the audited shards with the ledger, logs the difference as the changes of `run`, and saves the new
    /// state.
    pub fn record(&mut self, output: &Output, audits: &[Audit], replacing_year: u8, run: &str) -> Result<Changes> {
        let entry = |audit: &Audit| {
            let Manifest { source, is_pubmed, fingerprints, .. } = audit.manifest.clone();
            (audit.manifest.shard(), Entry { source, is_pubmed, fingerprints, documents: audit.visible_digest() })
        };
        let shards: BTreeMap<_, _> = audits.iter().map(entry).collect();
        // The names must sort as the runs did, even if the clock was set back.
        let run = if *run > *self.last_run { run.to_owned() } else { format!("{}_", self.last_run) };
        for audit in audits {
            let entry = &shards[&audit.manifest.shard()];
            if !path(output, &entry.list()).exists() {
                stop::check()?;
                let mut writer =
                    TableWriter::in_format(output.format, &path(output, &entry.list()), schema::keys(), &[])?;
                audit.write_visible(output, &mut writer)?;
                writer.commit()?;
            }
        }
        let writer =
            TableWriter::in_format(output.format, &path(output, &format!("{run}.changes")), schema::changes(), &[])?;
        let mut log = Log { output, writer, run: &run, counts: Changes::new(), rows: Vec::new() };
        log.compare(&self.shards, &shards)?;
        let Log { writer, counts, .. } = log;
        if !counts.is_empty() {
            writer.commit()?;
            self.last_run = run;
        }
        self.shards = shards;
        let shards = self.applies_to.insert(fingerprint(audits.iter().map(|audit| &audit.manifest), replacing_year));
        self.superseded = super::views::write_superseded(output, audits, shards)?;
        let missing = audits.iter().map(|audit| (audit.manifest.source.clone(), audit.missing()));
        self.missing = missing.filter(|&(_, count)| count > 0).collect();
        atomic::write_json(&path(output, STATE), self)?;
        self.tidy(output).map(|()| counts)
    }
}

struct Log<'a> {
    output: &'a Output,
    writer: TableWriter,
    run: &'a str,
    counts: Changes,
    /// The id, version, source and change of those that are still to be written.
    rows: Vec<(String, i32, String, &'static str)>,
}

impl Log<'_> {
    /// Writes a row for each document that differs between the old lists and the new ones.
    ///
    /// A document that leaves one shard and enters another was revised, not deleted and added. So first passes collect
    /// those that leave a shard, at 8 bytes each, and find out which enter another. The last pass writes the rows.
    fn compare(&mut self, old: &BTreeMap<String, Entry>, new: &BTreeMap<String, Entry>) -> Result<()> {
        let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let pairs: Vec<_> = names.iter().map(|&name| [old.get(name), new.get(name)]).filter(|[a, b]| a != b).collect();
        let (output, mut left) = (self.output, Vec::new());
        for &[old, new] in &pairs {
            visit(output, old, new, |_, identity, stays| {
                left.extend((!stays).then_some(identity));
                Ok(())
            })?;
        }
        left.sort_unstable();
        left.dedup();
        let mut has_entered = vec![false; left.len()];
        for &[old, new] in pairs.iter().filter(|_| !left.is_empty()) {
            visit(output, new, old, |_, identity, stays| {
                left.binary_search(&identity).iter().for_each(|&at| has_entered[at] |= !stays);
                Ok(())
            })?;
        }
        for [old, new] in pairs {
            visit(output, old, new, |key, identity, stays| match left.binary_search(&identity) {
                Ok(at) if !stays && !has_entered[at] => self.add(key, "deleted"),
                _ => Ok(()),
            })?;
            let made_from = old.zip(new).map(|(old, new)| (&old.fingerprints, &new.fingerprints));
            let of_staying = made_from
                .filter(|(old, new)| old != new)
                .map(|(old, new)| if old.input == new.input { "re-annotated" } else { "revised" });
            let change_of = |identity, stays| match stays {
                true => of_staying,
                false => Some(if left.binary_search(&identity).is_ok() { "revised" } else { "added" }),
            };
            // A shard's rows are in this order.
            let kinds =
                [Some(("added", false)), (!left.is_empty()).then_some(("revised", false)), of_staying.zip(Some(true))];
            for (change, of_those_that_stay) in kinds.into_iter().flatten() {
                visit(output, new, old, |key, identity, stays| {
                    let is_one = stays == of_those_that_stay && change_of(identity, stays) == Some(change);
                    if is_one { self.add(key, change) } else { Ok(()) }
                })?;
            }
        }
        self.flush()
    }

    fn add(&mut self, KeyRef { id, version, source }: KeyRef, change: &'static str) -> Result<()> {
        *self.counts.entry(change).or_default() += 1;
        self.rows.push((id.into(), version, source.into(), change));
        if self.rows.len() < UNWRITTEN_ROWS { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let mut columns =
            key_columns(rows.iter().map(|(id, version, source, _)| KeyRef { id, version: *version, source }));
        columns.push(Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.3))));
        columns.push(Arc::new(StringArray::new_repeated(self.run, rows.len())));
        self.writer.write(columns)
    }
}

/// Visits each document of an entry's list with its identity, and with whether the `other` list has the same key.
fn visit(
    output: &Output,
    entry: Option<&Entry>,
    other: Option<&Entry>,
    mut visit: impl FnMut(KeyRef, u64, bool) -> Result<()>,
) -> Result<()> {
    let (Some(entry), mut others) = (entry, Vec::new()) else { return Ok(()) };
    let (hash, list) = (|key: KeyRef| FixedState::default().hash_one(key), path(output, &entry.list()));
    stop::check()?;
    let is_same = other.is_some_and(|other| other.list() == entry.list());
    if let Some(other) = other.filter(|_| !is_same) {
        keys::visit(&path(output, &other.list()), |key, _| others.push(hash(key)))?;
        others.sort_unstable();
    }
    keys::try_visit(&list, |key, _| {
        visit(key, entry.identity(key), is_same || others.binary_search(&hash(key)).is_ok())
    })
}
