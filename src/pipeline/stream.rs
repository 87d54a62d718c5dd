//! The `annotate` stage: readers, workers and writers, joined by bounded channels.
//!
//! A lane is a reader and a writer that take one file after another. The reader gives each batch to the workers, which
//! all lanes share, and gives its writer, in the file's order, the channel that the result will come on. A stage that
//! stops drops its channels, which stops the others.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::files::Work;
use super::plan::Plan;
use super::reading::{Batch, BatchReader};
use super::{Context, patching};
use crate::annotate::Annotator;
use crate::corpus::Document;
use crate::error::{Error, Result, catch_panic};
use crate::output::{AnnotatedBatch, Contents, Failure, Manifest, OpenShard, RunReport, Segments, ShardTable};
use crate::parallel::{self, on_one_core};
use crate::progress::{self, Bar};
use crate::stop;
use crate::store::{ChangeWatch, atomic};
use crate::timing::{self, Step};

/// Enough that the workers go on while the writers compress row groups.
const BATCHES_PER_WORKER: usize = 6;
/// A larger batch takes a place in its lane's queue for every so many bytes.
const BYTES_PER_PLACE: usize = 1 << 20;
/// Reading takes up to a third of the time, so one reader keeps at least so many cores busy.
const CORES_PER_LANE: usize = 2;
/// Small files spend most of their time waiting for the disk to commit them, so they get more lanes.
const SMALL_FILE_BYTES: u64 = 1 << 20;
const LANES_FOR_SMALL_FILES: usize = 8;

/// During a long run, or after a kill, `status` would otherwise read every file that the run has hashed.
const HASHES_SAVED_EVERY: Duration = Duration::from_secs(60);

struct Job<'a> {
    documents: Vec<Document>,
    source: &'a str,
    result: Sender<Result<AnnotatedBatch>>,
}

enum Message<'a> {
    Begin(Box<Manifest>, Segments, ChangeWatch),
    /// A batch's result to come, what else was read with it, and how many bytes of the file it stands for.
    Batch(Receiver<Result<AnnotatedBatch>>, Contents, u64),
    /// It only takes a place in the queue.
    Filler,
    End(&'a str, Result<()>),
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

    /// The same for work that can use up to `most` threads. It also gets the cores that are idle, and is told its total.
    fn compute_on_idle<T>(&self, step: Step, most: usize, work: impl FnOnce(usize) -> Result<T>) -> Result<T> {
        self.compute(step, || {
            let idle = (1..most).take_while(|_| self.take.try_send(()).is_ok()).count();
            let result = catch_panic(|| work(1 + idle));
            self.give_back.iter().take(idle).for_each(drop);
            result
        })
    }
}

pub(super) fn annotate(context: &Context, plan: &Plan, work: &[Work], report: &mut RunReport) -> Result<()> {
    let model = context.load_model(plan.model.as_ref().expect("annotation follows training"))?;
    let annotator = &context.annotator(&model, &plan.lists)?;
    let work = &patching::patch_some(context, plan, annotator, work, report)?;
    let (workers, bytes) = (model.trained.devices().worker_threads(), work.iter().map(|work| work.file.bytes()).sum());
    let least_lanes = if bytes < SMALL_FILE_BYTES * work.len() as u64 { LANES_FOR_SMALL_FILES } else { 1 };
    let lanes = workers.div_ceil(CORES_PER_LANE).max(least_lanes).min(work.len());
    let (take, give_back) = bounded(workers);
    let stream = &Stream {
        context,
        plan,
        work,
        next: AtomicUsize::new(0),
        annotator,
        cores: Cores { take, give_back },
        bar: Bar::new("annotate", bytes),
        shared: Mutex::new((&mut *report, Instant::now())),
    };
    let (job_sender, jobs) = bounded(workers * BATCHES_PER_WORKER);
    timing::take();
    let result = thread::scope(|scope| {
        for jobs in std::iter::repeat_n(jobs, workers) {
            scope.spawn(move || on_one_core(|| stream.work(&jobs)));
        }
        let start_lane = |jobs| {
            let (sender, messages) = bounded(BATCHES_PER_WORKER * workers.div_ceil(lanes).max(CORES_PER_LANE));
            scope.spawn(move || stream.read(&jobs, &sender));
            // After an error in one lane, the others take no further file.
            scope
                .spawn(move || stream.write(messages).inspect_err(|_| stream.next.store(work.len(), Ordering::Relaxed)))
        };
        let writers: Vec<_> = std::iter::repeat_n(job_sender, lanes).map(start_lane).collect();
        writers.into_iter().try_for_each(parallel::join)
    });
    let report = &mut *stream.shared().0;
    report.failures.sort_by(|a, b| a.source.cmp(&b.source));
    report.add_steps(timing::take(), lanes);
    result
}

struct Stream<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    work: &'a [&'a Work],
    /// The position in `work` of the first file that no lane has taken.
    next: AtomicUsize,
    annotator: &'a Annotator,
    cores: Cores,
    bar: Bar,
    /// The report, and when the files' hashes were last saved.
    shared: Mutex<(&'a mut RunReport, Instant)>,
}

