//! Gives a document's genes the concepts of the right species.

use super::LinkedSpan;
use crate::corpus::Document;
use crate::link::{LinkContext, SpeciesChooser};

/// A gene that is less likely than this is left without a concept. It is then mostly one of another species.
const HOPELESS: f32 = 0.3;

pub(super) fn choose(
    chooser: &SpeciesChooser,
    mentions: &mut [LinkedSpan],
    source: &Document,
    document: &LinkContext,
    least_confidence: f32,
) {
    let is_gene = |mention: &&mut LinkedSpan| mention.link.is_some_and(|link| chooser.has_taxon(link.concept));
    let with_span = |mention: &LinkedSpan| document.tokens.covering(mention.span);
    let genes: Vec<_> = mentions.iter_mut().filter(is_gene).filter_map(|gene| Some((with_span(gene)?, gene))).collect();
    if genes.is_empty() {
        return;
    }
    let texts_of = |(span, gene): &(_, &mut LinkedSpan)| {
        [document.glossary.expand(document.tokens, *span), document.tokens.slice(*span).into()]
            .map(|text| (text, gene.entity_type))
    };
    let texts: Vec<_> = genes.iter().map(texts_of).collect();
    let headings = source.citation.as_ref().and_then(|citation| citation.mesh_ids.as_deref());
    let evidence = chooser.evidence(document.tokens, headings.unwrap_or_default(), texts.as_flattened());
    for ((span, gene), [(text, _), _]) in genes.into_iter().zip(&texts) {
        gene.listed.iter_mut().for_each(|concept| *concept = evidence.choose(span, text, *concept).0);
        if let Some(link) = &mut gene.link {
            let (concept, share) = evidence.choose(span, text, link.concept);
            *link = link.among_species(concept, share);
        }
        if gene.link.is_some_and(|link| link.confidence < least_confidence.min(HOPELESS)) {
            (gene.link, gene.listed) = (None, Vec::new());
        }
    }
}
