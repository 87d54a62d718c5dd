//! A short cut for XML readers.

use std::io::{self, BufRead};

/// Moves to the end tag of the element `name`, whose start tag has just been read.
///
/// Authors and references are most of a record, and parsing them would take most of the time.
/// Unless the content is in the buffer and its tags plainly balance, nothing is skipped, and the
/// parser reads it as usual. So a missing end tag cannot swallow the next record.
pub(super) fn skip_content(input: &mut impl BufRead, name: &str) -> io::Result<()> {
    let buffer = input.fill_buf()?;
    if let Some(length) = memchr::memchr(b'<', buffer).filter(|&at| buffer.get(at + 1) == Some(&b'/')) {
        input.consume(length);
        return Ok(());
    }
    let is_end_tag = |&at: &usize| buffer[..at].ends_with(b"</") && buffer.get(at + name.len()) == Some(&b'>');
    let length = memchr::memmem::find_iter(buffer, name).find(is_end_tag).map_or(0, |at| at - 2);
    if is_balanced(&buffer[..length]) {
        input.consume(length);
    }
    Ok(())
}

/// Whether as many elements close as open, with no comment or CDATA to mislead the count.
fn is_balanced(content: &[u8]) -> bool {
    let (mut depth, mut is_special) = (0, false);
    // Without branches and in short runs, so that it is vectorised over bytes.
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
