//! A table from folded names to values, searched at every token of a text.

use foldhash::HashMap;

use crate::text::{Key, TokenSpan, Tokens, fold_token, keys};

pub(super) struct NameIndex<T> {
    /// Sorted by key.
    values: Vec<T>,
    /// Each key's values. A key that only starts longer names has none.
    ranges: HashMap<u64, (u32, u32)>,
}

pub(super) struct IndexBuilder<T> {
    entries: Vec<(u64, T)>,
    ranges: HashMap<u64, (u32, u32)>,
}

impl<T: Ord> IndexBuilder<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), ranges: HashMap::default() }
    }

    pub fn add(&mut self, name: &str, value: T) {
        let tokens = Tokens::new(name);
        let (mut key, mut folded) = (Key::EMPTY, Vec::new());
        for index in 0..tokens.len() {
            folded.clear();
            fold_token(&tokens, index, &mut folded);
            // A text may put a space where the name goes from letters to digits.
            for run in folded.chunk_by(|a, b| *a != b' ' && (*b == b' ' || a.is_ascii_digit() == b.is_ascii_digit())) {
                key = key.then(Key::new(run));
                self.ranges.insert(key.hash, (0, 0));
            }
        }
        self.entries.push((key.hash, value));
    }

    /// Each name's values end up sorted and distinct.
    pub fn finish(mut self) -> NameIndex<T> {
        self.entries.sort_unstable();
        self.entries.dedup();
        let mut start = 0;
        for same in self.entries.chunk_by(|a, b| a.0 == b.0) {
            self.ranges.insert(same[0].0, (start, start + same.len() as u32));
            start += same.len() as u32;
        }
        NameIndex { values: self.entries.into_iter().map(|(_, value)| value).collect(), ranges: self.ranges }
    }
}

impl<T> NameIndex<T> {
    /// The values of the name that the whole text is.
    pub fn get(&self, tokens: &Tokens) -> &[T] {
        self.values_of(keys(tokens).into_iter().fold(Key::EMPTY, Key::then)).unwrap_or_default()
    }

    /// Visits all spans that are names, nested ones too, in order. None crosses a sentence's end.
    pub fn scan<'a>(&'a self, tokens: &Tokens, mut visit: impl FnMut(TokenSpan, &'a [T])) {
        if self.values.is_empty() {
            return;
        }
        let keys = keys(tokens);
        for sentence in &tokens.sentences {
            for start in sentence.range().filter(|&start| keys[start] != Key::EMPTY) {
                let mut key = Key::EMPTY;
                for last in (start..sentence.end).filter(|&last| keys[last] != Key::EMPTY) {
                    key = key.then(keys[last]);
                    match self.values_of(key) {
                        None => break,
                        Some([]) => {}
                        Some(values) => visit(TokenSpan::new(start, last + 1), values),
                    }
                }
            }
        }
    }

    fn values_of(&self, key: Key) -> Option<&[T]> {
        self.ranges.get(&key.hash).map(|&(start, end)| &self.values[start as usize..end as usize])
    }
}
