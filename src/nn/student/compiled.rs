//! The distilled model as it annotates: plain arrays, a cache of word vectors, and vector instructions.

use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::quality::FixedState;
use pulp::{Arch, Simd, WithSimd};

use super::dense::{self, ROWS};
use super::device_scorer::DeviceScorer;
use super::tables::{ATTACHED, LAYERS, LENGTHS, PARTS, Tables, WIDTH};
use super::words;
use crate::error::{AtPath, Error, Result};
use crate::nn::kernels::simd::add_scaled;
use crate::nn::tokenizer::Tokenizer;
use crate::nn::{Devices, Network, Passage, StudentNetwork};
use crate::store::arrays::{ArrayFile, ArrayWriter, Loading};
use crate::text::shape;

const FILE: &str = "student.safetensors";
const CACHED_WORDS: usize = 1 << 16;
/// A long passage is read in overlapping blocks of about this many words, which stay in the processor's cache.
const BLOCK: usize = 384;
const LAYER_SIZE: usize = (3 * WIDTH + 1) * WIDTH;

type Vector = [f32; WIDTH];

const TABLES: [&str; 8] = ["pieces", "grams", "marks", "layers", "parts", "lengths", "types", "type_biases"];

pub(crate) struct Student {
    tables: Tables,
    tokenizer: Arc<Tokenizer>,
    devices: Devices,
    device_scorer: Option<DeviceScorer>,
    /// Aligned copies of the tables `layers` and `parts`. Vector loads that straddle cache lines would halve the speed.
    weights: Aligned,
    /// Spare scratch memory. A thread takes one workspace while it scores, and then puts it back.
    workspaces: Mutex<Vec<Workspace>>,
}

/// Numbers that start on a cache line.
#[derive(Default)]
struct Aligned(Vec<f32>);

impl Aligned {
    const SLACK: usize = 16;

    fn get(&self) -> &[f32] {
        &self.0[self.0.as_ptr().align_offset(64)..]
    }

    /// Returns an aligned slice of `length` numbers. It is not cleared, so it may hold old values.
    fn take(&mut self, length: usize) -> &mut [f32] {
        self.0.resize(self.0.len().max(length + Self::SLACK), 0.0);
        let start = self.0.as_ptr().align_offset(64);
        &mut self.0[start..start + length]
    }
}

#[derive(Default)]
struct Workspace {
    /// The hash of the word whose vector is in each slot.
    cached: Vec<u64>,
    vectors: Aligned,
    states: Aligned,
    products: Aligned,
}

fn rows(table: &[f32]) -> &[Vector] {
    table.as_chunks().0
}

impl StudentNetwork {
    /// The same network in the form that annotates.
    pub fn compile(&self) -> Result<Student> {
        Student::new(self.tables(), self.tokenizer.clone(), self.devices())
    }
}

impl Student {
    pub(super) fn new(tables: Tables, tokenizer: Arc<Tokenizer>, devices: &Devices) -> Result<Self> {
        let (mut weights, all) = (Aligned::default(), [&tables.layers[..], &tables.parts].concat());
        weights.take(all.len()).copy_from_slice(&all);
        let network = (!devices.is_cpu()).then(|| StudentNetwork::from_tables(&tables, tokenizer.clone(), devices));
        let device_scorer = network.map(DeviceScorer::new).transpose()?.flatten();
        Ok(Self { tables, tokenizer, devices: devices.clone(), device_scorer, weights, workspaces: Mutex::default() })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let Tables { pieces, grams, marks, layers, parts, lengths, types, type_biases } = &self.tables;
        let mut writer = ArrayWriter::default();
        for (name, table) in TABLES.into_iter().zip([pieces, grams, marks, layers, parts, lengths, types, type_biases])
        {
            writer.put(name, table);
        }
        writer.put("vocabulary", &self.tokenizer.vocabulary.clone().into_bytes().into());
        writer.put("lowercase", &vec![u8::from(self.tokenizer.lowercase)].into());
        writer.save(&folder.join(FILE))
    }

