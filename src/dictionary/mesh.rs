//! MeSH's descriptors and supplementary concepts, as NLM publishes them in XML.

use foldhash::HashMap;

use super::DictionarySource;
use super::entry::{Entry, Sink, is_within};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::formats::xml::{Element, Records};

pub(super) const DESCRIPTORS: &str = "DescriptorRecordSet";
pub(super) const SUPPLEMENTS: &str = "SupplementalRecordSet";

fn is_wanted(descriptor: &Element, source: &DictionarySource) -> bool {
    is_within(descriptor.texts("TreeNumberList/TreeNumber"), source)
}

/// A descriptor's parents are those whose tree numbers are its own without the last part.
pub(super) fn read_descriptors(source: &DictionarySource, sink: &mut Sink) -> Result<()> {
    let mut owners = HashMap::default();
    let visit = |id: &str, record: &Element, _: &mut Sink| {
        owners.extend(record.texts("TreeNumberList/TreeNumber").map(|number| (number, id.to_owned())));
        is_wanted(record, source)
    };
    read(source, ["DescriptorRecord", "DescriptorUI", "DescriptorName/String"], visit, sink)?;
    for (number, id) in &owners {
        let mut above = number.rmatch_indices('.').map(|(end, _)| &number[..end]);
        above.find_map(|number| owners.get(number)).into_iter().for_each(|parent| sink.parent(id, parent));
    }
    Ok(())
}

/// The trees in which a class of supplement belongs. A protocol is mapped to its drugs too, but is no chemical.
fn trees_of_class(class: &str) -> Option<&'static [char]> {
    // Chemicals, protocols, diseases, organisms, groups of people and anatomy.
    let trees: [&[char]; 6] = [&['D'], &['E'], &['C', 'F'], &['B'], &['M'], &['A']];
    trees.get(class.trim().parse::<usize>().ok()?.checked_sub(1)?).copied()
}

/// A supplement has no tree numbers of its own, so it is filtered by those of the descriptors that it is mapped to.
pub(super) fn read_supplements(
    source: &DictionarySource,
    descriptors: Option<&DictionarySource>,
    sink: &mut Sink,
) -> Result<()> {
    let mut wanted = None;
    if source.filters_by_tree() {
        let remedy = "to filter supplements by tree, list MeSH's descriptor file for this type too";
        let path = &descriptors.ok_or_else(|| Error::file(&source.path, remedy))?.path;
        let (mut records, wanted) =
            (Records::new(Input::open(path)?, "DescriptorRecord"), wanted.insert(HashMap::default()));
        while let Some(record) = records.next()? {
            let numbers = record.texts("TreeNumberList/TreeNumber").filter(|number| is_within([number].iter(), source));
            let id = record.texts("DescriptorUI").next().filter(|_| is_wanted(&record, source));
            wanted.extend(id.map(|id| (id, numbers.collect::<Vec<_>>())));
        }
    }
    let keeps = |id: &str, record: &Element, sink: &mut Sink| {
        let headings = record.texts("HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI");
        let headings: Vec<_> = headings.map(|heading| heading.trim_start_matches('*').to_owned()).collect();
        let own_trees = trees_of_class(record.attribute("SCRClass")).filter(|_| !source.trees.is_empty());
        let fits =
            |numbers: &Vec<String>| own_trees.is_none_or(|own| numbers.iter().any(|number| number.starts_with(own)));
        let is_kept =
            wanted.as_ref().is_none_or(|wanted| headings.iter().filter_map(|heading| wanted.get(heading)).any(fits));
        headings.iter().filter(|_| is_kept).for_each(|heading| sink.parent(id, &format!("MESH:{heading}")));
        is_kept
    };
    read(source, ["SupplementalRecord", "SupplementalRecordUI", "SupplementalRecordName/String"], keeps, sink)
}

fn read(
    source: &DictionarySource,
    [name, id, heading]: [&'static str; 3],
    mut keeps: impl FnMut(&str, &Element, &mut Sink) -> bool,
    sink: &mut Sink,
) -> Result<()> {
    let mut records = Records::new(Input::open(&source.path)?, name);
    while let Some(record) = records.next()? {
        let id = record.texts(id).next().ok_or_else(|| records.error(format_args!("a record has no <{id}>")))?;
        let id = format!("MESH:{id}");
        if keeps(&id, &record, sink) {
            for name in record.texts(heading).chain(record.texts("ConceptList/Concept/TermList/Term/String")) {
                sink.name(Entry { taxon: None, id: id.clone(), name, preferred: false, source: "MSH".into() });
            }
            registry_numbers(&record, heading).for_each(|xref| sink.xref(&id, &xref));
        }
    }
    Ok(())
}

/// Those of the record's preferred concept. A related number counts only if it is labelled with the record's own name,
/// as in `50-78-2 (Aspirin)`. The others are of salts and isomers.
fn registry_numbers(record: &Element, heading: &str) -> impl Iterator<Item = String> {
    let own = format!(" ({})", record.texts(heading).next().unwrap_or_default());
    let mut numbers = Vec::new();
    for concept in
        record.all("ConceptList/Concept").into_iter().filter(|one| one.attribute("PreferredConceptYN") == "Y")
    {
        numbers.extend(concept.texts("RegistryNumber").chain(concept.texts("RegistryNumberList/RegistryNumber")));
        let related = concept.texts("RelatedRegistryNumberList/RelatedRegistryNumber");
        numbers.extend(related.filter_map(|number| number.strip_suffix(&own).map(str::to_owned)));
    }
    numbers.into_iter().filter_map(|number| match (number.strip_prefix("EC "), number.strip_prefix("txid")) {
        (Some(enzyme), _) => Some(format!("EC:{enzyme}")),
        (_, Some(taxon)) => Some(format!("NCBITaxon:{taxon}")),
        _ if number.contains('-') => Some(format!("CAS:{number}")),
        _ => (number.len() == 10).then(|| format!("UNII:{number}")),
    })
}
