//! Gives a document's genes the concepts of the right species.

use super::Candidate;
use crate::corpus::Document;
use crate::dictionary::ConceptId;
use crate::link::{LinkContext, LinkKind, SpeciesChooser};

/// A gene that is less likely than this is left without a concept. It is then mostly one of another species.
const HOPELESS: f32 = 0.4;

/// Each mention comes with the concepts of its items, if it is a list.
pub(super) fn choose(
    chooser: &SpeciesChooser,
    mentions: &mut [(Candidate, Vec<ConceptId>)],
    source: &Document,
    document: &LinkContext,
    least_confidence: f32,
) {
    let is_gene = |mention: &Candidate| {
        mention.link.is_some_and(|link| link.kind != LinkKind::Corrected && chooser.has_taxon(link.concept))
    };
    let genes: Vec<_> = mentions.iter_mut().filter(|(mention, _)| is_gene(mention)).collect();
    if genes.is_empty() {
        return;
    }
    let texts_of = |(gene, _): &&mut (Candidate, _)| {
        [document.glossary.expand(document.tokens, gene.span), document.tokens.slice(gene.span).into()]
            .map(|text| (text, gene.entity_type))
    };
    let texts: Vec<_> = genes.iter().map(texts_of).collect();
    let headings = source.citation.as_ref().and_then(|citation| citation.mesh_ids.as_deref());
    let evidence = chooser.evidence(document.tokens, headings.unwrap_or_default(), texts.as_flattened());
    for ((gene, listed), [(text, _), _]) in genes.into_iter().zip(&texts) {
        let span = gene.span;
        listed.iter_mut().for_each(|concept| *concept = evidence.choose(span, text, *concept).0);
        if let Some(link) = &mut gene.link {
            let (concept, share) = evidence.choose(span, text, link.concept);
            *link = link.among_species(concept, share);
        }
        if gene.link.is_some_and(|link| link.confidence < least_confidence.min(HOPELESS)) {
            (gene.link, *listed) = (None, Vec::new());
        }
    }
}
