//! PubMed Central's bulk service has a folder such as `PMC123.2` for each version of an article. It holds the text as XML
//! and as plain text, a JSON file about it, and its PDF and images.

use foldhash::{HashMap, HashSet};

/// The endings of the files that hold the article's text, the better one last.
const TEXTS: [&str; 2] = ["txt", "xml"];

/// A folder or stem such as `PMC123.2`, as its article and its version.
fn versioned(name: &str) -> Option<(&str, u32)> {
    let (article, version) = name.split_once('.')?;
    article.strip_prefix("PMC")?.parse::<u64>().ok()?;
    Some((article, version.parse().ok()?))
}

/// The article whose folder the file lies in, and how good a text of it the file is, if it is one.
fn place(source: &str) -> Option<(&str, Option<(u32, usize)>)> {
    let mut parts = source.rsplit('/');
    let (name, folder) = (parts.next()?.trim_end_matches(".gz"), parts.next()?);
    if folder == "metadata" {
        return Some((versioned(name.strip_suffix(".json")?)?.0, None));
    }
    let (article, version) = versioned(folder)?;
    let ending = name.strip_prefix(folder).and_then(|rest| rest.strip_prefix('.'));
    Some((article, TEXTS.iter().position(|&text| ending == Some(text)).map(|rank| (version, rank))))
}

/// Of each article's files, keeps only the best text of its newest version.
pub(super) fn keep_newest<File>(files: &mut Vec<File>, source_of: fn(&File) -> &str) {
    let mut best = HashMap::<String, _>::default();
    for (article, rank) in files.iter().filter_map(|file| place(source_of(file))) {
        let highest = best.entry(article.to_owned()).or_insert(rank);
        *highest = rank.max(*highest);
    }
    files.retain(|file| {
        place(source_of(file)).is_none_or(|(article, rank)| best[article].is_none() || rank == best[article])
    });
}

/// The articles of which a corpus has a text.
pub(crate) struct Articles(HashSet<String>);

impl Articles {
    pub fn of<'a>(sources: impl Iterator<Item = &'a str>) -> Self {
        Self(sources.filter_map(|source| Some(place(source)?.0.to_owned())).collect())
    }

    /// For a source that is no longer in the corpus: whether another file of its article has taken its place.
    pub fn replace(&self, source: &str) -> bool {
        place(source).is_some_and(|(article, _)| self.0.contains(article))
    }
}
