//! Annotates any number of documents that are in memory, on all cores and with a progress bar.

use rayon::prelude::*;

use super::{Annotator, Candidate, LinkedSpan};
use crate::corpus::Document;
use crate::parallel;
use crate::progress::Bar;

impl Annotator {
    /// How much text makes a batch: enough to fill the network's passes, and little enough to share between cores.
    pub fn batch_bytes(&self) -> usize {
        self.model.trained.encoder().map_or(256 << 10, |encoder| 12 * encoder.batch_pieces())
    }

    pub fn annotate_all(&self, documents: &[Document], label: &str) -> Vec<Vec<LinkedSpan>> {
        self.in_batches(documents, label, |batch| self.annotate(batch))
    }

    /// The slow half of [`Self::annotate_all`]: returns each document's spans that the network scores at or above the
    /// threshold.
    pub fn propose_all(&self, documents: &[Document], label: &str) -> Vec<Vec<Candidate>> {
        self.in_batches(documents, label, |batch| self.with_proposals(batch, |_, _, _, proposed| proposed))
    }

    /// The fast half of [`Self::annotate_all`]: turns proposals into mentions. They may come from an annotator with a
    /// lower threshold.
    pub fn decide_all(&self, documents: &[Document], proposals: &[Vec<Candidate>]) -> Vec<Vec<LinkedSpan>> {
        let decide = |(document, proposed): (&Document, &Vec<Candidate>)| {
            let (tokens, proposed) = (document.tokens(), proposed.iter().copied());
            let proposed = proposed.filter(|candidate| candidate.score >= self.recogniser.least_score()).collect();
            self.decide(document, &tokens, &self.glossary(&tokens), proposed).mentions
        };
        documents.par_iter().zip(proposals).map(decide).collect()
    }

    /// Runs `work` on batches of the documents in parallel, and returns the results in the documents' order.
    pub fn in_batches<T: Send>(
        &self,
        documents: &[Document],
        label: &str,
        work: impl Fn(&[Document]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let bytes = |documents: &[Document]| documents.iter().map(|document| document.text.len()).sum::<usize>();
        let (bar, mut filled) = (Bar::new(label, bytes(documents) as u64), 0);
        let is_full = |document: &Document| {
            filled = if filled >= self.batch_bytes() { 0 } else { filled } + document.text.len();
            filled >= self.batch_bytes()
        };
        let with_progress = |batch: &&[Document]| {
            let results = work(batch);
            bar.advance(bytes(batch) as u64);
            results
        };
        let batches: Vec<_> = documents.split_inclusive(is_full).collect();
        let threads = self.model.trained.devices().worker_threads();
        parallel::map_on(threads, &batches, with_progress).into_iter().flatten().collect()
    }
}