    pub fn load(folder: &Path, type_count: usize, devices: &Devices) -> Result<Self> {
        let path = folder.join(FILE);
        let file = ArrayFile::open(&path, Loading::Copy)?;
        let [pieces, grams, marks, layers, parts, lengths, types, type_biases] =
            TABLES.map(|name| file.get::<f32>(name));
        let (pieces, grams, marks, layers) = (pieces?, grams?, marks?, layers?);
        let (parts, lengths, types, type_biases) = (parts?, lengths?, types?, type_biases?);
        let sizes = [&grams, &marks, &layers, &parts, &lengths, &types].map(|table| table.len() / WIDTH);
        let expected =
            [words::GRAM_ROWS, ATTACHED + 1, LAYERS * (3 * WIDTH + 1), PARTS * (WIDTH + 1), LENGTHS, type_count];
        if sizes != expected || type_biases.len() != type_count {
            return Err(Error::file(&path, "its tables have the wrong sizes for this model"));
        }
        // A model of format 1 may have no checksum yet, but zeros give some damage away. These tables start from
        // random values, so only a bias can be a row of zeros. An encoder may have a few unused pieces.
        let zero_rows = |table: &[f32]| rows(table).iter().filter(|row| **row == [0.0; WIDTH]).count();
        if zero_rows(&grams) + zero_rows(&layers) + zero_rows(&parts) > LAYERS + PARTS
            || zero_rows(&pieces) > rows(&pieces).len() / 4
        {
            return Err(Error::file(&path, "the file is damaged: a part of its weights is zero"));
        }
        let vocabulary = String::from_utf8(file.get::<u8>("vocabulary")?.to_vec()).at(&path)?;
        let lowercase = file.get::<u8>("lowercase")? == [1];
        let tokenizer = Tokenizer::new(vocabulary, lowercase, pieces.len() / WIDTH).at(&path)?;
        let tables = Tables { pieces, grams, marks, layers, parts, lengths, types, type_biases };
        Self::new(tables, Arc::new(tokenizer), devices)
    }

    pub fn devices(&self) -> &Devices {
        &self.devices
    }

    /// For each passage, the position, type and probability of each span that reaches the threshold.
    pub fn score(&self, passages: &[Passage], threshold: f32) -> Vec<Vec<(usize, usize, f32)>> {
        match &self.device_scorer {
            Some(device_scorer) => device_scorer.score(passages, threshold),
            None => passages.iter().map(|passage| self.score_with(Arch::new(), passage, threshold)).collect(),
        }
    }

    pub(super) fn score_with(&self, arch: Arch, passage: &Passage, threshold: f32) -> Vec<(usize, usize, f32)> {
        let workspaces = || self.workspaces.lock().expect("no holder panics");
        let mut space = workspaces().pop().unwrap_or_default();
        let least = (threshold / (1.0 - threshold)).ln();
        let found = arch.dispatch(Pass { student: self, space: &mut space, passage, least });
        workspaces().push(space);
        found
    }

    #[inline(always)]
    fn word_vector(&self, word: &str) -> Vector {
        let Tables { pieces, grams, marks, .. } = &self.tables;
        let mut vector = rows(marks)[shape(word)];
        for (row, weight) in words::pieces(word, &self.tokenizer) {
            add_scaled(&mut vector, weight, &rows(pieces)[row]);
        }
        for (row, weight) in words::grams(word) {
            add_scaled(&mut vector, weight, &rows(grams)[row]);
        }
        vector
    }
}

struct Pass<'a> {
    student: &'a Student,
    space: &'a mut Workspace,
    passage: &'a Passage<'a>,
    /// The threshold as a logit.
    least: f32,
}

impl WithSimd for Pass<'_> {
    type Output = Vec<(usize, usize, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let mut found = Vec::new();
        for (spans, words) in self.passage.blocks(BLOCK) {
            self.read(simd, words.clone());
            self.score_spans(simd, spans, words.start, &mut found);
        }
        found
    }
}

