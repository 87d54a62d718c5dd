//! The `download` stage.

use super::Context;
use crate::config::Pipeline;
use crate::error::Result;
use crate::fetch::{self, mirror};
use crate::output::RunReport;
use crate::progress;

/// Whether the pipeline names a mirror, or a dictionary's URL.
pub(super) fn is_needed(context: &Context) -> bool {
    context.pipeline.download.is_some() || context.pipeline.dictionaries().any(|source| source.url.is_some())
}

/// Fetches the dictionaries that are given as URLs, and says how many it fetched.
pub(super) fn dictionaries(pipeline: &Pipeline, refresh: bool) -> Result<usize> {
    let (mut seen, mut fetched) = (Vec::new(), 0);
    for source in pipeline.dictionaries() {
        if let Some(url) = source.url.as_ref().filter(|url| !seen.contains(url)) {
            seen.push(url);
            fetched += usize::from(fetch::pinned(url, &source.path, source.md5.as_deref(), refresh)?);
        }
    }
    Ok(fetched)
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
