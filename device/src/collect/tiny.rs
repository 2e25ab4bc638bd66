//! The part of a [`Tally`](crate::Tally) that adds up terms too small for its fixed-point number.
//!
//! A term is cut into digits at fixed places, counted from the smallest `f64`. There are three words, and
//! digit `d` belongs to word `d % 3`. A word holds the sum for the highest digit that it has been given, and
//! drops lower ones. What is left depends only on the set of terms, and has the top three digits of the largest.

const WORDS: usize = 3;
const DIGIT_BITS: usize = 22;
/// The low bits of a word say which of its digits it holds. The rest is the sum, with room for 2^37 terms.
const RANK_BITS: u32 = 4;
/// Terms must be below this, or their rank would not fit in `RANK_BITS`.
pub const LIMIT: f64 = 1.0 / (1 << 20) as f64;

/// The state of the sum. All zeros is the empty sum.
pub type Words = [i64; WORDS];

/// `term` must be below [`LIMIT`], and not zero.
#[inline]
pub fn of(term: f64) -> Words {
    let (significand, shift) = super::exact::split(term);
    let top = (shift + significand.ilog2() as usize) / DIGIT_BITS;
    let (first, digits) = (
        shift / DIGIT_BITS,
        u128::from(significand) << (shift % DIGIT_BITS),
    );
    let word = |word: usize| {
        // The highest place, up to the top, that belongs to this word.
        let place = top.checked_sub((top + WORDS - word) % WORDS)?;
        let digit =
            (digits >> (DIGIT_BITS * place.checked_sub(first)?)) as i64 & ((1 << DIGIT_BITS) - 1);
        Some(if term < 0.0 { -digit } else { digit } << RANK_BITS | (place / WORDS) as i64)
    };
    [
        word(0).unwrap_or(0),
        word(1).unwrap_or(0),
        word(2).unwrap_or(0),
    ]
}

#[inline]
fn rank(word: i64) -> i64 {
    word & ((1 << RANK_BITS) - 1)
}

#[inline]
#[track_caller]
pub fn plus(a: i64, b: i64) -> i64 {
    match rank(a) - rank(b) {
        1.. => a,
        ..0 => b,
        0 => (a.checked_add(b - rank(b))).expect("a tally takes at most 2^37 tiny terms"),
    }
}

#[inline]
pub fn value(words: Words) -> f64 {
    let part = |i: usize| {
        let place = rank(words[i]) as usize * WORDS + i;
        (words[i] >> RANK_BITS) as f64 * super::exact::unit(place * DIGIT_BITS)
    };
    part(0) + part(1) + part(2)
}
