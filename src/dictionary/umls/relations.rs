//! The codes that a concept has in the UMLS's vocabularies, and its parents.

use foldhash::HashSet;

use super::rrf::Table;
use super::source_ids::SourceIds;
use crate::dictionary::DictionarySource;
use crate::dictionary::entry::Sink;
use crate::error::Result;

/// `sources` does not apply: a user may want one vocabulary's names, and another's codes.
pub(super) fn read_codes(
    names: &Table,
    settings: &DictionarySource,
    kept: &HashSet<String>,
    ids: Option<&SourceIds>,
    sink: &mut Sink,
) -> Result<()> {
    // A concept's rows stand together, and most repeat a code.
    let (mut concept, mut is_kept, mut seen) = (String::new(), false, HashSet::default());
    names.read(|[cui, lat, _, _, _, _, _, _, _, _, _, sab, _, code, _, _, suppress, _]| {
        if concept.strip_prefix("UMLS:") != Some(cui) {
            concept = format!("UMLS:{cui}");
            is_kept = kept.contains(&concept);
            seen.clear();
        }
        if is_kept {
            let id = ids.map_or(&*concept, |ids| ids.id_of(&concept));
            let has_code = settings.keeps_language(lat)
                && (settings.keep_suppressed || suppress == "N")
                && !matches!(code, "" | "NOCODE");
            for xref in
                has_code.then(|| format!("{sab}:{code}")).into_iter().chain(seen.is_empty().then(|| concept.clone()))
            {
                if seen.insert(xref.clone()) {
                    sink.xref(id, &xref);
                }
            }
        }
        Ok(())
    })
}

/// REL says what the second concept is to the first. A RELA such as `part_of` marks a parent that is no broader kind.
pub(super) fn read_parents(
    edges: &Table,
    settings: &DictionarySource,
    ids: Option<&SourceIds>,
    sink: &mut Sink,
) -> Result<()> {
    edges.read(|[first, _, _, rel, second, _, _, rela, _, _, sab, _, _, _, suppress, _]| {
        if matches!(rel, "PAR" | "CHD")
            && matches!(rela, "" | "isa" | "inverse_isa")
            && settings.keeps_row(sab, suppress)
        {
            let edge = if rel == "PAR" { [first, second] } else { [second, first] }.map(|cui| format!("UMLS:{cui}"));
            let [child, parent] = edge.each_ref().map(|concept| ids.map_or(&**concept, |ids| ids.id_of(concept)));
            sink.parent(child, parent);
        }
        Ok(())
    })
}