impl<'a> Stream<'a> {
    fn shared(&self) -> MutexGuard<'_, (&'a mut RunReport, Instant)> {
        self.shared.lock().expect("no holder panics")
    }

    fn read(&self, jobs: &Sender<Job<'a>>, messages: &Sender<Message<'a>>) {
        while let Some(work) = self.work.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = catch_panic(|| self.read_file(work, jobs, messages));
            if outcome.is_err() && stop::check().is_ok() {
                // The file may have changed without its size or time showing it.
                work.file.files.iter().for_each(|file| self.context.hashes.forget(&file.path));
            }
            if messages.send(Message::End(&work.file.source, outcome)).is_err() {
                return;
            }
        }
    }

    fn read_file(&self, work: &'a Work, jobs: &Sender<Job<'a>>, messages: &Sender<Message<'a>>) -> Result<()> {
        let watch = ChangeWatch::start(work.file.files.iter().map(|file| &file.path));
        let (mut reader, manifest, saved) =
            self.cores.compute(Step::Parse, || BatchReader::open(self.context, self.plan, work))?;
        messages.send(Message::Begin(Box::new(manifest), saved, watch)).map_err(stopped)?;
        while reader.has_more {
            let Batch { documents, contents, bytes, file_bytes } =
                self.cores.compute(Step::Parse, || reader.next(self.annotator.batch_bytes()))?;
            let (result, promise) = bounded(1);
            jobs.send(Job { documents, source: &work.file.source, result }).map_err(stopped)?;
            messages.send(Message::Batch(promise, contents, file_bytes)).map_err(stopped)?;
            (0..bytes / BYTES_PER_PLACE).try_for_each(|_| messages.send(Message::Filler)).map_err(stopped)?;
        }
        Ok(())
    }

    fn work(&self, jobs: &Receiver<Job>) {
        let kept = self.context.pipeline.corpus.columns.added().count();
        for Job { documents, source, result } in jobs {
            // Nobody waits for the result if the lane's writer has failed, and then that has the error to report.
            drop(result.send(self.cores.compute(Step::Columns, move || {
                Ok(AnnotatedBatch::new(self.annotator, &documents, source, self.context.output.format, kept))
            })));
        }
    }

    fn write(&self, messages: Receiver<Message<'a>>) -> Result<()> {
        let (Context { output, hashes, pipeline, .. }, mut open) = (self.context, None);
        for message in messages {
            match message {
                Message::Begin(manifest, saved, watch) => {
                    self.bar.set_message(manifest.source.clone());
                    open = Some((OpenShard::create(output, *manifest, saved)?, watch));
                }
                Message::Batch(promise, contents, bytes) => {
                    let (rows, (shard, watch)) =
                        (promise.recv().map_err(stopped)??, open.as_mut().expect("it has begun"));
                    self.cores.compute(Step::Parquet, || shard.add(contents, rows))?;
                    // Rows of a file that has changed under the reader must not outlive this run.
                    if shard.is_due(pipeline.annotate.checkpoint_seconds) && watch.check().is_ok() {
                        self.cores.compute(Step::Parquet, || shard.save_segment())?;
                        self.save_hashes(Duration::ZERO)?;
                    }
                    self.bar.advance(bytes);
                }
                Message::Filler => {}
                Message::End(source, Ok(())) => {
                    let (shard, _) = open.take().expect("a file has begun");
                    let finish = |threads| shard.finish(threads);
                    let manifest =
                        self.cores.compute_on_idle(Step::Parquet, OpenShard::MOST_THREADS, finish)?.commit()?;
                    manifest.remember(output, hashes, &ShardTable::ALL);
                    self.count(&manifest);
                    self.save_hashes(HASHES_SAVED_EVERY)?;
                    atomic::remove(&output.failure(source))?;
                }
                Message::End(source, Err(error)) => {
                    stop::check()?;
                    open.take().map_or(Ok(()), |(shard, _)| shard.abandon())?;
                    self.shared().0.fail(source, &error);
                    let failure = Failure { source: source.into(), error: error.to_string() };
                    atomic::write_json(&output.failure(source), &failure)?;
                }
            }
        }
        Ok(())
    }

    fn count(&self, Manifest { source, counts, .. }: &Manifest) {
        progress::detail(format_args!(
            "annotate: {source}: {} mentions in {} documents",
            counts.mentions, counts.documents
        ));
        let report = &mut *self.shared().0;
        report.counts += counts;
        report.files.annotated += 1;
    }

    fn save_hashes(&self, unless_within: Duration) -> Result<()> {
        let saved = &mut self.shared().1;
        if saved.elapsed() >= unless_within {
            self.context.hashes.save()?;
            *saved = Instant::now();
        }
        Ok(())
    }
}

fn stopped<E>(_: E) -> Error {
    Error::Failed("another stage has stopped".into())
}
