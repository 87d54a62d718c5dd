//! The order of PubMed's files, the gaps in it, and when a new year replaces the old.

use std::collections::BTreeSet;

/// The place of `pubmed26n0001.xml.gz` in NLM's numbering.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sequence {
    pub year: u8,
    pub number: u32,
}

impl Sequence {
    pub fn of(source: &str) -> Option<Self> {
        let name = source.rsplit('/').next()?.split('.').next()?;
        let (year, number) = name.strip_prefix("pubmed").or(name.strip_prefix("medline"))?.split_once('n')?;
        let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
        (year.len() == 2 && is_number(year) && is_number(number)).then_some(())?;
        Some(Self { year: year.parse().ok()?, number: number.parse().ok()? })
    }

    fn name(self) -> String {
        format!("pubmed{:02}n{:04}", self.year, self.number)
    }
}

/// Returns the sort key for the order in which files apply: NLM's files by year and number, then all others by path.
pub(crate) fn rank(source: &str) -> (bool, Option<Sequence>, &str) {
    let sequence = Sequence::of(source);
    (sequence.is_none(), sequence, source)
}

/// Names the gaps in each year's numbering, such as `pubmed25n0005 to pubmed25n0007`.
pub(crate) fn gaps<'a>(sources: impl Iterator<Item = &'a str>) -> Vec<String> {
    let present = Vec::from_iter(sources.filter_map(Sequence::of).collect::<BTreeSet<_>>());
    let gap = |&[before, after]: &[Sequence; 2]| {
        (before.year == after.year).then_some(())?;
        let [first, last] = [before.number + 1, after.number - 1].map(|number| Sequence { number, ..before });
        (first <= last)
            .then(|| if first == last { first.name() } else { format!("{} to {}", first.name(), last.name()) })
    };
    present.array_windows().filter_map(gap).collect()
}

/// Returns the latest year whose whole baseline is among the sources, or 0 if there is none. That baseline replaces all
/// earlier years.
///
/// A baseline is whole if every file from number 1 to its last is there. Its last file is either one of
/// `baseline_ends`, or the one before the year's first file in a folder named `updatefiles`.
pub(crate) fn replacing_year<'a>(sources: impl Iterator<Item = &'a str> + Clone, baseline_ends: &[Sequence]) -> u8 {
    let present: BTreeSet<_> = sources.clone().filter_map(Sequence::of).collect();
    let updates = sources.filter(|source| source.rsplit('/').nth(1) == Some("updatefiles")).filter_map(Sequence::of);
    let before_updates = updates.map(|update| Sequence { number: update.number.saturating_sub(1), ..update });
    let is_whole = |last: &Sequence| {
        last.number > 0 && present.range(Sequence { number: 1, ..*last }..=*last).count() == last.number as usize
    };
    before_updates.chain(baseline_ends.iter().copied()).filter(is_whole).map(|last| last.year).max().unwrap_or(0)
}

/// Whether `end` can really be the last file of its year's baseline.
///
/// A server may list a baseline while it is still being uploaded. PubMed only grows, so a listing that is shorter than
/// an earlier year's baseline is incomplete. Earlier baselines of under 100 files are not real ones, and are ignored.
pub(crate) fn is_plausible_end<'a>(sources: impl Iterator<Item = &'a str>, end: Sequence) -> bool {
    let baselines = sources.filter(|source| source.rsplit('/').nth(1) == Some("baseline")).filter_map(Sequence::of);
    let earlier = baselines.filter(|file| file.year < end.year).map(|file| file.number).max().unwrap_or(0);
    earlier < 100 || end.number >= earlier
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_files_come_first_whatever_their_folders() {
        let mut sources = ["a/search.xml", "a/pubmed26n0001.xml", "z/pubmed25n10000.xml.gz", "z/medline25n9999.xml"];
        sources.sort_by_key(|source| rank(source));
        assert_eq!(sources, ["z/medline25n9999.xml", "z/pubmed25n10000.xml.gz", "a/pubmed26n0001.xml", "a/search.xml"]);
    }

    #[test]
    fn a_listing_shorter_than_last_years_baseline_is_not_whole() {
        let is_whole = |number| is_plausible_end(["baseline/pubmed26n1334"].into_iter(), Sequence { year: 27, number });
        assert_eq!([500, 1400].map(is_whole), [false, true]);
    }

    #[test]
    fn gaps_are_found_within_a_year() {
        let sources = ["pubmed25n0002", "pubmed25n0004", "pubmed25n0008", "pubmed26n0020"];
        assert_eq!(gaps(sources.into_iter()), ["pubmed25n0003", "pubmed25n0005 to pubmed25n0007"]);
    }

    #[test]
    fn a_year_replaces_the_others_only_when_its_baseline_is_whole() {
        let sources = ["baseline/pubmed26n0001", "baseline/pubmed26n0002", "updatefiles/pubmed26n0003"];
        let year = |sources: &[&str], ends: &[Sequence]| replacing_year(sources.iter().copied(), ends);
        assert_eq!([year(&sources, &[]), year(&sources[1..], &[]), year(&sources[..2], &[])], [26, 0, 0]);
        assert_eq!([2, 3].map(|number| year(&sources[..2], &[Sequence { year: 26, number }])), [26, 0]);
    }
}
