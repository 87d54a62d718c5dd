//! Named arrays of numbers in one safetensors file. They are used straight from the file's bytes, with no decoding.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use memmap2::{Mmap, MmapOptions};
use safetensors::tensor::{Dtype, Metadata, SafeTensors, TensorInfo};

use super::Fingerprint;
use super::atomic::PendingFile;
use crate::error::{AtPath, Error, Result};

/// A slice in memory or in a mapped file. Cloning shares it.
pub(crate) type Array<T> = ScalarBuffer<T>;

pub(crate) trait Element: ArrowNativeType {
    const TYPE: Dtype;
}

impl Element for u8 {
    const TYPE: Dtype = Dtype::U8;
}

impl Element for i8 {
    const TYPE: Dtype = Dtype::I8;
}

impl Element for u32 {
    const TYPE: Dtype = Dtype::U32;
}

impl Element for u64 {
    const TYPE: Dtype = Dtype::U64;
}

impl Element for f32 {
    const TYPE: Dtype = Dtype::F32;
}

/// Arrays on their way to a file.
#[derive(Default)]
pub(crate) struct ArrayWriter(Vec<(String, Dtype, usize, Buffer)>);

impl ArrayWriter {
    pub fn put<T: Element>(&mut self, name: &str, array: &Array<T>) {
        self.0.push((name.to_owned(), T::TYPE, array.len(), array.inner().clone()));
    }

    /// Writes the file. The `safetensors` crate's writers are not used, because they either copy everything first, or
    /// make a file that only its owner can read.
    pub fn save(mut self, path: &Path) -> Result<()> {
        // With the widest elements first, every array is aligned.
        self.0.sort_by_key(|(_, dtype, ..)| Reverse(dtype.bitsize()));
        let mut end = 0;
        let infos = self.0.iter().map(|(name, dtype, length, bytes)| {
            end += bytes.len();
            (name.clone(), TensorInfo { dtype: *dtype, shape: vec![*length], data_offsets: (end - bytes.len(), end) })
        });
        let mut header = serde_json::to_vec(&Metadata::new(None, infos.collect()).at(path)?).at(path)?;
        header.resize(header.len().next_multiple_of(size_of::<u64>()), b' ');
        let (mut file, length) = (PendingFile::create(path)?, (header.len() as u64).to_le_bytes());
        for bytes in [&length[..], &header].into_iter().chain(self.0.iter().map(|(.., bytes)| bytes.as_slice())) {
            file.write_all(bytes).at(path)?;
        }
        file.commit()
    }
}

/// Files are mapped only from this size on. A smaller one is read about as quickly as it is mapped.
const LEAST_MAPPED_BYTES: u64 = 64 << 20;

/// How a file's bytes get into memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loading {
    /// The file is read into memory, so that later changes to it can do no harm. This suits long runs.
    Copy,
    /// A large file is memory-mapped, so that it opens sooner and processes share it.
    MapIfLarge,
}

pub(crate) struct ArrayFile {
    path: PathBuf,
    metadata: Metadata,
    whole: Buffer,
    /// The part after the header.
    data: Buffer,
}

fn load(path: &Path, loading: Loading) -> io::Result<Mmap> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    if loading == Loading::MapIfLarge && length >= LEAST_MAPPED_BYTES {
        // SAFETY: this program replaces these files by renaming, and never writes to them in place.
        return unsafe { MmapOptions::new().populate().map(&file) };
    }
    // Unlike a vector of bytes, anonymous pages are aligned for every type of element.
    let mut copy = MmapOptions::new().len(length as usize).map_anon()?;
    // Searches jump about in these arrays, which is faster with large pages. A kernel without them refuses.
    #[cfg(target_os = "linux")]
    copy.advise(memmap2::Advice::HugePage).ok();
    file.read_exact(&mut copy)?;
    copy.make_read_only()
}

impl ArrayFile {
    pub fn open(path: &Path, loading: Loading) -> Result<Self> {
        let whole = Buffer::from(bytes::Bytes::from_owner(load(path, loading).at(path)?));
        let (header, metadata) =
            SafeTensors::read_metadata(&whole).map_err(|error| format!("the file is damaged ({error})")).at(path)?;
        Ok(Self { path: path.to_owned(), metadata, data: whole.slice(size_of::<u64>() + header), whole })
    }

