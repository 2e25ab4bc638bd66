//! Which bytes of a buffer have been written, for the checker.

use std::ops::Range;

/// The set of a buffer's initialised bytes. Most buffers are filled from the start, so it is a prefix plus a bitmap
/// for the rest.
#[derive(Default)]
pub struct Written {
    /// All bytes below this are written.
    prefix: usize,
    /// One bit for each byte that is not in the prefix. The vector ends after the last bit that was set.
    bits: Vec<u64>,
    /// Ranges that hold padded elements, each with a flag for every byte of an element.
    padding: Vec<(Range<usize>, Box<[bool]>)>,
}

/// The words of a bitmap that `range` touches, each with a mask of its bits in the range.
fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let end = if range.is_empty() { 0 } else { range.end };
    (range.start / 64..end.div_ceil(64)).map(move |word| {
        let low = range.start.saturating_sub(64 * word);
        let high = (range.end - 64 * word).min(64);
        (word, !0 >> (64 - (high - low)) << low)
    })
}

impl Written {
    /// The record of a buffer that is initialised from the start.
    pub fn whole() -> Self {
        Self {
            prefix: usize::MAX,
            ..Self::default()
        }
    }

    /// Whether the first `len` bytes are known, without a search, to be written.
    pub fn starts_with(&self, len: usize) -> bool {
        self.prefix >= len
    }

    fn has(&self, byte: usize) -> bool {
        let word = self.bits.get(byte / 64);
        byte < self.prefix || word.is_some_and(|word| word >> (byte % 64) & 1 == 1)
    }

    fn set_bits(&mut self, range: Range<usize>) {
        let len = self.bits.len().max(range.end.div_ceil(64));
        self.bits.resize(len, 0);
        words(range).for_each(|(word, mask)| self.bits[word] |= mask);
    }

    pub fn insert(&mut self, range: Range<usize>) {
        if range.start <= self.prefix {
            self.prefix = self.prefix.max(range.end);
        } else {
            self.set_bits(range);
        }
    }

    /// Marks `range` as uninitialised. `len` is the length of the buffer.
    pub fn remove(&mut self, range: Range<usize>, len: usize) {
        if range.start < self.prefix {
            self.set_bits(range.start..self.prefix.min(len));
            self.prefix = range.start;
        }
        for (word, mask) in words(range) {
            if let Some(word) = self.bits.get_mut(word) {
                *word &= !mask;
            }
        }
    }

    /// The runs of unwritten bytes in `range`, in order.
    pub fn gaps(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut gaps: Vec<Range<usize>> = Vec::new();
        for (word, mask) in words(range.start.max(self.prefix)..range.end) {
            let mut missing = !self.bits.get(word).unwrap_or(&0) & mask;
            while missing != 0 {
                let low = missing.trailing_zeros();
                let count = (missing >> low).trailing_ones();
                missing &= !(!0 >> (64 - count) << low);
                let start = 64 * word + low as usize;
                match gaps.last_mut() {
                    Some(last) if last.end == start => last.end += count as usize,
                    _ => gaps.push(start..start + count as usize),
                }
            }
        }
        gaps
    }

    /// `element` says of each byte of the elements in `range` whether it is padding.
    pub fn declare_padding(&mut self, range: Range<usize>, element: &[bool]) {
        let declared = (range, element.into());
        if !element.is_empty() && !self.padding.contains(&declared) {
            self.padding.push(declared);
        }
    }

    /// Whether a value read from these bytes is junk: none is written, and not all are padding.
    pub fn is_junk(&self, mut bytes: Range<usize>) -> bool {
        let is_padding = |byte: usize| {
            self.padding.iter().any(|(range, element)| {
                range.contains(&byte) && element[(byte - range.start) % element.len()]
            })
        };
        !bytes.clone().any(|byte| self.has(byte)) && !bytes.all(is_padding)
    }
}
