//! Compares the corpus's files with the shards.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, grouping};
use crate::corpus::{Articles, CorpusFile, ShardInput};
use crate::output::keys::KeySet;
use crate::output::{Failure, Inventory, Manifest, Part, rank, shard_name};
use crate::store::{Fingerprint, atomic};

/// In the order in which files are done.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    New,
    Changed,
    Damaged,
    /// An earlier release made it, and the folder has been upgraded since.
    Upgrade,
    Model,
    Settings,
    /// Some of its records are current again.
    Restored,
}

impl Reason {
    pub fn text(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Changed => "changed",
            Self::Damaged => "with a damaged shard",
            Self::Upgrade => "annotated by an earlier release",
            Self::Model => "annotated by another model",
            Self::Settings => "annotated with other settings",
            Self::Restored => "with records that are current again",
        }
    }
}

pub(super) struct Work {
    pub file: ShardInput,
    pub reason: Reason,
    /// For [`Reason::Restored`]: the records to annotate, and the input that they were worked out for.
    pub wanted: Option<(KeySet, Fingerprint)>,
}

#[derive(Default)]
pub(super) struct Files {
    /// By source.
    pub corpus: BTreeMap<String, ShardInput>,
    pub work: Vec<Work>,
    pub up_to_date: usize,
    /// Files that need no shard, because a later year's baseline replaces them.
    pub replaced: usize,
    /// Each source that is no longer in the corpus, with its shard if nothing else is in that.
    pub without_input: Vec<(Option<String>, String)>,
    /// The shards that hold only older versions of the corpus's articles.
    pub outdated: Vec<String>,
    /// Whether groups that have lost a file are in `work`.
    pub prunes: bool,
    pub shards: Inventory,
}

impl Files {
    /// Small files share a shard. If one of them has been removed, writing that shard again would drop its documents,
    /// so the shard counts as up to date unless the run `prunes`.
    pub fn compare(
        context: &Context,
        corpus: Vec<CorpusFile>,
        [model, settings]: [&Fingerprint; 2],
        part: Option<Part>,
        prunes: bool,
    ) -> Self {
        let (output, shards) = (&context.output, context.inventory(part));
        let is_ours = |shard: &str| part.is_none_or(|part| part.holds(shard));
        let intact: BTreeMap<_, _> = shards.manifests.iter().map(|shard| (shard.source.as_str(), shard)).collect();
        let (mut files, mut orphans) = (Self::default(), output.shard_names());
        let entries: Vec<_> = orphans.iter().filter_map(|shard| Manifest::load(output, shard)).collect();
        let members: BTreeMap<_, _> = entries.iter().map(|entry| (&entry.source, &entry.members)).collect();
        let articles = Articles::of(corpus.iter().map(|file| &*file.source));
        for input in grouping::shard_inputs(corpus, &context.pipeline.corpus.columns, &entries) {
            let shard = shard_name(&input.source);
            if !is_ours(&shard) {
                continue;
            }
            let (has_entry, present) = (orphans.remove(&shard), BTreeSet::from_iter(input.members()));
            let gone = members
                .get(&input.source)
                .into_iter()
                .copied()
                .flatten()
                .filter(|&source| !present.contains(source) && !articles.replace(source));
            files.without_input.extend(gone.clone().map(|source| (None, source.clone())));
            let reason = match intact.get(input.source.as_str()) {
                _ if gone.count() > 0 && !prunes => None,
                None if has_entry => Some(Reason::Damaged),
                None => Some(Reason::New),
                Some(shard) => staleness(context, &input, shard, [model, settings]),
            };
            match reason {
                None => files.up_to_date += 1,
                Some(reason) if reason != Reason::Damaged && shards.is_replaced(&input.source) => files.replaced += 1,
                Some(reason) => files.work.push(Work { file: input.clone(), reason, wanted: None }),
            }
            files.corpus.insert(input.source.clone(), input);
        }
        files.work.sort_by(|a, b| (a.reason, rank(&a.file.source)).cmp(&(b.reason, rank(&b.file.source))));
        for shard in orphans.into_iter().filter(|shard| is_ours(shard)) {
            match Manifest::load(output, &shard) {
                Some(entry) if entry.files().all(|source| articles.replace(source)) => files.outdated.push(shard),
                entry => files.without_input.push((Some(shard.clone()), entry.map_or(shard, |entry| entry.source))),
            }
        }
        Self { shards, prunes, ..files }
    }

    /// Why the last try at each of the files still to do has failed, if it has.
    pub fn failures(&self, context: &Context) -> Vec<Failure> {
        self.work.iter().filter_map(|work| atomic::read_json(&context.output.failure(&work.file.source)).ok()).collect()
    }
}

/// Why an intact shard must be written again, if it must.
fn staleness(
    context: &Context,
    input: &ShardInput,
    shard: &Manifest,
    [model, settings]: [&Fingerprint; 2],
) -> Option<Reason> {
    let (made_from, record) = (&shard.fingerprints, &context.pipeline.record);
    // A file that cannot be read counts as changed, and is reported when its turn comes.
    if input.fingerprint(&context.hashes).ok().as_ref() != Some(&made_from.input) {
        Some(Reason::Changed)
    } else if shard.format_version < record.format_version || shard.rules_version < record.versions.rules {
        Some(Reason::Upgrade)
    } else if made_from.model != *model {
        Some(Reason::Model)
    } else {
        (made_from.settings != *settings).then_some(Reason::Settings)
    }
}