    /// Hashes the loaded bytes that the arrays point into, without reading the file again.
    pub fn checksum(&self) -> Fingerprint {
        Fingerprint::of_bytes(&self.whole)
    }

    /// Whether it has all of the writer's arrays, with the same contents.
    pub fn holds(&self, writer: &ArrayWriter) -> bool {
        writer.0.iter().all(|(name, dtype, length, bytes)| {
            let info = self.metadata.info(name).filter(|info| info.dtype == *dtype && info.shape == [*length]);
            info.is_some_and(|info| self.data[info.data_offsets.0..info.data_offsets.1] == **bytes)
        })
    }

    pub fn get<T: Element>(&self, name: &str) -> Result<Array<T>> {
        let place = self.metadata.info(name).filter(|info| info.dtype == T::TYPE).map(|info| info.data_offsets);
        let bytes = place.map(|(start, end)| self.data.slice_with_length(start, end - start));
        let bytes = bytes.filter(|bytes| bytes.as_ptr().cast::<T>().is_aligned());
        bytes.map(Array::from).ok_or_else(|| Error::file(&self.path, format_args!("the array {name} is missing")))
    }
}

/// Byte strings laid end to end.
pub(crate) struct Strings {
    bytes: Array<u8>,
    /// The offset of each string in `bytes`, followed by the end of the last one.
    starts: Array<u64>,
}

#[derive(Default)]
pub(crate) struct StringsBuilder {
    bytes: Vec<u8>,
    starts: Vec<u64>,
}

impl StringsBuilder {
    pub fn push(&mut self, string: impl AsRef<[u8]>) {
        self.starts.push(self.bytes.len() as u64);
        self.bytes.extend_from_slice(string.as_ref());
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn finish(mut self) -> Strings {
        self.starts.push(self.bytes.len() as u64);
        Strings { bytes: self.bytes.into(), starts: self.starts.into() }
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut builder = StringsBuilder::default();
        strings.into_iter().for_each(|string| builder.push(string));
        builder.finish()
    }
}

impl Strings {
    pub fn open(file: &ArrayFile, name: &str) -> Result<Self> {
        Ok(Self { bytes: file.get(&format!("{name}.bytes"))?, starts: file.get(&format!("{name}.starts"))? })
    }

    pub fn put(&self, writer: &mut ArrayWriter, name: &str) {
        writer.put(&format!("{name}.bytes"), &self.bytes);
        writer.put(&format!("{name}.starts"), &self.starts);
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub fn checksum(&self) -> [Fingerprint; 2] {
        [self.bytes.inner(), self.starts.inner()].map(|array| Fingerprint::of_bytes(array))
    }

    /// Whether every string lies within the bytes, and is text.
    pub fn is_well_formed(&self) -> bool {
        self.starts.is_sorted()
            && self.starts.last() == Some(&(self.bytes.len() as u64))
            && (0..self.len()).all(|index| str::from_utf8(self.bytes(index)).is_ok())
    }

    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.bytes[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn text(&self, index: usize) -> &str {
        str::from_utf8(self.bytes(index)).expect("text was stored")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_come_back_by_name_and_type() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut writer) = (folder.path().join("arrays"), ArrayWriter::default());
        ["β", "", "gout"].into_iter().collect::<Strings>().put(&mut writer, "names");
        writer.put("weights", &vec![0.5f32].into());
        writer.put::<u32>("empty", &Vec::new().into());
        writer.save(&path).unwrap();
        let file = ArrayFile::open(&path, Loading::Copy).unwrap();
        let names = Strings::open(&file, "names").unwrap();
        assert_eq!([0, 1, 2].map(|index| names.text(index)), ["β", "", "gout"]);
        assert_eq!(file.get::<f32>("weights").unwrap(), [0.5]);
        assert!(file.get::<u32>("empty").unwrap().is_empty());
        assert!(file.get::<u32>("weights").is_err());
    }
}
