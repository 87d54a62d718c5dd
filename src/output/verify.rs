//! `verify`: reads all of the output, and checks that it is whole. It needs neither the inputs nor a lock.

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::keys::{self, KeySet};
use super::winners::keep_winners;
use super::{BaselineEnds, CurrentRows, Inventory, Manifest, Mention, Output, ShardTable, audit_all, rows};
use crate::error::{Error, Result, catch_panic};
use crate::model::ModelFolder;
use crate::progress::Bar;
use crate::stop;
use crate::store::{Fingerprint, atomic, table};
use crate::text::{CharCounter, CharSpan};

#[derive(Default, Serialize)]
pub(crate) struct Verification {
    pub ok: bool,
    pub shards: usize,
    pub documents: u64,
    pub mentions: u64,
    /// Superseded documents that a glob still gives, and that `views.sql` hides.
    pub awaiting_compaction: usize,
    /// Shards of format 1 that no run has seen since. Damage inside their texts would not show.
    pub without_checksums: usize,
    pub problems: Vec<String>,
}

/// `borrowed_model` is the folder that `model.from` names.
pub(crate) fn verify(output: &Output, ends: BaselineEnds, borrowed_model: Option<&Path>) -> Result<Verification> {
    let (mut result, mut manifests) = (Verification::default(), Vec::new());
    let CurrentRows { shards: names, superseded: hidden, .. } = CurrentRows::open(output)?;
    let bar = Bar::new("verify", names.len() as u64);
    let checked = names.par_iter().map(|name| check_shard(output, name).inspect(|_| bar.advance(1)));
    for outcome in checked.collect::<Vec<_>>() {
        stop::check()?;
        match outcome {
            Ok(manifest) => {
                result.documents += manifest.counts.documents;
                result.mentions += manifest.counts.mentions;
                result.without_checksums += usize::from(manifest.checksums.is_empty());
                manifests.push(manifest);
            }
            Err(errors) => result.problems.extend(errors.iter().map(Error::to_string)),
        }
    }
    for folder in ShardTable::ALL.map(|table| output.root.join(table.name())) {
        let is_stray = |name: &String| {
            name.strip_suffix(".parquet").is_some_and(|shard| names.binary_search(&shard.to_owned()).is_err())
        };
        let strays = atomic::listing(&folder).into_iter().filter(is_stray);
        result.problems.extend(strays.map(|name| format!("{}: it has no manifest entry", folder.join(name).display())));
    }
    let model = borrowed_model.map_or_else(|| output.find_model(), |folder| ModelFolder::open(folder).map(Some));
    let checked = model.and_then(|model| model.as_ref().map_or(Ok(()), ModelFolder::verify));
    result.problems.extend(checked.err().map(|error| error.to_string()));
    // Without a damaged shard's keys, the others would be blamed for what it revises.
    if result.problems.is_empty() {
        check_revisions(output, Inventory::of(manifests, ends), &hidden, &mut result)?;
    }
    Ok(Verification { ok: result.problems.is_empty(), shards: names.len(), ..result })
}

fn check_revisions(output: &Output, shards: Inventory, hidden: &KeySet, result: &mut Verification) -> Result<()> {
    for audit in audit_all(output, shards.manifests, shards.replacing_year)? {
        let (source, superseded) = (&audit.manifest.source, audit.superseded(output)?);
        let is_hidden = |key: &&keys::RecordKey| hidden.contains(key.get());
        result.awaiting_compaction += superseded.iter().filter(is_hidden).count();
        if let Some(key) = superseded.iter().find(|key| !is_hidden(key)) {
            let problem =
                format!("{source}: its shard still has superseded documents, such as {}; `compact` drops them", key.id);
            result.problems.push(problem);
        }
        if let missing @ 1.. = audit.missing() {
            result.problems.push(format!("{source}: its shard lacks {missing} current documents; `run` restores them"));
        }
    }
    Ok(())
}

