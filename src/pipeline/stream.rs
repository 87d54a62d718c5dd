//! The `annotate` stage: a reader, workers and a writer, joined by bounded channels.
//!
//! The reader gives each batch to the workers, and gives the writer, in the file's order, the
//! channel that its result will come on. A stage that stops drops its channels, which stops the others.

use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::report::Failure;
use super::shard::{OpenShard, Rows};
use super::{Context, Plan, Report};
use crate::annotate::{self, Annotator};
use crate::corpus::rows::{self, Key};
use crate::corpus::{self, CorpusFile, Document, Reader, Record};
use crate::error::{Error, Result, catch_panic};
use crate::parallel::on_one_core;
use crate::progress::{self, Bar};
use crate::store::{Fingerprint, Provenance, ShardWriter};

const BATCHES_PER_WORKER: usize = 2;
/// What a document counts for in a batch beside its text.
const DOCUMENT_BYTES: usize = 64;

struct Job<'a> {
    documents: Vec<Document>,
    source: &'a str,
    result: Sender<Result<Rows>>,
}

enum Message<'a> {
    Begin(&'a CorpusFile, Fingerprint),
    /// A batch's result to come, and how many bytes of the file it stands for.
    Batch(Receiver<Result<Rows>>, u64),
    /// The file's deletions, or why it could not be read.
    End(&'a CorpusFile, Result<Vec<Key>>),
}

/// Lets only as many threads compute at once as `--threads` allows, whichever stage they belong to.
struct Cores {
    take: Sender<()>,
    give_back: Receiver<()>,
}

impl Cores {
    fn compute<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.take.send(()).expect("both ends live as long as self");
        let result = catch_panic(work);
        self.give_back.recv().expect("both ends live as long as self");
        result
    }
}

pub(super) fn annotate(context: &Context, plan: &Plan, annotator: &Annotator, report: &mut Report) -> Result<()> {
    let workers = rayon::current_num_threads();
    let (take, give_back) = bounded(workers);
    let stream = Stream { context, plan, annotator, cores: Cores { take, give_back } };
    let (job_sender, jobs) = bounded(workers);
    let (message_sender, messages) = bounded(workers * BATCHES_PER_WORKER);
    thread::scope(|scope| {
        let stream = &stream;
        scope.spawn(move || stream.read(&job_sender, &message_sender));
        for jobs in std::iter::repeat_n(jobs, workers) {
            scope.spawn(move || on_one_core(|| stream.work(&jobs)));
        }
        stream.write(messages, report)
    })
}

struct Stream<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    annotator: &'a Annotator<'a>,
    cores: Cores,
}

impl<'a> Stream<'a> {
    fn read(&self, jobs: &Sender<Job<'a>>, messages: &Sender<Message<'a>>) {
        for (file, _) in &self.plan.files.work {
            let outcome = catch_panic(|| self.read_file(file, jobs, messages));
            if messages.send(Message::End(file, outcome)).is_err() {
                return;
            }
        }
    }

    fn read_file(
        &self,
        file: &'a CorpusFile,
        jobs: &Sender<Job<'a>>,
        messages: &Sender<Message<'a>>,
    ) -> Result<Vec<Key>> {
        let (input, mut reader) =
            self.cores.compute(|| Ok((self.context.hashes.of(&file.path)?, corpus::open(&file.path)?)))?;
        messages.send(Message::Begin(file, input)).map_err(stopped)?;
        let (mut deletions, mut position) = (Vec::new(), 0);
        loop {
            let documents = self.cores.compute(|| self.read_batch(&mut *reader, &mut deletions))?;
            if documents.is_empty() {
                return Ok(deletions);
            }
            let previous = std::mem::replace(&mut position, reader.input().file_bytes());
            let (result, promise) = bounded(1);
            jobs.send(Job { documents, source: &file.source, result }).map_err(stopped)?;
            messages.send(Message::Batch(promise, position - previous)).map_err(stopped)?;
        }
    }

    fn read_batch(&self, reader: &mut dyn Reader, deletions: &mut Vec<Key>) -> Result<Vec<Document>> {
        let (mut documents, mut bytes) = (Vec::new(), 0);
        while bytes < self.annotator.batch_bytes() {
            match reader.next_record()? {
                Some(Record::Document(document)) => {
                    bytes += DOCUMENT_BYTES + document.text.len();
                    documents.push(*document);
                }
                Some(Record::Deletion { id, version }) => deletions.push(Key { id, version, deleted: true }),
                None => break,
            }
        }
        Ok(documents)
    }

    fn work(&self, jobs: &Receiver<Job>) {
        for Job { documents, source, result } in jobs {
            let rows = self.cores.compute(|| {
                let mentions = self.annotator.annotate(&documents);
                Ok(Rows {
                    documents: rows::documents(&documents, source),
                    mentions: annotate::rows::mentions(
                        &documents,
                        &mentions,
                        &self.annotator.model.lexicon.dictionary,
                        source,
                    ),
                    keys: documents
                        .into_iter()
                        .zip(&mentions)
                        .map(|(document, found)| (Key::from(document), found.len()))
                        .collect(),
                })
            });
            // The writer is gone only if it has failed, and then it has the error to report.
            result.send(rows).ok();
        }
    }

    fn write(&self, messages: Receiver<Message<'a>>, report: &mut Report) -> Result<()> {
        let size = |(file, _): &(CorpusFile, _)| file.path.metadata().map_or(0, |metadata| metadata.len());
        let bar = Bar::new("annotate", self.plan.files.work.iter().map(size).sum());
        let (mut shard, settings) = (None, self.plan.settings(self.context));
        for message in messages {
            match message {
                Message::Begin(file, input) => {
                    let provenance =
                        Provenance { input, model: self.plan.card.fingerprint(), settings: settings.clone() };
                    shard = Some(OpenShard::new(
                        ShardWriter::create(&self.context.output, &file.source, provenance)?,
                        &file.source,
                    ));
                    bar.set_message(file.source.clone());
                }
                Message::Batch(promise, bytes) => {
                    let rows = promise.recv().map_err(stopped)??;
                    self.cores.compute(|| shard.as_mut().expect("a file has begun").add(rows))?;
                    bar.advance(bytes);
                }
                Message::End(_, Ok(deletions)) => {
                    report.counts +=
                        self.cores.compute(|| shard.take().expect("a file has begun").commit(deletions))?;
                    report.files.annotated += 1;
                }
                Message::End(file, Err(error)) => {
                    shard = None;
                    progress::error(&error);
                    report.failures.push(Failure { source: file.source.clone(), error: error.to_string() });
                }
            }
        }
        Ok(())
    }
}

fn stopped<E>(_: E) -> Error {
    Error::Failed("another stage has stopped".into())
}
