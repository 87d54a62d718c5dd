//! A verdict decides nothing in a document that lacks its text. So when only the lists or the corrections have changed,
//! the other documents keep their mentions, and the corpus's files are not read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Context;
use super::files::{Reason, Work};
use super::plan::Plan;
use crate::annotate::Annotator;
use crate::corpus::Document;
use crate::error::{Result, catch_panic};
use crate::lexicon::NameList;
use crate::output::{Manifest, Output, RunReport, ShardTable, can_patch, patch, shard_name};
use crate::progress::{self, Bar};
use crate::store::{Fingerprint, atomic};
use crate::versions::Versions;
use crate::{parallel, stop};

const FOLDER: &str = "verdicts";

/// What the fingerprint of a shard's settings stands for.
#[derive(Serialize, Deserialize)]
struct Settings {
    /// Of all but the lists and corrections.
    others: Fingerprint,
    verdicts: BTreeSet<(String, Fingerprint)>,
}

fn path_of(output: &Output, settings: &Fingerprint) -> PathBuf {
    output.work(FOLDER).join(format!("{}.json", settings.0))
}

/// Patches the shards that can be, and returns the rest of the work.
pub(super) fn patch_some<'a>(
    context: &Context,
    plan: &Plan,
    annotator: &Annotator,
    work: &'a [Work],
    report: &mut RunReport,
) -> Result<Vec<&'a Work>> {
    let Context { pipeline, output, hashes, .. } = context;
    let others = Fingerprint::of(&(annotator.model.trained.method(), &pipeline.annotate, &plan.lists.nested));
    let now = Settings { others, verdicts: plan.lists.entries() };
    atomic::update_json(&path_of(output, &plan.settings), &now)?;

    let (mut changes, mut shards) = (BTreeMap::new(), Vec::new());
    for work in work.iter().filter(|work| work.reason == Reason::Settings) {
        let shard = Manifest::load(output, &shard_name(&work.file.source));
        if let Some(shard) =
            shard.filter(|shard| shard.rules_version == Versions::CURRENT.rules && can_patch(output, shard))
        {
            let settings = &shard.fingerprints.settings;
            let texts = changes.entry(settings.clone()).or_insert_with(|| changed_texts(output, settings, &now));
            shards.extend(texts.is_some().then_some(shard));
        }
    }
    let bar = Bar::new("correct", shards.len() as u64);
    let patch_one = |shard: &Manifest| {
        let texts = changes[&shard.fingerprints.settings].as_ref().expect("the shard was chosen for that");
        let is_touched = |document: &Document| !texts.find(&document.tokens()).is_empty();
        catch_panic(|| patch(output, shard, &plan.settings, annotator, is_touched)).inspect(|_| bar.advance(1))
    };
    let mut done = BTreeSet::new();
    for outcome in parallel::map_on(annotator.model.trained.devices().worker_threads(), &shards, patch_one) {
        stop::check()?;
        match outcome {
            Ok((shard, touched)) => {
                shard.remember(output, hashes, &ShardTable::ALL);
                report.counts += &shard.counts;
                (report.files.annotated, report.files.patched) = (report.files.annotated + 1, report.files.patched + 1);
                report.patched_documents += touched;
                done.insert(shard.source);
            }
            Err(error) => progress::detail(format_args!("a shard is written again from its input: {error}")),
        }
    }
    if !done.is_empty() {
        let count = report.patched_documents;
        progress::note(format_args!(
            "annotate: {count} documents have a text with a changed verdict; the others keep their mentions"
        ));
    }
    Ok(work.iter().filter(|work| !done.contains(&work.file.source)).collect())
}

/// The texts whose verdicts differ from those of the earlier settings. `None` if anything else differs.
fn changed_texts(output: &Output, earlier: &Fingerprint, now: &Settings) -> Option<NameList> {
    let earlier =
        atomic::read_json::<Settings>(&path_of(output, earlier)).ok().filter(|earlier| earlier.others == now.others)?;
    Some(NameList::in_any_case(earlier.verdicts.symmetric_difference(&now.verdicts).map(|(text, _)| text.as_str())))
}

/// Removes the records of the settings that no shard has.
pub(super) fn tidy(output: &Output, shards: &[Manifest]) -> Result<()> {
    let used: BTreeSet<_> = shards.iter().map(|shard| path_of(output, &shard.fingerprints.settings)).collect();
    let files = atomic::listing(&output.work(FOLDER)).into_iter().map(|name| output.work(FOLDER).join(name));
    files.filter(|file| !used.contains(file)).try_for_each(|file| atomic::remove(&file))
}
