//! Compares the corpus's files with the shards.

use std::collections::{BTreeMap, BTreeSet};

use rayon::iter::Either;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Context, grouping};
use crate::corpus::{CorpusFile, Unit};
use crate::store::keys::KeySet;
use crate::store::{Fingerprint, Manifest, Part, atomic, shard_name};
use crate::updates::{self, Sequence};

/// In the order in which files are done.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    New,
    Changed,
    Damaged,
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
            Self::Model => "annotated by another model",
            Self::Settings => "annotated with other settings",
            Self::Restored => "with records that are current again",
        }
    }
}

pub(super) struct Work {
    pub file: Unit,
    pub reason: Reason,
    /// For [`Reason::Restored`]: the records to annotate, and the input that they were worked out for.
    pub wanted: Option<(KeySet, Fingerprint)>,
}

/// A file that could not be read. The note stays until it can.
#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub source: String,
    pub error: String,
}

#[derive(Default)]
pub(super) struct Files {
    /// By source.
    pub corpus: BTreeMap<String, Unit>,
    pub work: Vec<Work>,
    pub up_to_date: usize,
    /// Files that need no shard, because a later year's baseline replaces them.
    pub replaced: usize,
    /// Each source that is no longer in the corpus, with its shard if nothing else is in that.
    pub without_input: Vec<(Option<String>, String)>,
    /// Whether groups that have lost a file are in `work`.
    pub prunes: bool,
    pub shards: Shards,
}

#[derive(Default)]
pub(super) struct Shards {
    /// Of the shards that are intact, in order of their names.
    pub manifests: Vec<Manifest>,
    /// The names of the others.
    pub damaged: Vec<String>,
    /// The years before this one have no current record.
    pub replacing_year: u8,
}

impl Shards {
    pub fn read(context: &Context, part: Option<Part>) -> Self {
        let Context { pipeline, output, .. } = context;
        let names = output.shard_names().into_par_iter().filter(|name| part.is_none_or(|part| part.holds(name)));
        let (manifests, damaged): (Vec<_>, _) = names.partition_map(|name| {
            Manifest::load(output, &name)
                .filter(|shard| shard.is_intact(output))
                .map_or(Either::Right(name), Either::Left)
        });
        let sources = manifests.iter().filter(|shard| shard.is_pubmed).map(|shard| shard.source.as_str());
        let listed =
            pipeline.download.as_ref().and_then(|mirror| Sequence::of(&mirror.baseline_end(&output.downloads())?));
        let listed = listed.filter(|&end| updates::is_plausible_end(sources.clone(), end));
        let ends: Vec<_> =
            listed.into_iter().chain(pipeline.corpus.baseline_end.as_deref().and_then(Sequence::of)).collect();
        Self { replacing_year: updates::replacing_year(sources, &ends), manifests, damaged }
    }

    pub fn replace(&self, source: &str) -> bool {
        source.contains(".xml") && Sequence::of(source).is_some_and(|place| place.year < self.replacing_year)
    }

    pub fn gaps(&self) -> Vec<String> {
        updates::gaps(self.manifests.iter().map(|shard| shard.source.as_str()).filter(|source| !self.replace(source)))
    }
}

impl Files {
    /// Unless it `prunes`, a group that has lost a file is left as it is.
    pub fn compare(
        context: &Context,
        corpus: Vec<CorpusFile>,
        [model, settings]: [&Fingerprint; 2],
        part: Option<Part>,
        prunes: bool,
    ) -> Self {
        let (output, shards) = (&context.output, Shards::read(context, part));
        let is_ours = |shard: &str| part.is_none_or(|part| part.holds(shard));
        let intact: BTreeMap<_, _> = shards.manifests.iter().map(|shard| (shard.source.as_str(), shard)).collect();
        let (mut files, mut orphans) = (Self::default(), output.shard_names());
        let entries: Vec<_> = orphans.iter().filter_map(|shard| Manifest::load(output, shard)).collect();
        let members: BTreeMap<_, _> = entries.iter().map(|entry| (&entry.source, &entry.members)).collect();
        for unit in grouping::units(corpus, &context.pipeline.corpus.columns, &entries) {
            let shard = shard_name(&unit.source);
            if !is_ours(&shard) {
                continue;
            }
            let (has_entry, present) = (orphans.remove(&shard), BTreeSet::from_iter(unit.members()));
            let gone =
                members.get(&unit.source).into_iter().copied().flatten().filter(|&source| !present.contains(source));
            files.without_input.extend(gone.clone().map(|source| (None, source.clone())));
            let reason = match intact.get(unit.source.as_str()).map(|shard| &shard.fingerprints) {
                _ if gone.count() > 0 && !prunes => None,
                None if has_entry => Some(Reason::Damaged),
                None => Some(Reason::New),
                // A file that cannot be read is reported when its turn comes.
                Some(made_from) if unit.fingerprint(&context.hashes).ok().as_ref() != Some(&made_from.input) => {
                    Some(Reason::Changed)
                }
                Some(made_from) if made_from.model != *model => Some(Reason::Model),
                Some(made_from) => (made_from.settings != *settings).then_some(Reason::Settings),
            };
            match reason {
                None => files.up_to_date += 1,
                Some(reason) if reason != Reason::Damaged && shards.replace(&unit.source) => files.replaced += 1,
                Some(reason) => files.work.push(Work { file: unit.clone(), reason, wanted: None }),
            }
            files.corpus.insert(unit.source.clone(), unit);
        }
        files
            .work
            .sort_by(|a, b| (a.reason, updates::rank(&a.file.source)).cmp(&(b.reason, updates::rank(&b.file.source))));
        let with_source =
            |shard: String| (Some(shard.clone()), Manifest::load(output, &shard).map_or(shard, |entry| entry.source));
        files.without_input.extend(orphans.into_iter().filter(|shard| is_ours(shard)).map(with_source));
        Self { shards, prunes, ..files }
    }

    /// Why the last try at each of the files still to do has failed, if it has.
    pub fn failures(&self, context: &Context) -> Vec<Failure> {
        self.work.iter().filter_map(|work| atomic::read_json(&context.output.failure(&work.file.source)).ok()).collect()
    }
}
