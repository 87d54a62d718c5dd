//! Tar archives, such as PubMed Central's packages. Nothing is unpacked to disk.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::files::is_companion;
use super::{Columns, Reader, Record};
use crate::error::{AtPath, Error, Result};
use crate::formats::Input;

const BLOCK: u64 = 512;
const ENDINGS: [&str; 8] = [".nxml", ".xml", ".txt", ".text", ".md", ".json", ".nbib", ".ris"];

/// Chooses the reader for one file of the archive.
type OpenMember = fn(Input, &Columns) -> Result<Box<dyn Reader>>;

enum Content {
    Text(Vec<u8>),
    TooLong,
    Other,
}

pub(super) struct ArchiveReader {
    input: Input,
    open_member: OpenMember,
    member: Option<(Box<dyn Reader>, PathBuf)>,
}

impl ArchiveReader {
    pub fn new(input: Input, open_member: OpenMember) -> Self {
        Self { input, open_member, member: None }
    }

    /// Returns the next file's name, with its content if the name has one of the [`ENDINGS`].
    ///
    /// The `tar` crate only parses the headers here. Its entries borrow their archive, so a reader could not store
    /// both.
    fn next_file(&mut self) -> io::Result<Option<(String, Content)>> {
        let mut long_name = None;
        loop {
            let mut header = tar::Header::new_old();
            self.input.start_record();
            self.input.read_exact(header.as_mut_bytes())?;
            if header.as_bytes().iter().all(|&byte| byte == 0) {
                // The archive ends here. Read on, because a compressed stream's checksum comes at its very end.
                return io::copy(&mut self.input, &mut io::sink()).map(|_| None);
            }
            let (kind, size) = (header.entry_type(), header.entry_size()?);
            let name: String = long_name.take().unwrap_or_else(|| String::from_utf8_lossy(&header.path_bytes()).into());
            let is_text = kind.is_file()
                && !is_companion(Path::new(&name))
                && ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
            let mut content = Vec::new();
            if is_text && size > Input::RECORD_LIMIT as u64 {
                return Ok(Some((name, Content::TooLong)));
            } else if is_text || kind.is_gnu_longname() || kind.is_pax_local_extensions() {
                self.input.by_ref().take(size).read_to_end(&mut content)?;
            }
            for _ in 0..size.div_ceil(BLOCK) - content.len() as u64 / BLOCK {
                let rest =
                    BLOCK as usize - if content.len() as u64 == size { content.len() % BLOCK as usize } else { 0 };
                self.input.start_record();
                self.input.read_exact(&mut [0; BLOCK as usize][..rest])?;
            }
            if kind.is_gnu_longname() {
                long_name = Some(String::from_utf8_lossy(&content).trim_end_matches('\0').to_owned());
            } else if kind.is_pax_local_extensions() {
                let path = tar::PaxExtensions::new(&content).flatten().find(|field| field.key() == Ok("path"));
                long_name = path.and_then(|field| field.value().ok().map(str::to_owned));
            } else if kind.is_file() {
                return Ok(Some((name, if is_text { Content::Text(content) } else { Content::Other })));
            }
        }
    }
}

impl Reader for ArchiveReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        loop {
            if let Some((member, name)) = &mut self.member
                && let Some(mut record) = member.next_record()?
            {
                // Files in different folders may share a name, so an id made from the name gets the folders too.
                if let Record::Document(document) = &mut record
                    && document.citation.is_none()
                    && document.id == super::reader::stem(name)
                {
                    document.id = name.with_extension("").to_string_lossy().into();
                }
                return Ok(Some(record));
            }
            self.member = None;
            let file = self.next_file().map_err(|error| match error.kind() {
                io::ErrorKind::QuotaExceeded => error.to_string(),
                _ => format!("the archive is truncated or damaged ({error})"),
            });
            let Some((name, content)) = file.at(&self.input.path)? else { return Ok(None) };
            let name = PathBuf::from(name.trim_start_matches("./").trim_start_matches('/'));
            let content = match content {
                Content::Text(content) => content,
                Content::TooLong => return Err(Error::file(&self.input.path.join(name), Input::too_long())),
                Content::Other => return Ok(Some(Record::Skipped("not a text"))),
            };
            let input = Input::of_bytes(self.input.path.join(&name), content)?;
            let member = (!input.is_tar).then(|| (self.open_member)(input, &Columns::default())).transpose()?;
            let Some(member) = member.filter(|member| !member.is_pubmed()) else {
                let cause = "it is no JATS, BioC or plain text: unpack the archive, and list the files to read";
                return Err(Error::file(&self.input.path.join(name), cause));
            };
            self.member = Some((member, name));
        }
    }

    fn file_bytes(&self) -> u64 {
        self.input.file_bytes()
    }
}
