//! `verify`: reads all of the output, and checks that it is whole. It needs neither the inputs nor a lock.

use rayon::prelude::*;
use serde::Serialize;

use super::Context;
use super::files::Shards;
use crate::annotate::Card;
use crate::error::{Error, Result};
use crate::progress::Bar;
use crate::store::keys::{self, KeyRef, KeySet};
use crate::store::rows::{self, Mention};
use crate::store::{FORMAT_VERSION, Fingerprint, Manifest, Output, ShardTable, atomic, table};
use crate::text::{CharCounter, CharSpan};
use crate::updates::{self, Current};

#[derive(Default, Serialize)]
pub(crate) struct Verification {
    pub ok: bool,
    pub shards: usize,
    pub documents: u64,
    pub mentions: u64,
    /// Superseded documents that a glob still gives, and that `views.sql` hides.
    pub awaiting_compaction: usize,
    pub problems: Vec<String>,
}

pub(crate) fn verify(context: &Context) -> Result<Verification> {
    let (output, mut result) = (&context.output, Verification::default());
    let Current { shards: names, superseded: hidden, .. } = Current::open(output)?;
    let bar = Bar::new("verify", names.len() as u64);
    let checked = names.par_iter().map(|name| check_shard(output, name).inspect(|_| bar.advance(1)));
    for outcome in checked.collect::<Vec<_>>() {
        crate::stop::check()?;
        match outcome {
            Ok(Manifest { counts, .. }) => {
                result.documents += counts.documents;
                result.mentions += counts.mentions;
            }
            Err(error) => result.problems.push(error.to_string()),
        }
    }
    for folder in ShardTable::ALL.map(|table| output.root.join(table.name())) {
        let is_stray = |name: &String| {
            name.strip_suffix(".parquet").is_some_and(|shard| names.binary_search(&shard.to_owned()).is_err())
        };
        let strays = atomic::listing(&folder).into_iter().filter(is_stray);
        result.problems.extend(strays.map(|name| format!("{}: it has no manifest entry", folder.join(name).display())));
    }
    result
        .problems
        .extend(output.model().exists().then(|| Card::load(&output.model()).err()).flatten().map(|e| e.to_string()));
    // Without a damaged shard's keys, the others would be blamed for what it revises.
    if result.problems.is_empty() {
        check_revisions(context, &hidden, &mut result)?;
    }
    Ok(Verification { ok: result.problems.is_empty(), shards: names.len(), ..result })
}

fn check_revisions(context: &Context, hidden: &KeySet, result: &mut Verification) -> Result<()> {
    let (output, Shards { manifests, replacing_year, .. }) = (&context.output, Shards::read(context, None));
    for audit in updates::audit_all(output, manifests, replacing_year)? {
        let (source, superseded) = (&audit.manifest.source, audit.superseded(output)?);
        let is_hidden = |key: &&keys::Key| hidden.contains(key.get());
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

fn check_shard(output: &Output, shard: &str) -> Result<Manifest> {
    crate::stop::check()?;
    let manifest: Manifest = atomic::read_json(&output.manifest(shard))?;
    let (counts, made_from) = (&manifest.counts, &manifest.fingerprints);
    let wrong = |table, cause: &dyn std::fmt::Display| Error::file(&output.shard(table, shard), cause);
    if manifest.format_version > FORMAT_VERSION
        || manifest.shard() != shard
        || manifest.commit != Fingerprint::of(&(&manifest.source, made_from))
        || counts.records != counts.documents + counts.superseded + counts.skipped.values().sum::<u64>()
    {
        return Err(Error::file(&output.manifest(shard), "its version, name, fingerprints or counts do not add up"));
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
    let records = keys::read(&output.shard(ShardTable::Keys, shard))?;
    if records.iter().filter(|key| key.deleted).count() as u64 != counts.deletions {
        return Err(wrong(ShardTable::Keys, &"its number of deletions differs from the manifest's"));
    }
    let (known, mut seen) = (records.iter().filter(|key| !key.deleted).collect::<KeySet>(), KeySet::default());
    rows::visit(output, shard, true, |document, mentions| {
        let (id, text) = (document.key.id, document.text());
        if !known.contains(document.key) || !seen.insert(KeyRef { version: 0, ..document.key }) {
            return Err(wrong(
                ShardTable::Documents,
                &format_args!("document {id} is there twice, or is not among the keys"),
            ));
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
    })?;
    Ok(manifest)
}
