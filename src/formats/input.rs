//! Opens users' files: decompressed, and as UTF-8 without a byte order mark.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use quick_xml::events::Event;

use crate::error::{AtPath, Error, Result};
use crate::progress;
use crate::store::Fingerprint;
use crate::timing::Step;

/// A compressed file may expand to this many times its size, plus twice [`Input::RECORD_LIMIT`]. PubMed's files expand
/// about 8 times.
const EXPANSION_LIMIT: u64 = 200;
/// A file that has expanded this many times is tried to its end, before time is spent on its records.
const SUSPECT_EXPANSION: u64 = 50;
const HEAD_BYTES: u64 = 4096;

type Stream = Box<dyn Read + Send>;
/// A stream with the bytes that were looked at put back.
type Peeked = Chain<Cursor<Vec<u8>>, Stream>;

pub(crate) struct Input {
    pub path: PathBuf,
    /// The start of the decoded content, for telling formats apart.
    pub head: String,
    pub is_tar: bool,
    line_ending: u8,
    reader: BufReader<Peeked>,
    file_bytes: Arc<AtomicU64>,
    record_bytes: usize,
    line: u64,
    has_warned: bool,
}

impl Input {
    /// The most bytes in one record or line: over twenty times PubMed's largest record.
    pub const RECORD_LIMIT: usize = 64 << 20;

    pub fn open(path: &Path) -> Result<Self> {
        Self::open_parts(&[path.to_owned()])
    }

    /// Opens a file, and also returns a handle that later gives the fingerprint of the bytes that were read.
    pub fn open_hashed(path: &Path) -> Result<(Self, ReadBytes)> {
        let file = ReadBytes(Arc::new(Mutex::new((Some(File::open(path).at(path)?), blake3::Hasher::new()))));
        Ok((Self::of_files(vec![(path, Box::new(file.clone()))])?, file))
    }

    /// Reads the parts of a split file as one stream. Each part may be compressed, and may end in the middle of a line.
    pub fn open_parts(paths: &[PathBuf]) -> Result<Self> {
        Self::of_files(open_all(paths)?)
    }

    fn of_files(files: Vec<(&Path, Stream)>) -> Result<Self> {
        let (first, file_bytes) = (files[0].0.to_owned(), Arc::new(AtomicU64::new(0)));
        let paths = files.iter().map(|(path, _)| path.to_path_buf()).collect();
        Self::new(first, Box::new(Expanded::new(files, paths, file_bytes.clone())?), file_bytes)
    }

    /// A file from within an archive. `path` only names it in messages.
    pub fn of_bytes(path: PathBuf, bytes: Vec<u8>) -> Result<Self> {
        Self::new(path, Box::new(Cursor::new(bytes)), Arc::default())
    }

    /// The same, for one that is too large to hold in memory.
    pub fn of_member(path: PathBuf, content: impl Read + Send + 'static) -> Result<Self> {
        Self::new(path, Box::new(content), Arc::default())
    }

    /// The content, without a limit on its records.
    pub fn into_stream(self) -> impl Read + Send + use<> {
        self.reader
    }

    fn new(path: PathBuf, stream: Stream, file_bytes: Arc<AtomicU64>) -> Result<Self> {
        let (head, stream) = decode(stream).and_then(|stream| peek(stream, HEAD_BYTES)).at(&path)?;
        Ok(Self {
            path,
            is_tar: head.get(257..262) == Some(b"ustar") && head[..100].contains(&0),
            line_ending: if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' },
            head: String::from_utf8_lossy(&head).into_owned(),
            reader: BufReader::with_capacity(1 << 16, stream),
            file_bytes,
            record_bytes: 0,
            line: 0,
            has_warned: false,
        })
    }

    pub fn too_long() -> String {
        format!("one record is longer than the limit of {} MiB", Self::RECORD_LIMIT >> 20)
    }

    /// The most bytes that a compressed file of this size may hold.
    pub(super) fn most_expanded(file_bytes: u64) -> u64 {
        2 * Self::RECORD_LIMIT as u64 + EXPANSION_LIMIT * file_bytes
    }

