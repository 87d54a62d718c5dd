//! The `entities` part of a pipeline file.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One type of thing to find.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EntitySettings {
    /// Where its concepts and their names come from.
    pub dictionary: Vec<DictionarySource>,
    /// Texts that are never a mention of this type.
    pub block: Vec<String>,
    /// Files of such texts, one on each line.
    #[schemars(extend("items" = { "type": "string", "format": "path" }))]
    pub block_files: Vec<PathBuf>,
    /// Texts that always count as a name of this type.
    pub allow: Vec<String>,
    /// Files of such texts, one on each line.
    #[schemars(extend("items" = { "type": "string", "format": "path" }))]
    pub allow_files: Vec<PathBuf>,
    /// Whether names that lie inside a longer mention of this type are reported too.
    pub nested: bool,
}

/// A file of names, or a UMLS folder. The format is detected.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "path", "required" = ["path"]))]
pub(crate) struct DictionarySource {
    /// The file or its URL, or the folder that holds MRCONSO and MRSTY.
    #[serde(skip_serializing)]
    #[schemars(extend("format" = "path-or-url"))]
    pub path: PathBuf,
    /// Where `path` is downloaded from, if a URL was given.
    #[serde(skip)]
    pub url: Option<String>,
    /// For a URL: the checksum that the file must have.
    #[serde(skip_serializing)]
    #[schemars(extend("format" = "md5"))]
    pub md5: Option<String>,
    /// UMLS: a ready-made list of semantic types, added to `semantic_types`.
    pub preset: Option<Preset>,
    /// UMLS: keep concepts that have one of these semantic types. Default: all.
    #[serde(default)]
    #[schemars(extend("items" = { "type": "string", "format": "semantic-type" }))]
    pub semantic_types: Vec<String>,
    /// UMLS: keep names in these languages (LAT). Default: ENG.
    pub languages: Option<Vec<String>>,
    /// UMLS: keep names from these vocabularies (SAB). Default: all.
    #[serde(default)]
    pub sources: Vec<String>,
    /// UMLS: also keep names that are marked as obsolete or suppressible.
    #[serde(default)]
    pub keep_suppressed: bool,
    /// UMLS: report the ids of this vocabulary (SAB), such as MSH. A concept that has none keeps its CUI.
    pub ids_from: Option<String>,
    /// MeSH and CTD: keep concepts under these tree numbers, such as C or F03. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trees: Vec<String>,
    /// MeSH and CTD: leave out concepts under these tree numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude_trees: Vec<String>,
    /// MeSH and CTD: these tree numbers do not count for `trees`. A concept that also has another is kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_trees: Vec<String>,
    /// OBO: keep these terms and all below them. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    /// OBO: also keep the terms that the ontology has taken over from others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported_terms: bool,
    /// NCBI Taxonomy: keep the taxa of these ranks, such as species, and all below them. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<String>,
    /// OBO: the synonyms to keep. Default: exact, and for ChEBI and the NCBI Taxonomy related too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synonym_scopes: Option<Vec<Scope>>,
    /// NCBI's gene_info: keep the genes of these taxa, such as 9606. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taxa: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<NameColumns>,
    /// Tables: what stands between the synonyms in one cell. Default: a bar or a semicolon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<String>,
    /// Spreadsheets: the sheet to read. Default: the first that has the columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// Read the file as one name on each line, whatever it looks like.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub list: bool,
    /// A prefix to put before each id that lacks it, such as "MESH:".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id_prefix: Option<String>,
}

/// Tables: the titles of the columns.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NameColumns {
    /// The column of ids. Name the column of names here to have ids made from the names. Default: id, concept_id, cui,
    /// curie, identifier or code.
    pub id: Option<String>,
    /// Default: name, term, preferred_name, concept_name or label.
    pub name: Option<String>,
    /// The columns of synonyms. Default: whichever of synonyms, synonym, aliases and alias are present.
    pub synonyms: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    Exact,
    Narrow,
    Broad,
    Related,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preset {
    Disease,
    Chemical,
    Species,
}

impl Preset {
    /// Narrower than the UMLS semantic groups, which take in findings, proteins and groups of people. Releases
    /// before 2015 have types of their own for steroids, lipids and the like.
    fn semantic_types(self) -> &'static [&'static str] {
        match self {
            Self::Disease => &["T019", "T020", "T037", "T046", "T047", "T048", "T184", "T190", "T191"],
            Self::Chemical => &[
                "T109", "T110", "T111", "T115", "T118", "T119", "T121", "T124", "T125", "T127", "T131", "T195", "T196",
                "T197",
            ],
            Self::Species => &[
                "T002", "T004", "T005", "T007", "T008", "T010", "T011", "T012", "T013", "T014", "T015", "T016", "T194",
                "T204",
            ],
        }
    }
}

impl DictionarySource {
    /// Whether it was given as a URL and has not been downloaded yet.
    pub fn is_awaited(&self) -> bool {
        self.url.is_some() && !self.path.exists()
    }

    pub(super) fn all_semantic_types(&self) -> Vec<&str> {
        let preset = self.preset.map_or(&[][..], Preset::semantic_types);
        self.semantic_types.iter().map(String::as_str).chain(preset.iter().copied()).collect()
    }

    pub(super) fn keeps_language(&self, language: &str) -> bool {
        self.languages
            .as_ref()
            .map_or(language == "ENG", |all| all.iter().any(|one| one.eq_ignore_ascii_case(language)))
    }

    /// For a row of the UMLS, given its SAB and SUPPRESS.
    pub(super) fn keeps_row(&self, source: &str, suppress: &str) -> bool {
        (self.sources.is_empty() || self.sources.iter().any(|one| one.eq_ignore_ascii_case(source)))
            && (self.keep_suppressed || suppress == "N")
    }

    pub(super) fn filters_by_tree(&self) -> bool {
        [&self.trees, &self.exclude_trees, &self.ignore_trees].iter().any(|trees| !trees.is_empty())
    }

    pub(super) fn has_umls_settings(&self) -> bool {
        !self.all_semantic_types().is_empty()
            || self.languages.is_some()
            || !self.sources.is_empty()
            || self.keep_suppressed
            || self.ids_from.is_some()
    }
}
