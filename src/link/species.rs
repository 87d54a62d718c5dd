//! Chooses between genes of several species that share a name, such as human `TP53` and mouse `Trp53` for `p53`.
//! The weights add up to a gene's score, and were chosen on train and dev splits.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::organisms::{Organisms, PerOrganism, organism_of};
use crate::dictionary::{Concept, ConceptId};
use crate::lexicon::Lexicon;
use crate::text::{TokenSpan, Tokens, is_short_symbol};

/// The text is the gene's approved symbol, and not an alias.
const APPROVED: f32 = 3.0;
/// It is that symbol in its own small letters, as in `Brca1`. Proteins of any species are written in capitals.
const OWN_CASE: f32 = 0.6;
/// The most that an organism gains if the document writes all its symbols so.
const CASE_IN_DOCUMENT: f32 = 0.7;
/// The text begins as the approved symbol does.
const SAME_START: f32 = 0.5;
/// The document also has another name of the gene.
const NAMED_OTHERWISE: f32 = 1.5;
/// For the logarithm of the number of names, which a well-known gene has more of.
const WELL_KNOWN: f32 = 0.5;
/// The text is a name of the gene in two species.
const SHARED: f32 = 0.5;
/// The text is only [a stump](is_cut_short) of the gene's name, and another gene has it as more than that.
const CUT_SHORT: f32 = -1.5;
/// What is left of a gene's share if it rests on a stump, or on a short symbol that only another species lists.
const WEAK_SHARE: f32 = 0.25;
/// Scores are multiplied by this to give the logarithms of odds.
const SHARPNESS: f32 = 2.0;

pub(crate) struct SpeciesChooser(Arc<Lexicon>);

/// What one document says about its genes.
pub(crate) struct GeneEvidence<'a> {
    chooser: &'a SpeciesChooser,
    organisms: Organisms<'a>,
    /// For each approved symbol, the document's texts that can mean it. Both are [`plain`].
    spellings: HashMap<String, HashSet<String>>,
}

/// A name's letters and digits, in lower case.
fn plain_chars(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

fn plain(name: &str) -> String {
    plain_chars(name).collect()
}

/// The gene's names that differ from the text only in capitals and punctuation, as `GCSF` does from `G-CSF`.
fn names_like<'a>(text: &'a str, gene: Concept<'a>) -> impl Iterator<Item = &'a str> {
    gene.names().filter(|name| plain_chars(name).eq(plain_chars(text)))
}

/// Whether the gene has the text only as a longer alias that is cut off before a letter. NCBI Gene has listed many such
/// stumps for the mouse: `IL-17` beside `IL-17RB`.
fn is_cut_short(text: &str, gene: Concept) -> bool {
    let is_stump = |name: &str| {
        gene.names().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(char::is_alphabetic)))
    };
    let mut names = names_like(text, gene).peekable();
    names.peek().is_some() && names.all(|name| name != gene.preferred_name() && is_stump(name))
}

impl SpeciesChooser {
    /// `None` unless the dictionary has concepts of several taxa.
    pub fn new(lexicon: &Arc<Lexicon>) -> Option<Self> {
        let mut taxa = lexicon.dictionary.concepts().filter_map(Concept::taxon);
        let first = taxa.next()?;
        taxa.any(|taxon| taxon != first).then(|| Self(lexicon.clone()))
    }

    pub fn has_taxon(&self, concept: ConceptId) -> bool {
        self.0.dictionary.concept(concept).taxon().is_some()
    }

    /// `genes` are the texts of the document's mentions that have a taxon, with their entity types.
    pub fn evidence<'a>(
        &'a self,
        tokens: &'a Tokens<'a>,
        mesh_ids: &[String],
        genes: &[(String, usize)],
    ) -> GeneEvidence<'a> {
        let (mut spellings, mut written) = (HashMap::<_, HashSet<_>>::default(), PerOrganism::default());
        for (text, entity_type) in genes.iter().collect::<BTreeSet<_>>() {
            let (named, text_in_plain): (Vec<_>, _) = (self.named(text, *entity_type).collect(), plain(text));
            // An approved symbol speaks for no other gene that has it as an alias.
            let is_approved = |gene: &&Concept| plain(gene.preferred_name()) == text_in_plain;
            let has_approved = named.iter().any(|gene| is_approved(&gene));
            for &gene in named.iter().filter(|gene| !has_approved || is_approved(gene)) {
                if !is_cut_short(text, gene) {
                    spellings.entry(plain(gene.preferred_name())).or_default().insert(text_in_plain.clone());
                }
                if let Some(organism) = organism_of(gene).filter(|_| gene.preferred_name() == text) {
                    written[organism] += 1.0;
                }
            }
        }
        let mut organisms = Organisms::new(tokens, mesh_ids);
        for (overall, count) in organisms.overall.iter_mut().zip(written).skip(1) {
            *overall += CASE_IN_DOCUMENT * count / (1.0 + written[0] + count);
        }
        GeneEvidence { chooser: self, organisms, spellings }
    }

    fn named(&self, text: &str, entity_type: usize) -> impl Iterator<Item = Concept<'_>> {
        let concepts = self.0.matcher.lookup_in_any_case(text, entity_type).into_iter();
        concepts.map(|concept| self.0.dictionary.concept(concept)).filter(|concept| concept.taxon().is_some())
    }

    /// The gene, and those of other species with the same approved symbol. A synonym is often listed for only one.
    fn orthologues<'a>(&'a self, gene: Concept<'a>) -> impl Iterator<Item = Concept<'a>> {
        let symbol = gene.preferred_name();
        let is_orthologue =
            move |other: &Concept| other.taxon() != gene.taxon() && other.preferred_name().eq_ignore_ascii_case(symbol);
        [gene].into_iter().chain(self.named(symbol, gene.entity_type()).filter(is_orthologue))
    }
}

