//! Parsing and formatting, by `core` and by `no_std` crates as they are published.

use core::fmt::{self, Write};

use sha2::{Digest, Sha256};

/// Text that is padded with spaces.
pub type Line = [u8; 48];

struct Cursor<'a>(&'a mut [u8]);

impl Write for Cursor<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let place = self.0.split_off_mut(..text.len()).ok_or(fmt::Error)?;
        place.copy_from_slice(text.as_bytes());
        Ok(())
    }
}

on_both_sides! {
    /// An integer and a float with a comma between them; all ones for what does not parse.
    pub fn parse(line: Line) -> [u64; 2] {
        let fields = str::from_utf8(&line).ok().and_then(|text| text.split_once(','));
        let (integer, float) = fields.unwrap_or_default();
        [
            integer.parse::<i64>().map_or(u64::MAX, i64::cast_unsigned),
            float.trim().parse().map_or(u64::MAX, f64::to_bits),
        ]
    }

    pub fn format([integer, float]: [u64; 2]) -> Line {
        let mut line = [b' '; 48];
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(integer.cast_signed());
        write!(Cursor(&mut line), "{digits},{:e}", f64::from_bits(float)).unwrap();
        line
    }

    pub fn sha256(line: Line) -> [u8; 32] {
        Sha256::digest(line.trim_ascii_end()).into()
    }
}
