//! A table from folded names to values, searched at every token of a text.

use crate::error::Result;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter};
use crate::text::{TextHash, TokenSpan, Tokens, fold_token, is_index_bracket};

pub(super) type Value = [u64; 2];

/// Marks an empty slot. It is greater than every key, so a search stops at it.
const VACANT: u64 = u64::MAX;
const KEYS_PER_FILTER_WORD: usize = 6;

/// A hash table with linear probing, whose keys are stored in ascending order. A key's home is the slot that it hashes
/// to, and it is stored there or in the first free slot after it.
pub(super) struct NameIndex {
    /// A Bloom filter of the keys. It is small enough to stay in the cache, and turns away most searches.
    filter: Array<u64>,
    /// The key in each slot. Its lowest bit is set if it has values.
    keys: Array<u64>,
    /// The position of each slot's first value. A key that is only the beginning of longer names has no values.
    starts: Array<u32>,
    values: Array<u64>,
    /// The number of slots that a key can hash to. Further slots hold the keys that overflow the end.
    homes: u64,
}

pub(super) struct IndexBuilder<T> {
    entries: Vec<(u64, T)>,
    /// The keys of the names and of all their beginnings, so that a scan can stop as soon as no name can follow.
    keys: Vec<u64>,
    /// The length of `keys` when repeats were last dropped from it.
    distinct: usize,
}

/// Turns a hash into a key. It mixes the bits, because the high ones choose the slot and are uneven for short words.
fn spread(key: TextHash) -> u64 {
    (key.hash ^ (key.hash >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93).min(VACANT - 2) & !1
}

fn home(key: u64, homes: u64) -> usize {
    ((u128::from(key) * u128::from(homes)) >> 64) as usize
}

/// The two bits that stand for a key in its word of the filter.
fn bits(key: u64) -> u64 {
    1 << (key >> 8 & 63) | 1 << (key >> 16 & 63)
}

impl<T: Ord> IndexBuilder<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), keys: Vec::new(), distinct: 0 }
    }

    pub fn add(&mut self, tokens: &Tokens, value: T) {
        let (mut key, mut folded) = (TextHash::EMPTY, Vec::new());
        for index in 0..tokens.len() {
            folded.clear();
            fold_token(tokens, index, &mut folded);
            // A text may put a space where the name goes from letters to digits.
            for run in folded.chunk_by(|a, b| *a != b' ' && (*b == b' ' || a.is_ascii_digit() == b.is_ascii_digit())) {
                key = key.then(TextHash::new(run));
                self.keys.push(spread(key));
            }
        }
        if key != TextHash::EMPTY {
            self.entries.push((spread(key), value));
        }
        if self.keys.len() > 3 * self.distinct.max(1 << 20) {
            self.drop_repeats();
        }
    }

    fn drop_repeats(&mut self) {
        self.keys.sort_unstable();
        self.keys.dedup();
        self.distinct = self.keys.len();
    }

    /// Each name's values end up sorted and distinct.
    pub fn finish(mut self, pack: impl Fn(T) -> Value) -> NameIndex {
        self.drop_repeats();
        self.entries.sort_unstable();
        self.entries.dedup();
        let homes = 2 * self.keys.len() as u64;
        let (mut keys, mut starts, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut filter = vec![0; self.keys.len() / KEYS_PER_FILTER_WORD + 1];
        let words = filter.len() as u64;
        self.keys.iter().for_each(|&key| filter[home(key, words)] |= bits(key));
        let mut entries = self.entries.into_iter().peekable();
        for key in self.keys.into_iter().chain([VACANT]) {
            let slot = if key == VACANT { homes as usize } else { home(key, homes) };
            keys.resize(keys.len().max(slot), VACANT);
            keys.push(key | u64::from(entries.peek().is_some_and(|entry| entry.0 == key)));
            starts.resize(keys.len(), (values.len() / 2) as u32);
            while let Some((_, value)) = entries.next_if(|entry| entry.0 == key) {
                values.extend(pack(value));
            }
        }
        NameIndex { filter: filter.into(), keys: keys.into(), starts: starts.into(), values: values.into(), homes }
    }
}

impl NameIndex {
    pub fn put(&self, writer: &mut ArrayWriter) {
        writer.put("matcher.filter", &self.filter);
        writer.put("matcher.keys", &self.keys);
        writer.put("matcher.starts", &self.starts);
        writer.put("matcher.values", &self.values);
        writer.put("matcher.homes", &vec![self.homes].into());
    }

    pub fn open(file: &ArrayFile) -> Result<Self> {
        Ok(Self {
            filter: file.get("matcher.filter")?,
            keys: file.get("matcher.keys")?,
            starts: file.get("matcher.starts")?,
            values: file.get("matcher.values")?,
            homes: file.get("matcher.homes")?.iter().sum(),
        })
    }

    /// Looks up the whole text as one name, and returns its values.
    pub fn get(&self, tokens: &Tokens) -> &[Value] {
        self.values_of(tokens.key(TokenSpan::new(0, tokens.len()))).unwrap_or_default()
    }

    /// Visits all spans that are names, nested ones too, in order. None crosses a sentence's end.
    pub fn scan<'a>(&'a self, tokens: &Tokens, mut visit: impl FnMut(TokenSpan, &'a [Value])) {
        if self.values.is_empty() {
            return;
        }
        let keys = tokens.keys();
        for sentence in &tokens.sentences {
            self.prefetch(&keys[sentence.range()]);
            for start in sentence.range().filter(|&start| keys[start] != TextHash::EMPTY) {
                let (mut key, mut is_cut) = (TextHash::EMPTY, false);
                for last in (start..sentence.end).filter(|&last| keys[last] != TextHash::EMPTY) {
                    key = key.then(keys[last]);
                    match self.values_of(key) {
                        // A word may be cut in two by a hyphen, and its first part is in no index.
                        None if tokens.is_joining_hyphen(last + 1) && !std::mem::replace(&mut is_cut, true) => {}
                        None => break,
                        Some([]) => {}
                        Some(values) => {
                            // The bracket that ends `H(2)O(2)` folds to nothing, but is a part of the name.
                            let is_closed = tokens.get_or_empty(last + 1) == ")" && is_index_bracket(tokens, last + 1);
                            visit(TokenSpan::new(start, last + 1 + usize::from(is_closed)), values)
                        }
                    }
                }
            }
        }
    }

    /// Reads the memory that a scan of these tokens will need first. Without the scan's branches, the processor waits
    /// for all of it at once.
    fn prefetch(&self, keys: &[TextHash]) {
        let (filter, table) = (&self.filter[..], &self.keys[..]);
        let word_of = |key| filter[home(key, filter.len() as u64)];
        let read = |&[first, second]: &[TextHash; 2]| {
            let (one, two) = (spread(first), spread(first.then(second)));
            word_of(one) ^ word_of(two) ^ table[home(one, self.homes)]
        };
        std::hint::black_box(keys.array_windows().map(read).fold(0, u64::wrapping_add));
    }

    fn values_of(&self, key: TextHash) -> Option<&[Value]> {
        let key = spread(key);
        if self.filter[home(key, self.filter.len() as u64)] & bits(key) != bits(key) {
            return None;
        }
        let mut slot = home(key, self.homes);
        while self.keys[slot] < key {
            slot += 1;
        }
        let rows = || self.starts[slot] as usize..self.starts[slot + 1] as usize;
        match self.keys[slot] - key {
            0 => Some(&[]),
            1 => Some(&self.values.as_chunks().0[rows()]),
            _ => None,
        }
    }
}
