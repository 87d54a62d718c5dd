//! Speeds up XML reading by jumping over the elements that a reader does not need.

use std::io::{self, BufRead};

use foldhash::HashMap;
use memchr::memmem::Finder;

/// The most element names to keep a searcher for. Elements with further names are parsed as usual.
const MAX_NAMES: usize = 256;

/// Skips the content of elements that a reader does not need. References and histories are much of
/// a record, and parsing them would take much of the time.
#[derive(Default)]
pub(super) struct Skipper {
    end_tags: HashMap<String, Finder<'static>>,
}

impl Skipper {
    /// Moves to the end tag of the element `name`, whose start tag has just been read.
    ///
    /// Unless the content is in the buffer and its tags plainly balance, nothing is skipped, and the
    /// parser reads it as usual. So a missing end tag cannot swallow the next record.
    pub fn skip_content(&mut self, input: &mut impl BufRead, name: &str) -> io::Result<()> {
        let buffer = input.fill_buf()?;
        match self.end_tags.get(name).map(|end_tag| end_tag.find(buffer)) {
            Some(Some(length)) if is_balanced(&buffer[..length]) => input.consume(length),
            None if self.end_tags.len() < MAX_NAMES => {
                self.end_tags.insert(name.to_owned(), Finder::new(&format!("</{name}>")).into_owned());
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether as many elements close as open, with no comment or CDATA to mislead the count.
fn is_balanced(content: &[u8]) -> bool {
    let (mut depth, mut is_special) = (0, false);
    // The loop has no branches and works on short runs, so that the compiler vectorises it.
    for (run, next) in content.chunks(64).zip(content.get(1..).unwrap_or_default().chunks(64)) {
        let mut change = 0i8;
        for (&a, &b) in run.iter().zip(next) {
            change +=
                i8::from(a == b'<') - 2 * i8::from((a == b'<') & (b == b'/')) - i8::from((a == b'/') & (b == b'>'));
            is_special |= (a == b'<') & ((b == b'!') | (b == b'?'));
        }
        depth += isize::from(change);
    }
    depth == 0 && !is_special
}
