//! Replaces CUIs with the ids of one vocabulary, for the setting `ids_from`.

use foldhash::HashMap;

use super::rrf::Table;
use crate::dictionary::entry::Entry;
use crate::error::{Error, Result};

/// The CURIE prefixes that differ from the vocabulary's abbreviation in the UMLS.
const PREFIXES: [(&str, &str); 5] =
    [("MSH", "MESH"), ("NCBI", "NCBITaxon"), ("NCI", "NCIT"), ("SNOMEDCT_US", "SNOMEDCT"), ("MDR", "MEDDRA")];
/// Term types that mark the name of a vocabulary's own record: a MeSH heading, a preferred term, and so on.
const HEADINGS: [&str; 5] = ["MH", "NM", "PT", "SCN", "IN"];

pub(super) struct SourceIds {
    /// The code chosen for each CUI, as a CURIE, with its rank. If a concept has several codes, one for which it is the
    /// heading wins, and then the lowest.
    by_concept: HashMap<String, (Rank, String)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading,
    Synonym,
    Suppressed,
}

impl SourceIds {
    pub fn read(names: &Table, source: &str) -> Result<Self> {
        let source = source.to_uppercase();
        let prefix = PREFIXES.iter().find(|(sab, _)| *sab == source).map_or(source.as_str(), |(_, prefix)| prefix);
        let mut by_concept: HashMap<String, (Rank, String)> = HashMap::default();
        names.read(|[cui, _, _, _, _, _, _, _, _, _, _, sab, tty, code, _, _, suppress, _]| {
            if sab == source && !matches!(code, "" | "NOCODE") {
                let rank = match (suppress, HEADINGS.contains(&tty)) {
                    ("N", true) => Rank::Heading,
                    ("N", false) => Rank::Synonym,
                    _ => Rank::Suppressed,
                };
                // Some codes, such as HP:0000118, are CURIEs already.
                let found = (rank, if code.contains(':') { code.to_owned() } else { format!("{prefix}:{code}") });
                let concept = format!("UMLS:{cui}");
                if by_concept.get(&concept).is_none_or(|known| found < *known) {
                    by_concept.insert(concept, found);
                }
            }
            Ok(())
        })?;
        if by_concept.is_empty() {
            return Err(Error::file(
                &names.parts[0],
                format_args!("`ids_from` is {source}, but no row has that SAB and a code"),
            ));
        }
        Ok(Self { by_concept })
    }

    /// The concept's code, or else the CURIE of its CUI, which it is given.
    pub fn id_of<'a>(&'a self, concept: &'a str) -> &'a str {
        self.by_concept.get(concept).map_or(concept, |(_, id)| id)
    }

    /// Gives the entry its concept's code, if there is one. Concepts that share a code thereby merge, and the preferred
    /// name comes from the one that is the code's heading.
    pub fn apply(&self, entry: &mut Entry) {
        if let Some((rank, id)) = self.by_concept.get(&entry.id) {
            entry.id.clone_from(id);
            entry.preferred &= *rank == Rank::Heading;
        }
    }
}
