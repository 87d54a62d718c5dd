//! Documents in, mentions out: candidates, their scores, and decoding.

mod cache;
mod decode;
mod mention;
mod model_folder;
pub(crate) mod rows;
mod scorer;
mod settings;
mod spans;

pub(crate) use mention::{Evidence, Mention};
pub(crate) use model_folder::{Card, Method, Model};
pub(crate) use settings::{AnnotateSettings, Extraction};
pub(crate) use spans::Lattice;

use crate::corpus::Document;
use crate::dictionary::{Dictionary, Matcher};
use crate::text::Tokens;
use mention::Candidate;
use scorer::SpanScorer;

pub(crate) struct Annotator<'a> {
    pub dictionary: &'a Dictionary,
    matcher: Option<Matcher>,
    scorer: Option<SpanScorer<'a>>,
    settings: &'a AnnotateSettings,
}

impl<'a> Annotator<'a> {
    /// With [`Method::Dictionary`], a model's network is left unused.
    pub fn new(model: &'a Model, method: Method, settings: &'a AnnotateSettings) -> Self {
        let classifier = model.classifier.as_ref().filter(|_| method != Method::Dictionary);
        Self {
            dictionary: &model.dictionary,
            matcher: (settings.exact_matches || classifier.is_none()).then(|| Matcher::new(&model.dictionary)),
            scorer: classifier.map(|classifier| SpanScorer::new(classifier, settings)),
            settings,
        }
    }

    /// How much text makes a batch: enough to fill the network's batches, and little enough to share between cores.
    pub fn batch_bytes(&self) -> usize {
        if self.scorer.is_some() { 12 << 10 } else { 256 << 10 }
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<Mention>> {
        let texts: Vec<Tokens> = documents.iter().map(Document::tokens).collect();
        let mut candidates = match &self.scorer {
            Some(scorer) => scorer.candidates(&texts),
            None => vec![Vec::new(); texts.len()],
        };
        if let Some(matcher) = &self.matcher {
            for (tokens, candidates) in texts.iter().zip(&mut candidates) {
                candidates.extend(matcher.find(tokens).into_iter().map(Candidate::from));
            }
        }
        let decode = |(tokens, candidates): (&Tokens, _)| {
            let chosen = decode::extract(candidates, self.settings.extraction);
            chosen.into_iter().map(|candidate| candidate.into_mention(tokens)).collect()
        };
        texts.iter().zip(candidates).map(decode).collect()
    }
}
