//! Which files in an output folder are this program's. The folder may hold the user's own files too.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::{Output, ShardTable};
use crate::dictionary::Relation;
use crate::error::Error;
use crate::error::Result;
use crate::model::{Card, ModelFolder};
use crate::store::{atomic, table};

impl Output {
    /// What a run replaces or deletes without looking at it first.
    fn fixed_names(&self) -> impl Iterator<Item = PathBuf> {
        let work = [
            "syngen",
            "joint",
            "checkpoints",
            "models",
            "experiments",
            "doubted",
            "verdicts",
            "segments",
            "file-hashes.json",
        ]
        .map(|name| self.work(name));
        let latest = self.runs().join("latest.json");
        [self.concepts(), self.negatives(), self.sample(), self.superseded(), self.doubted(), self.views(), latest]
            .into_iter()
            .chain(work)
            .chain(Relation::ALL.map(|relation| relation.path(&self.root)))
    }

    /// For a folder without a record: fails if somebody else's file has a name that a run would write to.
    pub fn check_unused(&self) -> Result<()> {
        // Release 1 may have stopped before it wrote anything that has a format.
        let report = atomic::read_json::<Json>(&self.runs().join("latest.json"));
        let is_ours = report.is_ok_and(|report| report["stage_seconds"].is_object())
            || table::footer(&self.concepts()).is_some_and(|footer| footer.format_version().is_some());
        match self.fixed_names().find(|path| !is_ours && path.symlink_metadata().is_ok()) {
            Some(path) => Err(not_ours(&path, "")),
            None => Ok(()),
        }
    }

    /// Before an upgrade: format 1 had no such tables, so the user may have given their names to files of their own.
    pub fn check_relations_unused(&self) -> Result<()> {
        let is_foreign = |table: &Relation| table.path(&self.root).exists() && table.fingerprint(&self.root).is_none();
        Relation::ALL.into_iter().find(is_foreign).map_or(Ok(()), |table| Err(not_ours(&table.path(&self.root), "")))
    }

    /// The model in `model/`, or `None` if that folder is missing or empty. Anything else there is an error,
    /// so that it is never trained over.
    pub fn find_model(&self) -> Result<Option<ModelFolder>> {
        let path = self.model();
        match ModelFolder::open(&path) {
            Ok(model) => Ok(Some(model)),
            Err(error @ Error::Newer { .. }) => Err(error),
            Err(_) if !path.exists() || atomic::is_empty_folder(&path) => Ok(None),
            Err(error) if path.join(Card::FILE).exists() => {
                Err(not_ours(&path, &format!(", or it is damaged ({error})")))
            }
            Err(_) => Err(not_ours(&path, "")),
        }
    }

    /// Whether a file, given by its canonical path, is one of those that a run has written here.
    pub fn holds(&self, file: &Path) -> bool {
        let Ok(root) = self.root.canonicalize() else { return false };
        let real = Self { root, format: self.format };
        let shard = file.file_stem().unwrap_or_default().to_string_lossy();
        let of_shard =
            ShardTable::ALL.map(|table| real.shard(table, &shard)).into_iter().chain([real.manifest(&shard)]);
        let mut names = real.fixed_names().chain([real.record(), real.root.join("ledger"), real.root.join("changes")]);
        names.any(|own| file.starts_with(own))
            || real.committed_shards().contains(&*shard) && of_shard.into_iter().any(|own| own == file)
    }
}

fn not_ours(path: &Path, alternative: &str) -> Error {
    let remedy = "Move it away, or choose another `output`";
    Error::file(
        path,
        format_args!("it was not written by syngen-pipeline{alternative}, and is left as it is. {remedy}"),
    )
}
