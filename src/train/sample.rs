//! The training text: documents drawn once from across a corpus, and stored.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use arrow_array::StringArray;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, SchemaRef};

use crate::corpus::{Columns, CorpusFile, Record};
use crate::error::{Error, Result};
use crate::progress::{self, Bar};
use crate::store::table::{self, TableWriter};
use crate::store::{ChangeWatch, Fingerprint};

/// This many files are always read. Further ones are read only while the sample is not full.
const ENOUGH_FILES: usize = 12;
/// Only the start of a longer document is taken.
const TEXT_BYTES: usize = 256 << 10;
/// The sample has at most so many bytes for each document that is asked for, so it has fewer if they are long.
const MEAN_BYTES: usize = 6 << 10;
const FEWEST_TEXTS_FOR_BYTES: usize = 10_000;

/// Texts keyed by a seeded hash. Keeping the lowest hashes gives a uniform sample without repeats, whatever the order
/// of reading.
struct Drawn {
    texts: BTreeMap<[u8; 32], String>,
    size: usize,
    bytes: usize,
    is_full: bool,
}

impl Drawn {
    fn new(size: usize) -> Self {
        Self { texts: BTreeMap::new(), size, bytes: 0, is_full: false }
    }

    fn keep(&mut self, hash: [u8; 32], text: String) {
        self.bytes += text.len();
        self.bytes -= self.texts.insert(hash, text).map_or(0, |repeat| repeat.len());
        let most_bytes = MEAN_BYTES * self.size.max(FEWEST_TEXTS_FOR_BYTES);
        self.is_full |= self.texts.len() >= self.size || self.bytes > most_bytes;
        while self.texts.len() > self.size || self.bytes > most_bytes {
            self.bytes -= self.texts.pop_last().map_or(0, |(_, text)| text.len());
        }
    }
}

/// What becomes of a file that cannot be read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BadFiles {
    Fail,
    Warn,
    Ignore,
}

/// Draws up to `size` texts from the files, and fails if there is none.
pub(crate) fn draw(
    files: &[CorpusFile],
    columns: &Columns,
    size: usize,
    seed: u64,
    bad_files: BadFiles,
) -> Result<Vec<String>> {
    let no_text = || Error::Failed("there is no text to learn from: no corpus file holds a readable document".into());
    Some(draw_any(files, columns, size, seed, bad_files)?).filter(|texts| !texts.is_empty()).ok_or_else(no_text)
}

/// Like [`draw`], but there may be no text.
pub(crate) fn draw_any(
    files: &[CorpusFile],
    columns: &Columns,
    size: usize,
    seed: u64,
    bad_files: BadFiles,
) -> Result<Vec<String>> {
    // The files are read in strides, so that the first few are spread over the whole corpus.
    let stride = files.len().div_ceil(ENOUGH_FILES);
    let order = (0..stride).flat_map(|first| (first..files.len()).step_by(stride));
    let bar = Bar::new("sample", files.len().min(ENOUGH_FILES) as u64);
    let mut drawn = Drawn::new(size);
    for (count, position) in order.enumerate() {
        if count >= ENOUGH_FILES && drawn.is_full {
            break;
        }
        match draw_from(&files[position], columns, size, seed) {
            Ok(more) => more.texts.into_iter().for_each(|(hash, text)| drawn.keep(hash, text)),
            Err(_) if bad_files == BadFiles::Ignore => {}
            Err(error) if bad_files == BadFiles::Warn => {
                progress::warn(format_args!("left out of the training text: {error}"))
            }
            Err(error) => return Err(error),
        }
        bar.advance(u64::from(count < ENOUGH_FILES));
    }
    Ok(drawn.texts.into_values().collect())
}

fn draw_from(file: &CorpusFile, columns: &Columns, size: usize, seed: u64) -> Result<Drawn> {
    let watch = ChangeWatch::start([&file.path]);
    let (mut reader, mut drawn) = (file.open(columns)?, Drawn::new(size));
    while let Some(record) = reader.next_record()? {
        if let Record::Document(document) = record
            && !document.text.trim().is_empty()
        {
            let hash = blake3::Hasher::new().update(&seed.to_le_bytes()).update(document.text.as_bytes()).finalize();
            drawn.keep(hash.into(), document.text[..document.text.floor_char_boundary(TEXT_BYTES)].to_owned());
        }
    }
    watch.check().map(|()| drawn)
}

/// Stores the texts. `recipe` is the fingerprint of the settings that they were drawn with.
pub(crate) fn save(path: &Path, texts: &[String], recipe: &Fingerprint) -> Result<()> {
    let mut writer = TableWriter::create(path, schema(), &[("recipe", recipe), ("text", &Fingerprint::of(&texts))])?;
    for chunk in texts.chunks(256) {
        writer.write(vec![Arc::new(StringArray::from_iter_values(chunk))])?;
    }
    writer.commit()
}

/// The fingerprint of the stored texts, if they were drawn by `recipe`.
pub(crate) fn fingerprint(path: &Path, recipe: &Fingerprint) -> Option<Fingerprint> {
    table::fingerprint(path, "text").filter(|_| table::fingerprint(path, "recipe").as_ref() == Some(recipe))
}

pub(crate) fn load(path: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for batch in table::read(path, &schema())? {
        texts.extend(batch?.column(0).as_string::<i32>().iter().flatten().map(str::to_owned));
    }
    if table::fingerprint(path, "text") != Some(Fingerprint::of(&texts)) {
        return Err(Error::file(path, "the file is damaged: delete it, and `run` draws the training text again"));
    }
    Ok(texts)
}

fn schema() -> SchemaRef {
    table::schema([("text", DataType::Utf8)])
}
