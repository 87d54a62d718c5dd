//! The `download` stage.

use std::collections::BTreeMap;
use std::path::Path;

use super::Context;
use crate::config::Pipeline;
use crate::error::Result;
use crate::fetch::{Download, mirror};
use crate::output::RunReport;
use crate::{dictionary, progress};

/// Whether the pipeline names a mirror, or a dictionary's URL.
pub(super) fn is_needed(context: &Context) -> bool {
    context.pipeline.download.is_some() || context.pipeline.dictionaries().any(|source| source.url.is_some())
}

/// Fetches the dictionaries that are given as URLs, and says how many it fetched. None replaces a file until all have
/// been read.
pub(super) fn dictionaries(pipeline: &Pipeline, refresh: bool) -> Result<usize> {
    let mut downloads = BTreeMap::new();
    for source in pipeline.dictionaries() {
        if let Some(url) = source.url.as_ref().filter(|url| !downloads.contains_key(url)) {
            let check = |new: &Path| dictionary::check_download(source, new);
            downloads.insert(url, Download::if_needed(url, &source.path, source.md5.as_deref(), refresh, check)?);
        }
    }
    let downloads: BTreeMap<_, _> = downloads.into_iter().filter_map(|(url, new)| Some((url, new?))).collect();
    for (entity_type, entity) in &pipeline.entities {
        let mut with_new = entity.clone();
        let new =
            with_new.dictionary.iter_mut().filter_map(|source| Some((downloads.get(source.url.as_ref()?)?, source)));
        if new.map(|(download, source)| source.path.clone_from(&download.path)).count() > 0 {
            let explained = |error| downloads.iter().fold(error, |error, (url, download)| download.explain(url, error));
            dictionary::read(&[(entity_type.clone(), with_new)].into()).map_err(explained)?;
        }
    }
    let count = downloads.len();
    downloads.into_values().try_for_each(Download::commit).map(|()| count)
}

/// A corpus file that fails is in the report, and the run goes on with those that are here.
pub(super) fn run(Context { pipeline, output, .. }: &Context, refresh: bool, report: &mut RunReport) -> Result<()> {
    report.files.downloaded += dictionaries(pipeline, refresh)?;
    if let Some(settings) = &pipeline.download {
        let outcome = mirror::update(settings, &output.downloads(), refresh)?;
        progress::note(format_args!("download: {} new files", outcome.fetched));
        report.files.downloaded += outcome.fetched;
        outcome.failures.iter().for_each(|(source, error)| report.fail(source, error));
    }
    Ok(())
}
