//! The work that a stream takes, and that a graph records.

use std::borrow::Cow;
use std::sync::Arc;

use super::config::Config;
use super::function::Function;
use super::texture::Texture;

/// One piece of work. It borrows what it can, so that queueing it allocates nothing.
#[derive(Clone)]
pub enum Operation<'a> {
    /// Work on no elements, which the driver would refuse.
    Nothing,
    Launch {
        function: Cow<'a, Arc<dyn Function>>,
        config: Config,
        parameters: Cow<'a, [u8]>,
    },
    /// Fills `bytes` bytes with `pattern`. `bytes` is a multiple of the pattern's length.
    Fill {
        to: u64,
        pattern: Cow<'a, [u8]>,
        bytes: usize,
    },
    Copy(RowCopy),
    /// Replaces all the texels.
    CopyToTexture {
        to: Texture,
        from: u64,
    },
    /// `from` is the exposed address of pinned memory.
    Upload {
        to: u64,
        from: usize,
        bytes: usize,
    },
    /// `to` is the exposed address of pinned memory.
    Download {
        to: usize,
        from: u64,
        bytes: usize,
    },
}

/// A copy of `count` rows of `width` bytes within a device. No byte is both read and written.
#[derive(Clone, Copy)]
pub struct RowCopy {
    pub to: u64,
    pub to_pitch: usize,
    pub from: u64,
    pub from_pitch: usize,
    pub width: usize,
    pub count: usize,
}

impl RowCopy {
    /// A copy of one row.
    pub fn single(to: u64, from: u64, width: usize) -> Self {
        Self {
            to,
            to_pitch: width,
            from,
            from_pitch: width,
            width,
            count: 1,
        }
    }

    /// Where each row goes to, and comes from.
    pub fn rows(&self) -> impl Iterator<Item = (u64, u64)> {
        (0..self.count).map(|row| {
            let to = self.to + (row * self.to_pitch) as u64;
            (to, self.from + (row * self.from_pitch) as u64)
        })
    }
}

impl Operation<'_> {
    pub fn into_owned(self) -> Operation<'static> {
        match self {
            Self::Nothing => Operation::Nothing,
            Self::Launch {
                function,
                config,
                parameters,
            } => Operation::Launch {
                function: Cow::Owned(function.into_owned()),
                config,
                parameters: Cow::Owned(parameters.into_owned()),
            },
            Self::Fill { to, pattern, bytes } => Operation::Fill {
                to,
                pattern: Cow::Owned(pattern.into_owned()),
                bytes,
            },
            Self::Copy(rows) => Operation::Copy(rows),
            Self::CopyToTexture { to, from } => Operation::CopyToTexture { to, from },
            Self::Upload { to, from, bytes } => Operation::Upload { to, from, bytes },
            Self::Download { to, from, bytes } => Operation::Download { to, from, bytes },
        }
    }
}
