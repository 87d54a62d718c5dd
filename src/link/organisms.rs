//! The organisms that genes are commonly studied in, and how much a document speaks for each.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::dictionary::Concept;
use crate::text::{TokenSpan, Tokens};

/// A name in the first sentence counts as so many.
const IN_TITLE: f32 = 4.0;
/// What an organism gains from a MeSH heading, from a name in the gene's sentence, and from one right before the gene.
const HEADING: f32 = 1.5;
const IN_SENTENCE: f32 = 0.5;
const BEFORE_GENE: f32 = 3.0;

struct Organism {
    /// In the NCBI Taxonomy. `gene_info` files some organisms' genes under a reference strain, which follows.
    taxa: &'static [u32],
    mesh_ids: &'static [&'static str],
    /// Single words in lower case. The second word of a binomial also covers `D. melanogaster`.
    words: &'static str,
}

const fn organism(taxa: &'static [u32], mesh_ids: &'static [&'static str], words: &'static str) -> Organism {
    Organism { taxa, mesh_ids, words }
}

/// The first is assumed where nothing names another.
const ORGANISMS: [Organism; 17] = [
    organism(&[9606], &["D006801"], "human humans sapiens patient patients women men children volunteers hela hek293"),
    organism(&[10090], &["D051379"], "mouse mice murine musculus c57bl balb"),
    organism(&[10116], &["D051381"], "rat rats norvegicus wistar dawley"),
    organism(&[7227], &["D004330", "D004331"], "drosophila melanogaster fly flies"),
    organism(&[7955], &["D015027"], "zebrafish danio rerio"),
    organism(&[6239], &["D017173"], "caenorhabditis elegans"),
    organism(&[4932, 559292], &["D012441"], "yeast saccharomyces cerevisiae"),
    organism(&[4896, 284812], &["D012568"], "schizosaccharomyces pombe"),
    organism(&[3702], &["D017360"], "arabidopsis thaliana"),
    organism(&[8355, 8364], &["D014981", "D014982"], "xenopus laevis"),
    organism(&[9031], &["D002645"], "chicken chickens chick gallus"),
    organism(&[9913], &["D002417"], "bovine cattle cow cows taurus"),
    organism(&[9823], &["D013552"], "porcine pig pigs swine scrofa"),
    organism(&[9615], &["D004285"], "canine dog dogs"),
    organism(&[9986], &["D011817"], "rabbit rabbits cuniculus"),
    organism(&[9544], &["D008253"], "rhesus mulatta"),
    organism(&[562, 511145], &["D004926"], "escherichia coli"),
];

static BY_WORD: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    (0..)
        .zip(&ORGANISMS)
        .flat_map(|(position, organism)| organism.words.split(' ').map(move |word| (word, position)))
        .collect()
});

/// A number for each organism, with humans first.
pub(super) type PerOrganism = [f32; ORGANISMS.len()];

pub(super) fn organism_of(concept: Concept) -> Option<usize> {
    let taxon = concept.taxon()?;
    ORGANISMS.iter().position(|organism| organism.taxa.contains(&taxon))
}

/// The organisms of one document.
pub(super) struct Organisms<'a> {
    tokens: &'a Tokens<'a>,
    /// The tokens that name an organism, in order, with the organism.
    places: Vec<(usize, usize)>,
    /// How much speaks for each in the whole document.
    pub overall: PerOrganism,
}

impl<'a> Organisms<'a> {
    /// Papers about humans often do not say so.
    pub const HUMAN_PRIOR: f32 = 0.8;

    pub fn new(tokens: &'a Tokens<'a>, mesh_ids: &[String]) -> Self {
        let organism = |index: usize| Some((index, *BY_WORD.get(&*tokens.get(index).to_ascii_lowercase())?));
        let (places, mut counts): (Vec<_>, _) =
            ((0..tokens.len()).filter_map(organism).collect(), PerOrganism::default());
        for &(index, organism) in &places {
            counts[organism] += if tokens.sentence_of(index) == 0 { IN_TITLE } else { 1.0 };
        }
        let is_heading = |id: &&str| mesh_ids.iter().any(|heading| heading.ends_with(id));
        let mut overall: PerOrganism = std::array::from_fn(|organism| {
            counts[organism].ln_1p() + HEADING * f32::from(ORGANISMS[organism].mesh_ids.iter().any(is_heading))
        });
        overall[0] += Self::HUMAN_PRIOR;
        Self { tokens, places, overall }
    }

    /// How much speaks for each organism at this place.
    pub fn around(&self, span: TokenSpan) -> PerOrganism {
        let sentence = self.tokens.sentences[self.tokens.sentence_of(span.start)];
        // A table may be one very long sentence.
        let reach = sentence.start.max(span.start.saturating_sub(100))..sentence.end.min(span.end + 100);
        let from_start = &self.places[self.places.partition_point(|&(index, _)| index < reach.start)..];
        let mut nearby = PerOrganism::default();
        for &(index, organism) in from_start.iter().take_while(|&&(index, _)| index < reach.end) {
            nearby[organism] = nearby[organism].max(if index + 1 == span.start { BEFORE_GENE } else { IN_SENTENCE });
        }
        std::array::from_fn(|organism| self.overall[organism] + nearby[organism])
    }
}
