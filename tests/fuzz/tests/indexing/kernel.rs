//! The generated kernels, and what the test needs to know of each.

use std::fmt::Write;
use std::ops::Range;

use warpsmith::{Buffer, Device, Grid};

use crate::arguments::Scalars;
use crate::model::Memory;

const SOURCE: &str = include_str!(concat!(env!("OUT_DIR"), "/indexing_kernels.rs"));

/// A function that calls its argument once for each thread of a launch.
type Threads<'a> = &'a mut dyn FnMut(&mut dyn FnMut());
type Launcher = fn(&Device, Grid, &Scalars, &mut [&mut Buffer<u8>]) -> warpsmith::Result<()>;

pub struct Kernel {
    pub seed: u64,
    /// Its lines in the generated file, which are also those of its model.
    pub lines: Range<usize>,
    /// How many axes its indices have.
    pub axes: usize,
    /// How many elements an index stands for.
    pub chunk: usize,
    pub grids: Grids,
    /// Whether it does so little for each element that it can be run on many thousands.
    pub is_elementwise: bool,
    /// Whether its result may depend on the grid.
    pub sees_grid: bool,
    /// Whether it has loops that may be endless.
    pub has_loops: bool,
    /// Whether it may walk the whole of some buffer, and not just the indices of the launch.
    pub walks_a_length: bool,
    pub buffers: &'static [Slot],
    pub model: fn(&Scalars, &mut [Memory], Threads),
    pub launch: Launcher,
}

/// The launches in which a kernel has no race.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a few seeds need not have every kind")]
pub enum Grids {
    Any,
    /// With threads along x only.
    Line,
    /// With threads along x and y only.
    Plane,
    /// With blocks of 64, which pass values through shared memory.
    Exchange,
}

/// A parameter that takes a buffer.
pub struct Slot {
    pub name: &'static str,
    pub role: Role,
    /// The size of an element.
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a few seeds need not have every kind")]
pub enum Role {
    /// A slice of any bits.
    Input,
    /// A slice of small indices.
    Indices,
    /// A slice with the starts of the rows of a CSR matrix.
    Starts,
    /// A `Tensor`.
    Image,
    /// An `Out` with a chunk for each index.
    Owned,
    /// A second `Out`, which is zipped with the chunked one.
    Zipped,
    /// An `Out` with a row for each index.
    Rows,
    Cells,
}

impl Slot {
    const fn of<T>(name: &'static str, role: Role) -> Self {
        Self {
            name,
            role,
            size: size_of::<T>(),
            align: align_of::<T>(),
        }
    }

    pub fn is_output(&self) -> bool {
        matches!(
            self.role,
            Role::Owned | Role::Zipped | Role::Rows | Role::Cells
        )
    }

    /// Whether the launcher takes a buffer of any length for it.
    pub fn has_any_length(&self) -> bool {
        matches!(
            self.role,
            Role::Input | Role::Indices | Role::Starts | Role::Cells
        )
    }
}

impl Kernel {
    /// The kernel's source, with line numbers.
    pub fn listing(&self) -> String {
        let lines = (1..).zip(SOURCE.lines());
        let own = lines.filter(|(number, _)| self.lines.contains(number));
        own.fold(String::new(), |mut text, (number, line)| {
            let _ = writeln!(text, "{number:6} {line}");
            text
        })
    }
}

pub use table::KERNELS;

#[allow(warnings, clippy::all)]
mod table {
    use warpsmith_fuzz::indexing as kernels;

    use super::*;
    use crate::model::{Out, models};

    fn first<const D: usize>(extents: [usize; 3]) -> [usize; D] {
        std::array::from_fn(|axis| extents[axis])
    }

    pub static KERNELS: &[Kernel] = include!(concat!(env!("OUT_DIR"), "/indexing_table.rs"));
}
