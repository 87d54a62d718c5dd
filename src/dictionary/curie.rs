//! One spelling for each vocabulary's ids, so that the cross-references of different dictionaries can be joined.

/// The prefixes that files use, each with the one that is written in its place.
const PREFIXES: [(&str, &str); 14] = [
    ("MSH", "MESH"),
    ("MESH", "MESH"),
    ("NCBI", "NCBITaxon"),
    ("NCI", "NCIT"),
    ("NCIT", "NCIT"),
    ("MDR", "MEDDRA"),
    ("MEDDRA", "MEDDRA"),
    ("MIM", "OMIM"),
    ("UMLS_CUI", "UMLS"),
    ("SCTID", "SNOMEDCT"),
    ("ENSEMBL", "Ensembl"),
    ("ORDO", "Orphanet"),
    ("ORPHA", "Orphanet"),
    ("ORPHANET", "Orphanet"),
];
/// These cite a source or name a genetic code. They are not the concept.
const NO_CONCEPTS: [&str; 7] = ["http", "https", "url", "PMID", "DOI", "ISBN", "GC_ID"];

/// `None` if the text is not a concept's CURIE.
pub(super) fn normalised(text: &str) -> Option<String> {
    let (prefix, code) = text.trim().split_once(':').filter(|(prefix, code)| !prefix.is_empty() && !code.is_empty())?;
    let known = PREFIXES.iter().find(|(written, _)| written.eq_ignore_ascii_case(prefix));
    match prefix {
        _ if NO_CONCEPTS.iter().any(|other| other.eq_ignore_ascii_case(prefix)) => None,
        // These files put a prefix before an id that has its own, as in `HGNC:HGNC:5` and `DO:DOID:162`.
        "HGNC" | "MGI" | "VGNC" | "DO" | "HPO" | "GO" | "AllianceGenome" if code.contains(':') => Some(code.into()),
        // The edition may follow, as in `SNOMEDCT_US_2023_03_01`.
        _ if prefix.starts_with("SNOMEDCT") => Some(format!("SNOMEDCT:{code}")),
        _ => Some(format!("{}:{}", known.map_or(prefix, |(_, ours)| ours), code.trim())),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_vocabulary_has_one_prefix_and_citations_are_left_out() {
        let written =
            ["MSH:D1", "HGNC:HGNC:5", "SNOMEDCT_US_2023:7", "ICD10CM:K71.9", "PMID:1", "http://a.example", "x"];
        let curies: Vec<_> = written.into_iter().filter_map(super::normalised).collect();
        assert_eq!(curies, ["MESH:D1", "HGNC:5", "SNOMEDCT:7", "ICD10CM:K71.9"]);
    }
}
