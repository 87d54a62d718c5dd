//! The UMLS gives amino acids the semantic types of proteins, and nucleotides those of DNA. Only their names tell them apart.

use foldhash::HashSet;

use super::rrf::Table;
use crate::error::Result;

/// Amino acids, peptides and proteins; and nucleic acids, nucleosides and nucleotides.
const MIXED_TYPES: [&str; 2] = ["T116", "T114"];
/// Enzymes, receptors and antibodies.
const PROTEIN_TYPES: [&str; 3] = ["T126", "T129", "T192"];
/// Biologically active substances. Those without one of the types above are small molecules.
const ACTIVE: &str = "T123";

/// A small molecule has a name that ends in one of these, as `L-cysteine` and `homocysteine` do.
const ENDINGS: &str = "alanine,arginine,asparagine,aspartic acid,cysteine,cystine,glutamic acid,glutamine,glycine,histidine,\
    leucine,lysine,methionine,proline,serine,threonine,tryptophan,tyrosine,valine,ornithine,citrulline,taurine,creatine,\
    creatinine,carnitine,carnosine,glutathione,kynurenine,cystathionine,sarcosine,dopa,butyric acid,\
    adenine,guanine,cytosine,thymine,uracil,xanthine,adenosine,guanosine,cytidine,thymidine,uridine,inosine,\
    monophosphate,diphosphate,triphosphate,dinucleotide,dinucleotide phosphate,coenzyme a";
/// A longer name is a phrase, such as `secreted protein acidic and rich in cysteine`.
const MOST_WORDS: usize = 4;

/// Concepts by what their semantic types say.
#[derive(Default)]
pub(super) struct Kinds {
    mixed: HashSet<String>,
    proteins: HashSet<String>,
    active: HashSet<String>,
}

impl Kinds {
    pub fn add(&mut self, cui: &str, tui: &str) {
        let kinds =
            [(&mut self.mixed, &MIXED_TYPES[..]), (&mut self.proteins, &PROTEIN_TYPES), (&mut self.active, &[ACTIVE])];
        kinds.into_iter().filter(|(_, types)| types.contains(&tui)).for_each(|(cuis, _)| _ = cuis.insert(cui.into()));
    }

    /// The CUIs of the small biological molecules.
    pub fn small_molecules(self, names: &Table) -> Result<HashSet<String>> {
        let Self { mixed, proteins, active: mut small } = self;
        small.retain(|cui| !mixed.contains(cui));
        names.read(|[cui, lat, _, _, _, _, _, _, _, _, _, _, _, _, name, _, _, _]| {
            small.extend((lat == "ENG" && mixed.contains(cui) && is_small(name)).then(|| cui.to_owned()));
            Ok(())
        })?;
        small.retain(|cui| !proteins.contains(cui));
        Ok(small)
    }
}

fn is_small(name: &str) -> bool {
    let name = name.trim().to_lowercase();
    // `Transfer RNA, alanine` and `Protein kinase, tyrosine` are inverted names of large molecules.
    name.split(' ').count() <= MOST_WORDS
        && !name.contains(", ")
        && !["protein", "poly", "rna"].iter().any(|part| name.contains(part) && !name.contains("carn"))
        && ENDINGS.split(',').any(|ending| name.ends_with(ending))
}
