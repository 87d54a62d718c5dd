//! Which shards a folder has, which of them are intact, and which years a later baseline replaces.

use rayon::iter::Either;
use rayon::prelude::*;

use super::{Manifest, Output, Part, Sequence, order};
use crate::store::FileHashes;

/// What is known of the last file of PubMed's baseline, apart from the names of the shards.
#[derive(Clone, Copy)]
pub(crate) struct BaselineEnds {
    /// From the server's listing.
    pub listed: Option<Sequence>,
    /// From `corpus.baseline_end`.
    pub configured: Option<Sequence>,
}

#[derive(Default)]
pub(crate) struct Inventory {
    /// Of the shards that are intact, in order of their names.
    pub manifests: Vec<Manifest>,
    /// The names of the others.
    pub damaged: Vec<String>,
    /// The years before this one have no current record.
    pub replacing_year: u8,
}

impl Inventory {
    pub fn read(output: &Output, hashes: &FileHashes, ends: BaselineEnds, part: Option<Part>) -> Self {
        let names = output.shard_names().into_par_iter().filter(|name| part.is_none_or(|part| part.holds(name)));
        let (manifests, damaged) = names.partition_map(|name| {
            let intact = Manifest::load(output, &name).filter(|shard| shard.is_intact(output, hashes));
            intact.map_or(Either::Right(name), Either::Left)
        });
        Self { damaged, ..Self::of(manifests, ends) }
    }

    pub(super) fn of(manifests: Vec<Manifest>, ends: BaselineEnds) -> Self {
        let sources = manifests.iter().filter(|shard| shard.is_pubmed).map(|shard| shard.source.as_str());
        let listed = ends.listed.filter(|&end| order::is_plausible_end(sources.clone(), end));
        let ends: Vec<_> = listed.into_iter().chain(ends.configured).collect();
        Self { replacing_year: order::replacing_year(sources, &ends), manifests, damaged: Vec::new() }
    }

    /// Whether a later year's baseline replaces the file.
    pub fn is_replaced(&self, source: &str) -> bool {
        source.contains(".xml") && Sequence::of(source).is_some_and(|place| place.year < self.replacing_year)
    }

    /// The PubMed files that are missing between those that have a shard.
    pub fn gaps(&self) -> Vec<String> {
        order::gaps(self.manifests.iter().map(|shard| shard.source.as_str()).filter(|source| !self.is_replaced(source)))
    }
}
