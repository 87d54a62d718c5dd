//! The `annotate` stage: a reader, workers and a writer, joined by bounded channels.
//!
//! The reader gives each batch to the workers, and gives the writer, in the file's order, the
//! channel that its result will come on. A stage that stops drops its channels, which stops the others.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::files::{Reason, Work};
use super::plan::Plan;
use super::{Context, patching};
use crate::annotate::Annotator;
use crate::corpus::{Document, Reader, Record};
use crate::error::{Error, Result, catch_panic};
use crate::output::keys::{KeySet, RecordKey};
use crate::output::{
    AnnotatedBatch, Contents, Counts, Digest, Failure, Manifest, OpenShard, Provenance, RunReport, ShardTable,
    shard_name,
};
use crate::parallel::on_one_core;
use crate::progress::{self, Bar};
use crate::stop;
use crate::store::{Fingerprint, atomic};
use crate::timing::{self, Step};
use crate::versions::Versions;

/// Enough that the workers go on while the writer compresses a row group.
const BATCHES_PER_WORKER: usize = 8;
/// What a record counts for in a batch beside its text.
const RECORD_BYTES: usize = 64;

/// During a long run, or after a kill, `status` would otherwise read every file that the run has hashed.
const HASHES_SAVED_EVERY: Duration = Duration::from_secs(60);

struct Job<'a> {
    documents: Vec<Document>,
    source: &'a str,
    result: Sender<Result<AnnotatedBatch>>,
}

enum Message<'a> {
    Begin(Box<Manifest>),
    /// A batch's result to come, and how many bytes of the file it stands for.
    Batch(Receiver<Result<AnnotatedBatch>>, u64),
    End(&'a str, Result<Contents>),
}

/// Lets only as many threads compute at once as `--threads` allows, whichever stage they belong to.
/// Each GPU adds one, which waits for it.
struct Cores {
    take: Sender<()>,
    give_back: Receiver<()>,
}

impl Cores {
    fn compute<T>(&self, step: Step, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.take.send(()).expect("both ends live as long as self");
        let result = stop::check().and_then(|()| catch_panic(|| step.time(work)));
        self.give_back.recv().expect("both ends live as long as self");
        result
    }
}

pub(super) fn annotate(context: &Context, plan: &Plan, work: &[Work], report: &mut RunReport) -> Result<()> {
    let model = context.load_model(plan.model.as_ref().expect("annotation follows training"))?;
    let annotator = &context.annotator(&model, &plan.lists)?;
    let work = &patching::patch_some(context, plan, annotator, work, report)?;
    let workers = model.trained.devices().worker_threads();
    let (take, give_back) = bounded(workers);
    let stream = Stream { context, plan, work, annotator, cores: Cores { take, give_back } };
    let (job_sender, jobs) = bounded(workers * BATCHES_PER_WORKER);
    let (message_sender, messages) = bounded(workers * BATCHES_PER_WORKER);
    timing::take();
    let result = thread::scope(|scope| {
        let stream = &stream;
        scope.spawn(move || stream.read(&job_sender, &message_sender));
        for jobs in std::iter::repeat_n(jobs, workers) {
            scope.spawn(move || on_one_core(|| stream.work(&jobs)));
        }
        stream.write(messages, report)
    });
    report.add_steps(timing::take());
    result
}

struct Stream<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    work: &'a [&'a Work],
    annotator: &'a Annotator,
    cores: Cores,
}

impl<'a> Stream<'a> {
    fn read(&self, jobs: &Sender<Job<'a>>, messages: &Sender<Message<'a>>) {
        for work in self.work {
            let outcome = catch_panic(|| self.read_file(work, jobs, messages));
            if outcome.is_err() {
                // The file may have changed without its size or time showing it.
                work.file.files.iter().for_each(|file| self.context.hashes.forget(&file.path));
            }
            if messages.send(Message::End(&work.file.source, outcome)).is_err() {
                return;
            }
        }
    }

    fn read_file(&self, work: &'a Work, jobs: &Sender<Job<'a>>, messages: &Sender<Message<'a>>) -> Result<Contents> {
        let (manifest, mut reader, mut contents) = self.cores.compute(Step::Parse, || self.open(work))?;
        messages.send(Message::Begin(Box::new(manifest))).map_err(stopped)?;
        let (mut position, mut has_more) = (0, true);
        while has_more {
            let mut documents = Vec::new();
            has_more =
                self.cores.compute(Step::Parse, || self.read_batch(&mut *reader, &mut documents, &mut contents))?;
            let previous = std::mem::replace(&mut position, reader.file_bytes());
            let (result, promise) = bounded(1);
            jobs.send(Job { documents, source: &work.file.source, result }).map_err(stopped)?;
            messages.send(Message::Batch(promise, position.saturating_sub(previous))).map_err(stopped)?;
        }
        Ok(contents)
    }

