//! Reads a pipeline file, fills in its defaults, and checks the whole.

use std::path::Path;

use super::pipeline::Names;
use super::{Pipeline, check, defaults, schema, tree};
use crate::corpus::PathPattern;
use crate::error::Error;
use crate::error::Result;
use crate::fetch::mirror::DownloadSettings;
use crate::model::Method;
use crate::output::{FolderRecord, Output, ShardTable};
use crate::{fetch, progress, versions};

/// Where the settings that the file leaves out come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Defaults {
    /// From the output folder's record, so that a new release makes nothing stale. A new folder gets today's.
    OfFolder,
    /// From this program, as `run --upgrade` asks.
    Current,
}

impl Pipeline {
    /// Whether it was loaded with other versions or defaults than the folder has.
    pub fn is_upgrading(&self) -> bool {
        self.found_record.as_ref().is_some_and(|found| *found != self.record)
    }

    /// Whether `run --upgrade` would change the folder's format, rules, networks or defaults.
    pub fn can_upgrade(&self) -> bool {
        self.record != FolderRecord::current(defaults::current())
    }

    /// Gives each URL the path that it is downloaded to, so that the later stages need only know of files.
    fn place_downloads(&mut self) {
        let downloads = self.output().downloads();
        for source in self.entities.values_mut().flat_map(|entity| &mut entity.dictionary) {
            source.url = source.path.to_str().filter(|path| fetch::is_url(path)).map(str::to_owned);
            source.path = source.url.as_ref().map_or(source.path.clone(), |url| fetch::local_path(url, &downloads));
        }
        if let Some(mirror) = self.download.as_ref().filter(|_| self.corpus.paths.is_empty()) {
            let pattern =
                |name: &str| PathPattern { base: mirror.folder(&downloads), written: name.into(), is_optional: true };
            self.corpus.paths = DownloadSettings::FOLDERS.map(pattern).into();
        }
    }

    /// DuckDB does not tell columns apart by their case, so neither does this.
    fn check_kept_columns(&mut self) -> Result<(), String> {
        let (columns, schema) = (&mut self.corpus.columns, ShardTable::Documents.schema(versions::FORMAT));
        let mut taken: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
        for name in columns.added() {
            if taken.contains(&name.to_lowercase()) {
                return Err(format!(
                    "`corpus.columns.keep` has `{name}`, but `documents` already has a column of that name. \
                     Take it off the list, or give the column another title in your files"
                ));
            }
            taken.push(name.to_lowercase());
        }
        if self.record.format_version == 1 && !std::mem::take(&mut columns.keep).is_empty() {
            progress::warn(
                "`corpus.columns.keep` has no effect until `run --upgrade`, because this folder keeps its columns",
            );
        }
        Ok(())
    }

    /// Reads the file, applies each `KEY=VALUE`, and checks the whole.
    pub fn load(path: &Path, overrides: &[String], defaults: Defaults) -> Result<Self> {
        let mut root = tree::Node::read(path)?;
        for assignment in overrides {
            root.set(assignment)?;
        }
        let wrong = |cause: &dyn std::fmt::Display| Error::Usage(format!("{}: {cause}", path.display()));
        let mut json = check::to_json(&root, &schema::strict(), "")?;
        let found_record = FolderRecord::read(&Output::at(Path::new(json["output"].as_str().unwrap_or_default())))?;
        let record = found_record.clone().filter(|_| defaults == Defaults::OfFolder);
        let record = record.unwrap_or_else(|| FolderRecord::current(defaults::current()));
        defaults::fill_in(&mut json, &record.defaults);
        let settings = serde_json::from_value(json).map_err(|error| wrong(&error))?;
        let mut pipeline = Self { file: path.to_owned(), record, found_record, ..settings };
        pipeline.train.syngen.is_teacher = pipeline.model.method != Method::Syngen;
        if !pipeline.train.syngen.is_teacher || !pipeline.train.gold.is_empty() {
            pipeline.train.encoder_depth = 1.0;
        }
        pipeline.place_downloads();
        pipeline.check_kept_columns().map_err(|cause| wrong(&cause))?;
        let sources =
            pipeline.entities.values().flat_map(|entity| &entity.dictionary).map(|source| source.path.clone());
        let others = pipeline.corrections.iter().cloned().chain([path.to_owned(), pipeline.output.clone()]);
        pipeline.corpus.own_files = sources.chain(others).collect();
        if pipeline.corpus.paths.is_empty() || pipeline.training_corpus().paths.is_empty() {
            let key = if pipeline.corpus.paths.is_empty() { "corpus" } else { "train.corpus" };
            return Err(wrong(&format_args!("`{key}.paths` is missing")));
        }
        if pipeline.model.from.is_none() {
            if pipeline.model.method == Method::Syngen && !pipeline.train.gold.is_empty() {
                return Err(wrong(&"`syngen` cannot learn from `train.gold`: set `model.method` to joint"));
            }
            if pipeline.entities.is_empty() {
                return Err(wrong(&"`entities` must name a type with a dictionary, unless `model.from` is set"));
            }
            if let Some((name, _)) = pipeline.entities.iter().find(|(_, entity)| entity.dictionary.is_empty()) {
                return Err(wrong(&format_args!("`entities.{name}` has no dictionary")));
            }
        } else if pipeline.model.names == Names::Own {
            pipeline.model.networks_from = pipeline.model.from.take();
            if pipeline.dictionaries().next().is_none() {
                return Err(wrong(&"`model.names: own` needs a type with a dictionary under `entities`"));
            }
        }
        Ok(pipeline)
    }
}