fn check_shard(output: &Output, shard: &str) -> Result<Manifest, Vec<Error>> {
    let manifest: Manifest = atomic::read_json(&output.manifest(shard)).map_err(|error| vec![error])?;
    let checksums = ShardTable::ALL.into_iter().filter(|&table| manifest.matches(output, table));
    let mut errors: Vec<_> = checksums.filter_map(|table| manifest.verify_checksum(output, table).err()).collect();
    // The Parquet reader may panic on damaged pages.
    errors.extend(match catch_panic(|| check_rows(output, shard, &manifest)) {
        Err(Error::Panic(cause)) => {
            Some(Error::file(&output.manifest(shard), format_args!("its shard is damaged: {cause}")))
        }
        outcome => outcome.err(),
    });
    if errors.is_empty() { Ok(manifest) } else { Err(errors) }
}

fn check_rows(output: &Output, shard: &str, manifest: &Manifest) -> Result<()> {
    stop::check()?;
    let (counts, made_from) = (&manifest.counts, &manifest.fingerprints);
    let wrong = |table, cause: &dyn std::fmt::Display| Error::file(&output.shard(table, shard), cause);
    if manifest.shard() != shard
        || manifest.commit != Fingerprint::of(&(&manifest.source, made_from))
        || counts.records != counts.documents + counts.superseded + counts.skipped.values().sum::<u64>()
    {
        return Err(Error::file(&output.manifest(shard), "its name, fingerprints or counts do not add up"));
    }
    for table in ShardTable::ALL {
        let Some(footer) = table::footer(&output.shard(table, shard)) else {
            return Err(wrong(table, &"it is missing, or is no whole Parquet file"));
        };
        let expected = [("input", &made_from.input), ("model", &made_from.model), ("settings", &made_from.settings)];
        if expected.iter().any(|&(key, value)| footer.fingerprint(key).as_ref() != Some(value))
            || !manifest.matches(output, table)
        {
            return Err(wrong(table, &"its fingerprints or its number of rows differ from the manifest's"));
        }
    }
    let ([records, documents], mut deletions) =
        ([ShardTable::Keys, ShardTable::Documents].map(|table| output.shard(table, shard)), 0);
    // The documents are in the order of the keys, so one pass finds each among them.
    let (mut batches, mut row) = (keys::batches(&documents)?, 0);
    let mut batch = batches.next().transpose()?;
    keys::try_visit(&records, |key, is_deletion| {
        deletions += u64::from(is_deletion);
        if let Some(rows) = batch.as_ref().filter(|rows| !is_deletion && keys::at(rows, row) == key) {
            (batch, row) =
                if row + 1 < rows.num_rows() { (batch.take(), row + 1) } else { (batches.next().transpose()?, 0) };
        }
        Ok(())
    })?;
    if deletions != counts.deletions {
        return Err(wrong(ShardTable::Keys, &"its number of deletions differs from the manifest's"));
    }
    if let Some(id) = batch.as_ref().map(|rows| keys::at(rows, row).id) {
        return Err(wrong(
            ShardTable::Documents,
            &format_args!("document {id} is there twice, or is not among the keys"),
        ));
    }
    let mut is_last = vec![true; counts.documents as usize];
    keep_winners(&mut is_last, |visit| keys::visit(&documents, |key, _| visit(key)))?;
    let mut is_last = is_last.into_iter();
    rows::visit(output, shard, true, |document, mentions| {
        let (id, text) = (document.key.id, document.text());
        if is_last.next() == Some(false) {
            return Err(wrong(ShardTable::Documents, &format_args!("document {id} is there twice")));
        }
        let mut counter = CharCounter::new(text);
        for &Mention { start_char: start, end_char: end, ref mention, .. } in mentions {
            let is_slice = start < end
                && mention.chars().count() == end - start
                && counter.locate(CharSpan { start: start as u32, end: end as u32 }).of(text) == mention;
            if !is_slice {
                let cause = format!("in document {id}, {mention:?} is not the text from {start} to {end}");
                return Err(wrong(ShardTable::Mentions, &cause));
            }
        }
        Ok(true)
    })
}