    fn open(&self, Work { file, reason, wanted }: &Work) -> Result<(Manifest, Box<dyn Reader>, Contents)> {
        let (input, reader) = file.open(&self.context.hashes)?;
        progress::detail(format_args!("annotate: {} ({})", file.source, reason.text()));
        let wanted = match (reason, wanted) {
            (_, Some((keys, meant))) if *meant == input => Some(keys.clone()),
            // Records that compaction has dropped need no annotation, because it would drop them again.
            (Reason::Upgrade | Reason::Model | Reason::Settings, _) if reader.is_pubmed() => {
                self.present_keys(&file.source)
            }
            _ => None,
        };
        let fingerprints =
            Provenance { input, model: self.plan.model_identity.clone(), settings: self.plan.settings.clone() };
        let manifest = Manifest {
            format_version: self.context.output.format,
            rules_version: Versions::CURRENT.rules,
            source: file.source.clone(),
            members: file.members(),
            kept_columns: file.columns.added().cloned().collect(),
            is_pubmed: reader.is_pubmed(),
            commit: Fingerprint::of(&(&file.source, &fingerprints)),
            fingerprints,
            counts: Counts::default(),
            holds: Digest::default(),
            input_bytes: file.bytes(),
            seconds: 0.0,
            checksums: BTreeMap::new(),
            corrections: BTreeSet::new(),
        };
        Ok((manifest, reader, Contents { wanted, source: file.source.as_str().into(), ..Contents::default() }))
    }

    /// The documents that a file's shard holds now. `None` if they cannot be read for certain.
    fn present_keys(&self, source: &str) -> Option<KeySet> {
        let (output, shard) = (&self.context.output, shard_name(source));
        Manifest::load(output, &shard)?.verify_checksum(output, ShardTable::Documents).ok()?;
        KeySet::read(&output.shard(ShardTable::Documents, &shard)).ok()
    }

    /// False at the end of the file.
    fn read_batch(
        &self,
        reader: &mut dyn Reader,
        documents: &mut Vec<Document>,
        contents: &mut Contents,
    ) -> Result<bool> {
        let mut bytes = 0;
        while bytes < self.annotator.batch_bytes() {
            bytes += RECORD_BYTES;
            match reader.next_record()? {
                Some(Record::Document(document)) => {
                    let source = document.source.as_ref().unwrap_or(&contents.source).clone();
                    let key = RecordKey { id: document.id.clone(), version: document.version, source, deleted: false };
                    if contents.is_wanted(&key) {
                        bytes += document.text.len();
                        documents.push(*document);
                    }
                    contents.records.push(key);
                }
                Some(Record::Deletion { id, version }) => {
                    contents.deletions.push(RecordKey { id, version, source: contents.source.clone(), deleted: true })
                }
                Some(Record::Skipped(reason)) => *contents.skipped.entry(reason.to_owned()).or_default() += 1,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    fn work(&self, jobs: &Receiver<Job>) {
        let kept = self.context.pipeline.corpus.columns.added().count();
        for Job { documents, source, result } in jobs {
            let rows = self.cores.compute(Step::Columns, move || {
                Ok(AnnotatedBatch::new(self.annotator, &documents, source, self.context.output.format, kept))
            });
            // The writer is gone only if it has failed, and then it has the error to report.
            if result.send(rows).is_err() {
                return;
            }
        }
    }

    fn write(&self, messages: Receiver<Message<'a>>, report: &mut RunReport) -> Result<()> {
        let bar = Bar::new("annotate", self.work.iter().map(|work| work.file.bytes()).sum());
        let (Context { output, hashes, .. }, mut shard, mut saved) = (self.context, None, Instant::now());
        for message in messages {
            match message {
                Message::Begin(manifest) => {
                    bar.set_message(manifest.source.clone());
                    shard = Some(OpenShard::create(output, *manifest)?);
                }
                Message::Batch(promise, bytes) => {
                    let rows = promise.recv().map_err(stopped)??;
                    self.cores.compute(Step::Parquet, || shard.as_mut().expect("a file has begun").add(rows))?;
                    bar.advance(bytes);
                }
                Message::End(source, Ok(contents)) => {
                    let shard = shard.take().expect("a file has begun");
                    let manifest = self.cores.compute(Step::Parquet, || shard.commit(contents))?;
                    manifest.remember(output, hashes, &ShardTable::ALL);
                    if saved.elapsed() >= HASHES_SAVED_EVERY {
                        hashes.save()?;
                        saved = Instant::now();
                    }
                    let counts = manifest.counts;
                    progress::detail(format_args!(
                        "annotate: {source}: {} mentions in {} documents",
                        counts.mentions, counts.documents
                    ));
                    report.counts += &counts;
                    report.files.annotated += 1;
                    atomic::remove(&output.failure(source))?;
                }
                Message::End(source, Err(error)) => {
                    stop::check()?;
                    shard = None;
                    report.fail(source, &error);
                    atomic::write_json(
                        &output.failure(source),
                        &Failure { source: source.into(), error: error.to_string() },
                    )?;
                }
            }
        }
        Ok(())
    }
}

fn stopped<E>(_: E) -> Error {
    Error::Failed("another stage has stopped".into())
}
