//! MeSH's descriptors and supplementary concepts, as NLM publishes them in XML.

use foldhash::HashSet;

use super::DictionarySource;
use super::entry::{Emit, Entry, is_within};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::formats::xml::{Element, Records};

pub(super) const DESCRIPTORS: &str = "DescriptorRecordSet";
pub(super) const SUPPLEMENTS: &str = "SupplementalRecordSet";

fn is_wanted(descriptor: &Element, source: &DictionarySource) -> bool {
    is_within(descriptor.texts("TreeNumberList/TreeNumber"), source)
}

pub(super) fn read_descriptors(source: &DictionarySource, emit: Emit) -> Result<()> {
    read(
        source,
        ["DescriptorRecord", "DescriptorUI", "DescriptorName/String"],
        |record| is_wanted(record, source),
        emit,
    )
}

/// A supplement has no tree numbers of its own, so it is filtered by those of the descriptors that it is mapped to.
pub(super) fn read_supplements(
    source: &DictionarySource,
    descriptors: Option<&DictionarySource>,
    emit: Emit,
) -> Result<()> {
    let mut wanted = None;
    if source.filters_by_tree() {
        let remedy = "to filter supplements by tree, list MeSH's descriptor file for this type too";
        let path = &descriptors.ok_or_else(|| Error::file(&source.path, remedy))?.path;
        let (mut records, wanted) =
            (Records::new(Input::open(path)?, "DescriptorRecord"), wanted.insert(HashSet::default()));
        while let Some(record) = records.next()? {
            wanted.extend(record.texts("DescriptorUI").filter(|_| is_wanted(&record, source)));
        }
    }
    let keeps = |record: &Element| {
        let mut headings = record.texts("HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI");
        wanted.as_ref().is_none_or(|wanted| headings.any(|id| wanted.contains(id.trim_start_matches('*'))))
    };
    read(source, ["SupplementalRecord", "SupplementalRecordUI", "SupplementalRecordName/String"], keeps, emit)
}

fn read(
    source: &DictionarySource,
    [name, id, heading]: [&'static str; 3],
    keeps: impl Fn(&Element) -> bool,
    emit: Emit,
) -> Result<()> {
    let mut records = Records::new(Input::open(&source.path)?, name);
    while let Some(record) = records.next()? {
        let id = record.texts(id).next().ok_or_else(|| records.error(format_args!("a record has no <{id}>")))?;
        let names = record.texts(heading).chain(record.texts("ConceptList/Concept/TermList/Term/String"));
        if keeps(&record) {
            names.for_each(|name| {
                emit(Entry { taxon: None, id: format!("MESH:{id}"), name, preferred: false, source: "MSH".into() })
            });
        }
    }
    Ok(())
}
