//! The `download` stage.

use super::{Context, Report};
use crate::error::Result;
use crate::fetch::{self, mirror};
use crate::progress;

/// Whether the pipeline names a mirror, or a dictionary's URL.
pub(super) fn is_needed(context: &Context) -> bool {
    context.pipeline.download.is_some() || context.pipeline.dictionaries().any(|source| source.url.is_some())
}

/// A corpus file that fails is in the report, and the run goes on with those that are here.
pub(super) fn run(Context { pipeline, output, .. }: &Context, refresh: bool, report: &mut Report) -> Result<()> {
    let mut seen = Vec::new();
    for source in pipeline.dictionaries() {
        if let Some(url) = source.url.as_ref().filter(|url| !seen.contains(url)) {
            seen.push(url);
            report.files.downloaded += usize::from(fetch::pinned(url, &source.path, source.md5.as_deref(), refresh)?);
        }
    }
    if let Some(settings) = &pipeline.download {
        let outcome = mirror::update(settings, &output.downloads(), refresh)?;
        progress::note(format_args!("download: {} new files", outcome.fetched));
        report.files.downloaded += outcome.fetched;
        outcome.failures.iter().for_each(|(source, error)| report.fail(source, error));
    }
    Ok(())
}
