//! The dictionary-based baselines of Fu et al. (2023). Each takes a span for a mention if it is similar enough to a
//! name as the dictionary gives it. None of them resolves abbreviations.

use std::str::FromStr;

use foldhash::{HashMap, HashSet};

use crate::annotate::{Candidate, Evidence, Extraction, LinkedSpan, SpanLattice, extract};
use crate::corpus::Document;
use crate::dictionary::ConceptId;
use crate::error::Result;
use crate::lexicon::Neighbour;
use crate::model::Model;
use crate::nn::Encoder;
use crate::parallel;
use crate::text::Tokens;

const MAX_WORDS: usize = 10;
/// Edit distance is measured to the names of this many concepts, the nearest by TF-IDF.
const EDIT_CANDIDATES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Similarity {
    Cased,
    Uncased,
    Tfidf,
    Edit,
    Embedding,
}

#[derive(Clone, Copy)]
pub(crate) struct Baseline {
    pub name: &'static str,
    kind: Similarity,
    /// The least similarity of a mention.
    threshold: f32,
}

impl Baseline {
    pub const ALL: [Self; 5] = [
        Self { name: "cased", kind: Similarity::Cased, threshold: 1.0 },
        Self { name: "uncased", kind: Similarity::Uncased, threshold: 1.0 },
        Self { name: "tfidf", kind: Similarity::Tfidf, threshold: 0.85 },
        Self { name: "edit", kind: Similarity::Edit, threshold: 0.9 },
        Self { name: "embedding", kind: Similarity::Embedding, threshold: 0.92 },
    ];

    /// Each document's mentions of the given types.
    pub fn annotate(
        self,
        documents: &[Document],
        model: &Model,
        types: &[usize],
        encoder: &dyn Fn() -> Result<Encoder>,
    ) -> Result<Vec<Vec<LinkedSpan>>> {
        let texts: Vec<_> = documents.iter().map(Document::tokens).collect();
        let spans: Vec<_> =
            texts.iter().map(|tokens| SpanLattice::new(tokens, MAX_WORDS).spans().collect::<Vec<_>>()).collect();
        let slices = texts.iter().zip(&spans).flat_map(|(tokens, spans)| spans.iter().map(|&span| tokens.slice(span)));
        let mut seen = HashSet::default();
        let distinct: Vec<&str> = slices.filter(|text| seen.insert(*text)).collect();
        let mut candidates = vec![Vec::new(); documents.len()];
        for &entity_type in types {
            let links = distinct.iter().copied().zip(self.links(&distinct, model, entity_type, encoder)?);
            let links: HashMap<_, _> = links
                .filter_map(|(text, link)| Some((text, link.filter(|link| link.similarity >= self.threshold)?)))
                .collect();
            for ((tokens, spans), candidates) in texts.iter().zip(&spans).zip(&mut candidates) {
                candidates.extend(spans.iter().filter_map(|&span| {
                    let link = *links.get(tokens.slice(span))?;
                    Some(Candidate {
                        span,
                        entity_type,
                        score: link.similarity,
                        evidence: Evidence::Dictionary,
                        link: Some(link.into()),
                    })
                }));
            }
        }
        let decode = |(tokens, candidates): (&Tokens, _)| {
            extract(candidates, Extraction::Score)
                .into_iter()
                .map(|c| c.into_mention(tokens, Vec::new(), None))
                .collect()
        };
        Ok(texts.iter().zip(candidates).map(decode).collect())
    }

    /// Each text's most similar concept.
    fn links(
        self,
        texts: &[&str],
        model: &Model,
        entity_type: usize,
        encoder: &dyn Fn() -> Result<Encoder>,
    ) -> Result<Vec<Option<Neighbour>>> {
        let concepts = model.lexicon.dictionary.concepts_of(entity_type);
        let (owners, names): (Vec<ConceptId>, Vec<&str>) =
            concepts.flat_map(|concept| concept.names().map(move |name| (concept.position, name))).unzip();
        Ok(match self.kind {
            Similarity::Cased | Similarity::Uncased => {
                let key = |text: &str| {
                    let tokens = Tokens::new(text);
                    let spaced = (0..tokens.len()).map(|index| tokens.get(index)).collect::<Vec<_>>().join(" ");
                    if self.kind == Similarity::Cased { spaced } else { spaced.to_lowercase() }
                };
                let index: HashMap<_, _> = names.iter().map(|name| key(name)).zip(owners).rev().collect();
                texts
                    .iter()
                    .map(|text| index.get(&key(text)).map(|&concept| Neighbour { concept, similarity: 1.0 }))
                    .collect()
            }
            Similarity::Tfidf => parallel::map(texts, |text| model.lexicon.trigrams[entity_type].best(text)),
            Similarity::Edit => parallel::map(texts, |text| self.by_edit_distance(text, model, entity_type)),
            Similarity::Embedding => {
                let cosine = |(name, distance): (usize, f32)| {
                    Some(Neighbour { concept: owners[name], similarity: 1.0 - distance * distance / 2.0 })
                };
                encoder()?.nearest(texts, &names, true, "embed").into_iter().map(cosine).collect()
            }
        })
    }

    /// The similarity is one minus the Levenshtein distance over the longer length, in lower case.
    fn by_edit_distance(self, text: &str, model: &Model, entity_type: usize) -> Option<Neighbour> {
        let lower = text.to_lowercase();
        let is_close_in_length =
            |name: &&str| name.len().min(text.len()) as f32 >= self.threshold * name.len().max(text.len()) as f32 - 2.0;
        let candidates = model.lexicon.trigrams[entity_type].nearest(text, EDIT_CANDIDATES).into_iter().rev();
        let links = candidates.flat_map(|Neighbour { concept, .. }| {
            let names = model.lexicon.dictionary.concept(concept).names().filter(is_close_in_length);
            let lower = &lower;
            names.map(move |name| Neighbour {
                concept,
                similarity: strsim::normalized_levenshtein(lower, &name.to_lowercase()) as f32,
            })
        });
        links.max_by(|a, b| a.similarity.total_cmp(&b.similarity))
    }
}

impl FromStr for Baseline {
    type Err = String;

    /// A name, or `name:threshold`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, threshold) = text.split_once(':').map_or((text, None), |(name, threshold)| (name, Some(threshold)));
        let names = || format!("the baselines are {}", Self::ALL.map(|baseline| baseline.name).join(", "));
        let baseline = Self::ALL.into_iter().find(|baseline| baseline.name == name).ok_or_else(names)?;
        let threshold = threshold
            .map_or(Some(baseline.threshold), |text| text.parse().ok())
            .filter(|value| (0.0..=1.0).contains(value));
        Ok(Self { threshold: threshold.ok_or("the threshold must be a number from 0 to 1")?, ..baseline })
    }
}
