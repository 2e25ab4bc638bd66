//! Parse errors, and the limits on the size of the input.

/// The longest text that is read.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// How deep braces and parentheses may nest.
pub const MAX_NESTING: usize = 64;
/// The largest variable that may be declared.
pub const MAX_VARIABLE_BYTES: usize = 1 << 31;

/// An error in PTX text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}: {kind}")]
pub struct Error {
    /// The line of the text, counted from 1.
    pub line: u32,
    /// What is wrong there.
    pub kind: ErrorKind,
}

/// What is wrong with a line of PTX.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The grammar wants something else here.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// What would be legal.
        expected: String,
        /// What the text has.
        found: String,
    },
    /// A name has two definitions in one scope.
    #[error("`{0}` is defined twice")]
    Duplicate(String),
    /// The text follows the grammar but is not valid PTX.
    #[error("{0}")]
    Invalid(String),
    /// The text exceeds one of this crate's limits.
    #[error("{what} is beyond the limit of {limit}")]
    Limit {
        /// The quantity that is too large.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
}