    pub(super) fn too_expanded() -> String {
        format!("it expands to more than the limit of {EXPANSION_LIMIT} times its size")
    }

    /// The number of the line last read.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// How much of the file on disk has been read, give or take a decompressor's buffer.
    pub fn file_bytes(&self) -> u64 {
        self.file_bytes.load(Ordering::Relaxed)
    }

    /// Starts counting towards [`Self::RECORD_LIMIT`] again.
    pub fn start_record(&mut self) {
        self.record_bytes = 0;
    }

    /// Reads the next line into `line`, without its line ending. Returns `false` if the file has no more lines.
    pub fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        self.start_record();
        self.line += 1;
        let length = self.read_until(self.line_ending, line).map_err(|error| self.error(error))?;
        line.pop_if(|last| *last == b'\n');
        line.pop_if(|last| *last == b'\r');
        Ok(length > 0)
    }

    /// Decodes a line as UTF-8. If that fails, it warns once and decodes it as Windows-1252, which spreadsheets save.
    pub fn decode_line<'a>(&mut self, line: &'a [u8]) -> Cow<'a, str> {
        str::from_utf8(line).map(Cow::Borrowed).unwrap_or_else(|_| {
            if !std::mem::replace(&mut self.has_warned, true) {
                progress::warn(self.error("not UTF-8, so such lines are read as Windows-1252"));
            }
            encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0
        })
    }

    /// An error at the line last read.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::line(&self.path, self.line, cause)
    }

    /// An error at a byte of the decoded content. It reads the file again, so that
    /// parsers need not count lines while all goes well.
    pub fn error_at(&self, byte: u64, cause: impl std::fmt::Display) -> Error {
        let Ok(input) = Self::open(&self.path) else {
            return Error::file(&self.path, format_args!("byte {byte}: {cause}"));
        };
        let mut line = 1;
        let mut reader = input.reader.take(byte);
        while let Ok(buffer @ [_, ..]) = reader.fill_buf() {
            let length = buffer.len();
            line += memchr::memchr_iter(b'\n', buffer).count() as u64;
            reader.consume(length);
        }
        Error::line(&self.path, line, cause)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Input {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.record_bytes > Self::RECORD_LIMIT {
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, Self::too_long()));
        }
        self.reader.fill_buf()
    }

    #[inline]
    fn consume(&mut self, amount: usize) {
        self.record_bytes += amount;
        self.reader.consume(amount);
    }
}

/// An open file, and the hash of all that has been read from it.
#[derive(Clone)]
pub(crate) struct ReadBytes(Arc<Mutex<(Option<File>, blake3::Hasher)>>);

impl ReadBytes {
    /// Returns the fingerprint of the file as the reader saw it. If the reader stopped early, the rest is hashed now.
    /// If it reached the end, nothing more is read, even if the file has grown since.
    pub fn fingerprint(mut self) -> io::Result<Fingerprint> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(Fingerprint::finish(&self.0.lock().expect("no holder panics").1))
    }
}

impl Read for ReadBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (open, hasher) = &mut *self.0.lock().expect("no holder panics");
        let Some(file) = open.as_mut().filter(|_| !buffer.is_empty()) else { return Ok(0) };
        let length = file.read(buffer)?;
        hasher.update(&buffer[..length]);
        // A file that was cut may grow again, and the bytes that come then were never parsed.
        open.take_if(|_| length == 0);
        Ok(length)
    }
}