impl Pass<'_> {
    /// Runs the convolutions over a block of words, and leaves each word's three [`PARTS`] in `products`.
    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, block: Range<usize>) {
        let (student, Workspace { cached, vectors, states, products }) = (self.student, &mut *self.space);
        let (count, padded) = (block.len(), block.len().next_multiple_of(ROWS));
        cached.resize(CACHED_WORDS, 0);
        let vectors = vectors.take(CACHED_WORDS * WIDTH).as_chunks_mut::<WIDTH>().0;
        // The convolutions need a row of zeros before the first word and after the last.
        let states = states.take((padded + 2) * WIDTH);
        states[..WIDTH].fill(0.0);
        states[(count + 1) * WIDTH..].fill(0.0);
        let attached = &rows(&student.tables.marks)[ATTACHED];
        for (state, &(word, is_attached)) in
            states[WIDTH..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(&self.passage.words[block])
        {
            let hash = FixedState::default().hash_one(word) | 1;
            let slot = (hash >> 32) as usize % CACHED_WORDS;
            if cached[slot] != hash {
                (cached[slot], vectors[slot]) = (hash, student.word_vector(word));
            }
            for column in 0..WIDTH {
                state[column] = vectors[slot][column] + f32::from(is_attached) * attached[column];
            }
        }
        let (layers, parts) = student.weights.get().split_at(LAYERS * LAYER_SIZE);
        for layer in layers.chunks_exact(LAYER_SIZE) {
            let products = products.take(padded * WIDTH);
            dense::multiply(simd, states, layer, products, WIDTH);
            for (state, &product) in states[WIDTH..][..count * WIDTH].iter_mut().zip(&*products) {
                *state += if product > 0.0 { product } else { 0.0 };
            }
        }
        let products = products.take(padded * PARTS * WIDTH);
        dense::multiply(simd, &states[WIDTH..], &parts[..student.tables.parts.len()], products, PARTS * WIDTH);
    }

    /// Scores a block's spans from the parts that [`Self::read`] left, and adds those that reach the threshold to
    /// `found`. `offset` is the position of the block's first word.
    #[inline(always)]
    fn score_spans<S: Simd>(&self, simd: S, spans: Range<usize>, offset: usize, found: &mut Vec<(usize, usize, f32)>) {
        let (tables, parts) = (&self.student.tables, rows(self.space.products.get()).as_chunks::<PARTS>().0);
        // Spans with one start come in order of their ends, so each sum goes on from the one before.
        let (mut sum, mut summed) = ([0.0; WIDTH], 0..0);
        for position in spans {
            let span = &self.passage.spans[position];
            let (start, end) = (span.start - offset, span.end - offset);
            if summed.start != start || summed.end > end {
                (sum, summed) = ([0.0; WIDTH], start..start);
            }
            for [_, _, inner] in &parts[summed.end..end] {
                for column in 0..WIDTH {
                    sum[column] += inner[column];
                }
            }
            summed.end = end;
            let (first, last) = (&parts[start][0], &parts[end - 1][1]);
            let (length, share) = (&rows(&tables.lengths)[span.len().min(LENGTHS) - 1], 1.0 / span.len() as f32);
            let mut vector = [0.0; WIDTH];
            for column in 0..WIDTH {
                let value = first[column] + last[column] + share * sum[column] + length[column];
                vector[column] = if value > 0.0 { value } else { 0.0 };
            }
            for (entity_type, (weights, bias)) in rows(&tables.types).iter().zip(&tables.type_biases).enumerate() {
                let mut lanes = simd.splat_f32s(0.0);
                for (&value, &weight) in S::as_simd_f32s(&vector).0.iter().zip(S::as_simd_f32s(weights).0) {
                    lanes = simd.mul_add_e_f32s(value, weight, lanes);
                }
                let logit = simd.reduce_sum_f32s(lanes) + bias;
                if logit >= self.least {
                    found.push((position, entity_type, 1.0 / (1.0 + (-logit).exp())));
                }
            }
        }
    }
}