impl GeneEvidence<'_> {
    /// The gene that a mention most likely means, and that gene's share of the evidence. `linked` is the one that it has
    /// without regard to species, and `text` is the mention with its short forms written out.
    pub fn choose(&self, span: TokenSpan, text: &str, linked: ConceptId) -> (ConceptId, f32) {
        let (linked, mut organisms) = (self.chooser.0.dictionary.concept(linked), self.organisms.around(span));
        let mut genes: Vec<_> = self.chooser.named(text, linked.entity_type()).collect();
        if genes.iter().all(|gene| gene.position != linked.position) {
            genes = vec![linked];
        }
        let of_species = |gene| organism_of(gene).map_or(0.0, |organism| organisms[organism]);
        let is_listed = |gene: Concept| genes.iter().any(|other| other.position == gene.position);
        let groups: Vec<Vec<_>> = genes.iter().map(|&gene| self.chooser.orthologues(gene).collect()).collect();
        let is_shared = |orthologues: &[Concept]| orthologues[1..].iter().any(|&other| is_listed(other));
        let is_approved = |gene: Concept| plain(gene.preferred_name()) == plain(text);
        let is_taken = || groups.iter().any(|orthologues| is_shared(orthologues) || is_approved(orthologues[0]));
        let mut scored = Vec::new();
        for (&gene, orthologues) in genes.iter().zip(&groups) {
            let is_stump = !is_shared(orthologues) && is_cut_short(text, gene);
            let fit = self.fit(text, gene)
                + SHARED * f32::from(is_shared(orthologues))
                + CUT_SHORT * f32::from(is_stump && is_taken());
            let is_unsupported = (is_stump || is_short_symbol(text)) && !self.is_named_otherwise(text, gene);
            scored.extend(orthologues.iter().map(|&gene| {
                let is_in_own_case = gene.preferred_name() == text && text.contains(char::is_lowercase);
                let score = fit + of_species(gene) + OWN_CASE * f32::from(is_in_own_case);
                let is_borrowed = || !is_listed(gene) && names_like(text, gene).next().is_none();
                (gene, score, is_unsupported && (is_stump || is_borrowed()))
            }));
        }
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut seen = HashSet::default();
        scored.retain(|(gene, ..)| seen.insert(gene.position));
        let ((best, highest, is_weak), of_best) = (scored[0], of_species(scored[0].0));
        let rivals: f32 = scored.iter().map(|(_, score, _)| (SHARPNESS * (score - highest)).exp()).sum();
        // The document may be about an organism of which the dictionary has no such gene.
        scored.iter().filter_map(|&(gene, ..)| organism_of(gene)).for_each(|organism| organisms[organism] = 0.0);
        organisms[0] -= Organisms::HUMAN_PRIOR;
        let elsewhere = organisms.into_iter().fold(of_best, f32::max) - of_best;
        (best.position, if is_weak { WEAK_SHARE } else { 1.0 } / (rivals + (SHARPNESS * elsewhere).exp_m1()))
    }

    /// Whether the document also has another name of the gene.
    fn is_named_otherwise(&self, text: &str, gene: Concept) -> bool {
        let text = plain(text);
        self.spellings.get(&plain(gene.preferred_name())).is_some_and(|texts| texts.iter().any(|other| *other != text))
    }

    /// How well the gene fits the text, whatever its species.
    fn fit(&self, text: &str, gene: Concept) -> f32 {
        let is_named_otherwise = self.is_named_otherwise(text, gene);
        let (text, symbol) = (plain(text), plain(gene.preferred_name()));
        APPROVED * f32::from(symbol == text)
            + SAME_START * f32::from(symbol.get(..3) == text.get(..3))
            + NAMED_OTHERWISE * f32::from(is_named_otherwise)
            + WELL_KNOWN * (gene.names().len() as f32).ln()
    }
}
