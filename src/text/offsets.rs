//! Byte offsets are used inside the program and character offsets in files. They are different
//! types so that they cannot be mixed up.

/// Bytes of a UTF-8 text, end exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct ByteSpan {
    pub start: u32,
    pub end: u32,
}

/// Unicode code points of a text, end exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CharSpan {
    pub start: u32,
    pub end: u32,
}

impl ByteSpan {
    /// The readers' record limit keeps every text far below 4 GiB.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// Converts spans, in time proportional to the distance from the previous one.
pub(crate) struct CharCounter<'a> {
    text: &'a str,
    byte: usize,
    chars: usize,
}

impl<'a> CharCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, byte: 0, chars: 0 }
    }

    pub fn convert(&mut self, span: ByteSpan) -> CharSpan {
        CharSpan { start: self.seek(span.start as usize), end: self.seek(span.end as usize) }
    }

    /// The other way. Offsets past the end of the text stop there.
    pub fn locate(&mut self, span: CharSpan) -> ByteSpan {
        let [start, end] = [span.start, span.end].map(|chars| {
            if (chars as usize) < self.chars {
                (self.byte, self.chars) = (0, 0);
            }
            let ahead = self.text[self.byte..].char_indices().nth(chars as usize - self.chars);
            self.seek(ahead.map_or(self.text.len(), |(offset, _)| self.byte + offset));
            self.byte
        });
        ByteSpan::new(start, end)
    }

    fn seek(&mut self, byte: usize) -> u32 {
        if byte >= self.byte {
            self.chars += self.text[self.byte..byte].chars().count();
        } else {
            self.chars -= self.text[byte..self.byte].chars().count();
        }
        self.byte = byte;
        self.chars as u32
    }
}
