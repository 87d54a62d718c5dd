//! The columns of a table that hold parents and other vocabularies' ids.

use super::entry::Sink;
use crate::formats::tabular::is_titled;

/// R and pandas write these for an empty cell.
pub(super) const EMPTY_CELLS: [&str; 5] = ["NA", "N/A", "NaN", "nan", "NULL"];

/// The titles of the user's own tables and of CTD's. Their cells hold ids as the column of ids does.
const PARENTS: [&str; 4] = ["parents", "parent", "parent_id", "parent_ids"];
/// HGNC's groups of genes are the genes' parents.
const GENE_GROUPS: (&str, &str) = ("gene_group_id", "HGNC.GENEGROUP:");
/// The user's own titles. What such a cell holds is kept as it is written.
const OWN_XREFS: [&str; 2] = ["xrefs", "xref"];
/// The titles of CTD, NCBI Gene and HGNC, each with the prefix that its ids lack. HGNC's columns for mouse and rat
/// hold other genes, and are left out.
const XREFS: [(&str, &str); 14] = [
    ("AltDiseaseIDs", ""),
    ("CasRN", "CAS:"),
    ("dbXrefs", ""),
    ("entrez_id", "NCBIGene:"),
    ("NCBI Gene ID", "NCBIGene:"),
    ("NCBI Gene ID(supplied by NCBI)", "NCBIGene:"),
    ("ensembl_gene_id", "Ensembl:"),
    ("Ensembl ID(supplied by Ensembl)", "Ensembl:"),
    ("uniprot_ids", "UniProtKB:"),
    ("UniProt ID(supplied by UniProt)", "UniProtKB:"),
    ("omim_id", "OMIM:"),
    ("OMIM ID(supplied by OMIM)", "OMIM:"),
    ("PharmGKBIDs", "PharmGKB:"),
    ("DrugBankIDs", "DrugBank:"),
];

pub(super) struct RelationColumns<'a> {
    /// Each column with the prefix for its ids.
    parents: Vec<(usize, &'a str)>,
    xrefs: Vec<(usize, &'a str)>,
    own_xrefs: Vec<usize>,
    separator: &'a str,
    /// Whether a parent is given by its name, which may hold a comma.
    has_names_as_ids: bool,
}

impl<'a> RelationColumns<'a> {
    /// `prefix` is what the table's ids get.
    pub fn find(header: &[String], [id, name]: [usize; 2], prefix: &'a str, separator: Option<&'a str>) -> Self {
        let titled = |titles: &[(&str, &'a str)]| -> Vec<_> {
            let prefix_of =
                |at: usize| titles.iter().find(|(title, _)| is_titled(&header[at], title)).map(|found| (at, found.1));
            (0..header.len()).filter(|&at| at != id && at != name).filter_map(prefix_of).collect()
        };
        Self {
            parents: [titled(&PARENTS.map(|title| (title, prefix))), titled(&[GENE_GROUPS])].concat(),
            xrefs: titled(&XREFS),
            own_xrefs: titled(&OWN_XREFS.map(|title| (title, ""))).into_iter().map(|(at, _)| at).collect(),
            separator: separator.unwrap_or("|"),
            has_names_as_ids: id == name,
        }
    }

    pub fn uses(&self, column: usize) -> bool {
        self.parents.iter().chain(&self.xrefs).any(|&(at, _)| at == column) || self.own_xrefs.contains(&column)
    }

    fn items<'b>(&self, cell: &'b str, at_commas: bool) -> impl Iterator<Item = &'b str> {
        let is_separator = move |c: char| matches!(c, '|' | ';' | '\n') || c == ',' && at_commas;
        let items = cell.split(self.separator).flat_map(move |part| part.split(is_separator)).map(str::trim);
        items.filter(|item| !matches!(*item, "" | "-") && !EMPTY_CELLS.contains(item))
    }

    pub fn read_parents(&self, id: &str, row: &[String], sink: &mut Sink) {
        for &(at, prefix) in &self.parents {
            self.items(&row[at], !self.has_names_as_ids)
                .for_each(|parent| sink.parent(id, &format!("{prefix}{parent}")));
        }
    }

    pub fn read_xrefs(&self, id: &str, row: &[String], sink: &mut Sink) {
        for &(at, prefix) in &self.xrefs {
            self.items(&row[at], true).for_each(|xref| sink.xref(id, &format!("{prefix}{xref}")));
        }
        self.own_xrefs.iter().flat_map(|&at| self.items(&row[at], true)).for_each(|xref| sink.verbatim_xref(id, xref));
    }
}