struct Counted {
    file: Stream,
    bytes: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.bytes.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

fn open_all(paths: &[PathBuf]) -> Result<Vec<(&Path, Stream)>> {
    paths.iter().map(|path| Ok((path.as_path(), Box::new(File::open(path).at(path)?) as Stream))).collect()
}

/// The content of files, one after the other. It refuses a decompression bomb.
struct Expanded {
    stream: Stream,
    bytes: u64,
    file_bytes: Arc<AtomicU64>,
    /// The files, until they have been tried to their end.
    untried: Vec<PathBuf>,
}

impl Expanded {
    fn new(files: Vec<(&Path, Stream)>, untried: Vec<PathBuf>, file_bytes: Arc<AtomicU64>) -> Result<Self> {
        let mut stream: Stream = Box::new(io::empty());
        for (path, file) in files {
            stream =
                Box::new(stream.chain(decompress(Box::new(Counted { file, bytes: file_bytes.clone() })).at(path)?));
        }
        Ok(Self { stream, bytes: 0, file_bytes, untried })
    }
}

impl Read for Expanded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file_bytes = self.file_bytes.load(Ordering::Relaxed);
        if self.bytes > Input::most_expanded(file_bytes) {
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, Input::too_expanded()));
        } else if !self.untried.is_empty() && self.bytes > SUSPECT_EXPANSION * file_bytes.max(1 << 15) {
            let paths = std::mem::take(&mut self.untried);
            let again = open_all(&paths).and_then(|files| Self::new(files, Vec::new(), Arc::default()));
            io::copy(&mut again.map_err(io::Error::other)?, &mut io::sink())?;
        }
        Step::Inflate.time(|| self.stream.read(buffer)).inspect(|&length| self.bytes += length as u64)
    }
}

/// Says which compression failed, where the libraries only say "unexpected end of file".
struct Decompressed<R>(R, &'static str);

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |error| io::Error::other(format!("the {} data is truncated or damaged ({error})", self.1));
        self.0.read(buffer).map_err(explain)
    }
}

fn peek(mut stream: Stream, bytes: u64) -> io::Result<(Vec<u8>, Peeked)> {
    let mut head = Vec::new();
    stream.by_ref().take(bytes).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

fn decompress(stream: Stream) -> io::Result<Stream> {
    let (magic, stream) = peek(stream, 4)?;
    let unsupported =
        |kind| Err(io::Error::other(format!("this is {kind}; unpack it, or compress it with gzip or zstd")));
    match magic[..] {
        [0x1f, 0x8b, ..] => Ok(Box::new(Decompressed(MultiGzDecoder::new(stream), "gzip"))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Ok(Box::new(Decompressed(zstd::Decoder::new(stream)?, "zstd")))
        }
        [b'P', b'K', 3, 4] => unsupported("a zip archive, and no .xlsx spreadsheet"),
        [0xd0, 0xcf, 0x11, 0xe0] => {
            Err(io::Error::other("this is an old .xls or .doc file: save it as .xlsx, CSV or text"))
        }
        [b'B', b'Z', b'h', b'1'..=b'9'] => unsupported("bzip2 data"),
        [0xfd, b'7', b'z', b'X'] => unsupported("xz data"),
        _ => Ok(Box::new(stream)),
    }
}

fn decode(stream: Stream) -> io::Result<Stream> {
    let (head, stream) = peek(stream, 200)?;
    let encoding = Encoding::for_bom(&head)
        .map(|(encoding, _)| encoding)
        .or_else(|| unmarked_utf16(&head))
        .or_else(|| declared_encoding(&head));
    let Some(encoding) = encoding else { return Ok(Box::new(stream)) };
    let explicit = (encoding != encoding_rs::UTF_8).then_some(encoding);
    let mut builder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(builder.encoding(explicit).utf8_passthru(true).strip_bom(true).build(stream)))
}

/// Recognises UTF-16 that has no byte order mark, by the zero in every other byte of Latin text.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let [even, odd] = [0, 1].map(|first| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count());
    let is_most = |zeros: usize| 3 * zeros > head.len();
    (even == 0 && is_most(odd))
        .then_some(encoding_rs::UTF_16LE)
        .or((odd == 0 && is_most(even)).then_some(encoding_rs::UTF_16BE))
}

/// The encoding that an XML declaration names, unless it is UTF-8.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(head);
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(&head).read_event() else { return None };
    let label = declaration.encoding()?.ok()?;
    Encoding::for_label(label.as_bytes()).filter(|&e| e != encoding_rs::UTF_8 && e.is_ascii_compatible())
}
