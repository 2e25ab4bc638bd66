//! What can be wrong with a scene or a mesh.

use super::Result;
use crate::error::family_error;

family_error! {
    /// Why a scene, a mesh or a call was refused.
    pub enum Error {
        /// A number is out of its range.
        #[error("{what} is {value:?}, but must be {range}")]
        Range {
            what: &'static str,
            value: f32,
            range: &'static str,
        },
        /// The shape's joins are nested too deeply for the evaluation stack.
        #[error(
            "the scene's joins need a stack of {depth}, but it has {limit}; join shapes one by one"
        )]
        Depth { depth: usize, limit: usize },
        /// A grid is flat, or has too many points.
        #[error("a grid of {shape:?} points must have from 2 to {limit} along each axis")]
        Lattice { shape: [u32; 3], limit: u32 },
        /// An output buffer is not as long as its input.
        #[error("there are {inputs} inputs, but room for {outputs} results")]
        Length { inputs: usize, outputs: usize },
        /// A triangle names a vertex that the mesh lacks.
        #[error("triangle {triangle} has the vertex {vertex}, but there are only {vertices}")]
        Vertex {
            triangle: usize,
            vertex: u32,
            vertices: usize,
        },
        /// A mesh has no triangle with three different corners, or too many.
        #[error("the mesh has {count} triangles with three different corners, but needs 1 to {limit}")]
        Triangles { count: usize, limit: usize },
    }
}

/// The range of values that an argument may have.
#[derive(Clone, Copy)]
pub enum Range {
    Finite,
    NonNegative,
    Positive,
}

impl Range {
    pub fn check(self, what: &'static str, values: &[f32]) -> Result {
        let (least, range) = match self {
            Self::Finite => (f32::MIN, "finite"),
            Self::NonNegative => (0.0, "finite and at least 0"),
            Self::Positive => (f32::MIN_POSITIVE, "finite and more than 0"),
        };
        match values.iter().find(|x| !(least..=f32::MAX).contains(x)) {
            Some(&value) => Err(Error::Range { what, value, range }),
            None => Ok(()),
        }
    }
}
