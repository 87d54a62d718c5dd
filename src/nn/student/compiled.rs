//! The distilled model as it annotates. It always does so on the CPU, where one core outruns a GPU on so small a network.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, ThreadId};

use pulp::Arch;

use super::integer::Kernel;
use super::layer::{Arithmetic, Layer};
use super::pass::{self, Pass, Workspace};
use super::tables::{ATTACHED, LAYERS, LENGTHS, PARTS, Tables, WIDTH, rows};
use super::words;
use crate::error::{AtPath, Error, Result};
use crate::nn::tokenizer::Tokenizer;
use crate::nn::{Passage, StudentNetwork};
use crate::store::arrays::{ArrayFile, ArrayWriter, Loading};

const FILE: &str = "student.safetensors";
const TABLES: [&str; 8] = ["pieces", "grams", "marks", "layers", "parts", "lengths", "types", "type_biases"];

pub(crate) struct Student {
    tables: Tables,
    tokenizer: Arc<Tokenizer>,
    layers: Vec<Layer>,
    /// Spare scratch memory. A thread takes the workspace that it had last, which is still in its core's cache.
    workspaces: Mutex<Vec<(ThreadId, Workspace)>>,
}

/// The instructions for floats and for bytes, the fastest first.
pub(super) fn instruction_sets() -> Vec<(Arch, Kernel)> {
    let with_floats = |kernel: Kernel| match kernel.name {
        #[cfg(target_arch = "x86_64")]
        "avx2" => (pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3), kernel),
        "portable" => (Arch::Scalar, kernel),
        _ => (Arch::new(), kernel),
    };
    Kernel::available().into_iter().map(with_floats).collect()
}

/// The fastest, unless `SYNGEN_INSTRUCTIONS` names another. The benchmarks use that to time AVX2 on any processor.
static INSTRUCTIONS: LazyLock<(Arch, Kernel)> = LazyLock::new(|| {
    let (all, wanted) = (instruction_sets(), std::env::var("SYNGEN_INSTRUCTIONS").unwrap_or_default());
    *all.iter().find(|(_, kernel)| kernel.name == wanted).unwrap_or(&all[0])
});

impl StudentNetwork {
    /// The same network in the form that annotates.
    pub fn compile(&self) -> Student {
        Student::new(self.tables(), self.tokenizer.clone(), Arithmetic::Bytes)
    }
}

impl Student {
    fn new(tables: Tables, tokenizer: Arc<Tokenizer>, arithmetic: Arithmetic) -> Self {
        Self { layers: pass::layers(&tables, arithmetic), tables, tokenizer, workspaces: Mutex::default() }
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

    pub fn load(folder: &Path, type_count: usize, arithmetic: Arithmetic) -> Result<Self> {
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
        Ok(Self::new(tables, Arc::new(tokenizer), arithmetic))
    }

    /// The position, type and probability of each span that reaches the threshold.
    pub fn score(&self, passage: &Passage, threshold: f32) -> Vec<(usize, usize, f32)> {
        self.score_with(*INSTRUCTIONS, passage, threshold)
    }

    pub(super) fn score_with(
        &self,
        (arch, kernel): (Arch, Kernel),
        passage: &Passage,
        threshold: f32,
    ) -> Vec<(usize, usize, f32)> {
        let Self { tables, tokenizer, layers, workspaces } = self;
        let workspaces = || workspaces.lock().expect("no holder panics");
        let (thread, mut spare) = (thread::current().id(), workspaces());
        let own = spare.iter().position(|(user, _)| *user == thread).or(spare.len().checked_sub(1));
        let mut space = own.map(|at| spare.swap_remove(at).1).unwrap_or_default();
        drop(spare);
        let least = (threshold / (1.0 - threshold)).ln();
        let found = arch.dispatch(Pass { tables, tokenizer, layers, kernel, space: &mut space, passage, least });
        workspaces().push((thread, space));
        found
    }
}
