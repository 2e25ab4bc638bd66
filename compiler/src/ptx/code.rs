//! One kernel's finished PTX for one target.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use nanoserde::{DeBin, SerBin};
use warpsmith_abi::entry::Entries;
use warpsmith_abi::{ConstantParameter, Description, SharedArray, Target};

#[derive(PartialEq)]
pub struct Code {
    pub target: Target,
    pub description: Description,
    /// The name of its general entry.
    pub entry: String,
    pub faster: Entries,
    /// The comment that the generator starts a module with.
    pub banner: String,
    /// The version of PTX that the generator wrote.
    pub version: (u32, u32),
    /// The top-level items, each after the items that it uses.
    pub pieces: Vec<Piece>,
    /// The numbers of the files that its lines are in.
    pub files: BTreeSet<u32>,
    pub statics: Vec<Static>,
    pub constants: Vec<ConstantParameter>,
    pub shared: Vec<SharedArray>,
}

/// One top-level item of PTX. If two kernels have pieces with the same name and role, those are the same item.
#[derive(Clone, PartialEq)]
pub struct Piece {
    pub name: String,
    pub role: Role,
    pub text: Arc<str>,
    /// Its size and alignment, if it is in constant memory.
    pub constant: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub enum Role {
    /// The general entry, or a function.
    Code,
    Variable,
    /// A declaration of a function that is defined later, or of something that the driver supplies.
    Declaration,
    /// One of the faster entries.
    Faster,
}

/// A `static` that can change, and that a kernel uses.
#[derive(Clone, PartialEq, SerBin, DeBin)]
pub struct Static {
    pub symbol: String,
    /// Whether this kernel may write it.
    pub is_written: bool,
}

impl Code {
    /// Whether the two differ in nothing but the target that they declare.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.description, &self.faster, &self.pieces)
            == (&other.description, &other.faster, &other.pieces)
    }
}

impl Piece {
    /// A constant in global memory: the address of `pointee` if there is one, and then `bytes`. They are written
    /// as 64-bit words, which takes less text and less of the driver's time.
    pub fn constant(name: &str, align: u32, pointee: Option<&str>, bytes: &[u8]) -> Self {
        let words = bytes.len().div_ceil(8) + usize::from(pointee.is_some());
        let mut text = format!(".global .align {} .u64 {name}[{words}] = {{", align.max(8));
        if let Some(pointee) = pointee {
            text += &format!("generic({pointee}),");
        }
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            let _ = write!(text, "{:#x},", u64::from_le_bytes(word));
        }
        text.pop();
        Self {
            name: name.to_owned(),
            role: Role::Variable,
            text: (text + "};\n").into(),
            constant: None,
        }
    }
}
