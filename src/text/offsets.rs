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

/// Converts spans between byte and character offsets. Each conversion takes time in proportion to its distance from the
/// previous one, so spans are best converted in order.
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

    /// Converts characters to bytes. Offsets past the end of the text stop there.
    pub fn locate(&mut self, span: CharSpan) -> ByteSpan {
        let [start, end] = [span.start, span.end].map(|chars| {
            let byte = match (chars as usize).checked_sub(self.chars) {
                Some(ahead) => {
                    let found = self.text[self.byte..].char_indices().nth(ahead);
                    found.map_or(self.text.len(), |(offset, _)| self.byte + offset)
                }
                None => {
                    let found = self.text[..self.byte].char_indices().nth_back(self.chars - chars as usize - 1);
                    found.map_or(0, |(offset, _)| offset)
                }
            };
            self.seek(byte);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn characters_are_located_in_any_order(text in "\\PC{0,20}", places in prop::collection::vec((0..25u32, 0..25u32), 0..10)) {
            let byte = |chars: u32| text.char_indices().nth(chars as usize).map_or(text.len(), |(byte, _)| byte);
            let mut counter = CharCounter::new(&text);
            for (start, end) in places {
                prop_assert_eq!(counter.locate(CharSpan { start, end }), ByteSpan::new(byte(start), byte(end)));
            }
        }
    }
}
