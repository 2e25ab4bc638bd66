//! Describes an attention, and checks its buffers.

use core::f32::consts::LOG2_E;

use warpsmith::{Buffer, Device};

use super::problem::{MOST_POSITIONS, Problem};
use super::{Element, Shape, choice};
use crate::error::family_error;

family_error! {
    /// Why an attention was not queued.
    pub enum Error {
        /// A buffer's length does not match the shape.
        #[error("{tensor} has {len} elements, but the shape makes it {sizes:?}")]
        Length {
            tensor: &'static str,
            len: usize,
            sizes: [usize; 4],
        },
        /// There is no kernel for heads of this size.
        #[error(
            "a head's dimension is {0}, but must be 64 or 128; pad it with zeros, and set the scale"
        )]
        Dimension(usize),
        /// `key_heads` does not divide `heads`.
        #[error("the {heads} heads of Q cannot be shared evenly among the {key_heads} of K and V")]
        Groups { heads: usize, key_heads: usize },
        /// There are more positions than the kernels' 32-bit indices allow.
        #[error(
            "{0} positions are too many; Q may have {MOST_POSITIONS} in all, and K as many in each head"
        )]
        Positions(usize),
        /// The scale is zero, negative, not a number, or at the edge of what `f32` holds.
        #[error("the scale is {0:?}, but must be from 1e-30 to 1e30")]
        Scale(f32),
    }
}

/// Scaled dot-product attention, as PyTorch's `scaled_dot_product_attention` computes it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Attention {
    shape: Shape,
    is_causal: bool,
    scale: f32,
}

impl Attention {
    /// Attention with no mask, and with the scale 1 / √`dimension`.
    pub fn new(shape: Shape) -> Self {
        let scale = (shape.dimension as f64).sqrt().recip() as f32;
        Self {
            shape,
            is_causal: false,
            scale,
        }
    }

    /// Turns the causal mask on or off. With it, query `i` sees only the keys up to and including `i + keys -
    /// queries`.
    ///
    /// The last query therefore sees every key, as a KV cache needs. This is PyTorch's `causal_lower_right`. A
    /// query that sees no key gives zeros.
    pub const fn causal(self, is_causal: bool) -> Self {
        Self { is_causal, ..self }
    }

    /// Sets the multiplier of the scores, which must be from 1e-30 to 1e30.
    pub const fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Checks the buffers against the shape, and queues the kernel. On a given device the result is the same on
    /// every run.
    pub fn run<T: Element>(
        self,
        device: &Device,
        q: &Buffer<T>,
        k: &Buffer<T>,
        v: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<(), Error> {
        self.check([q.len(), k.len(), v.len(), output.len()])?;
        if output.is_empty() {
            return Ok(());
        }
        let Self {
            shape,
            is_causal,
            scale,
        } = self;
        let positions = shape.keys.max(q.len() / shape.dimension);
        if positions > MOST_POSITIONS {
            return Err(Error::Positions(positions));
        }
        let reach = shape.keys + if is_causal { 1 } else { shape.queries };
        let problem = Problem {
            shape,
            reach,
            scale_log2: scale * LOG2_E,
        };
        output.clear_if_spoiled()?;
        Ok(choice::launch(device, problem, [q, k, v], output)?)
    }

    fn check(self, [q, k, v, output]: [usize; 4]) -> Result<(), Error> {
        let Shape {
            batches,
            heads,
            key_heads,
            queries,
            keys,
            dimension,
        } = self.shape;
        if !choice::DIMENSIONS.contains(&dimension) {
            return Err(Error::Dimension(dimension));
        }
        if !heads.is_multiple_of(key_heads) {
            return Err(Error::Groups { heads, key_heads });
        }
        if !(1e-30..=1e30).contains(&self.scale) {
            return Err(Error::Scale(self.scale));
        }
        let of_queries = [batches, heads, queries, dimension];
        let of_keys = [batches, key_heads, keys, dimension];
        for (tensor, len, sizes) in [
            ("Q", q, of_queries),
            ("K", k, of_keys),
            ("V", v, of_keys),
            ("the output", output, of_queries),
        ] {
            if sizes.into_iter().fold(1, usize::saturating_mul) != len {
                return Err(Error::Length { tensor, len, sizes });
            }
        }
        Ok(())
    }
}
