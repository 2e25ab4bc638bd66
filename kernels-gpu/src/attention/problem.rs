//! The sizes of an attention, and the keys that each query sees.

use warpsmith::mma::{Half, PerRow, Sums};
use warpsmith::prelude::*;

use crate::tile_io::Output;

/// The element types of the tensors: `half::f16` and `half::bf16`.
pub trait Element: Half + Output + Default {}

impl Element for half::f16 {}
impl Element for half::bf16 {}

/// The sizes of the tensors. Q and the output are `[batches, heads, queries, dimension]`, and K and V are
/// `[batches, key_heads, keys, dimension]`. All are contiguous and row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Shape {
    /// The batch size, which is the number of sequences.
    pub batches: usize,
    /// The heads of Q.
    pub heads: usize,
    /// The heads of K and V, which must divide `heads`. Each serves `heads / key_heads` consecutive heads of Q.
    /// With fewer than `heads`, this is grouped-query attention.
    pub key_heads: usize,
    /// The sequence length of Q.
    pub queries: usize,
    /// The sequence length of K and V.
    pub keys: usize,
    /// The head dimension: 64 or 128.
    pub dimension: usize,
}

/// The most positions in a head of K, and in all of Q. The kernels then count them in 32 bits, which saves registers.
#[cfg(not(target_os = "cuda"))]
pub const MOST_POSITIONS: usize = 1 << 29;

/// All that a kernel needs besides the tensors.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Problem {
    pub shape: Shape,
    /// Query `q` sees the keys below `q + reach - queries`. So this is `keys + 1` for a causal mask, and
    /// `keys + queries` for none.
    pub reach: usize,
    /// The user's scale times log₂ e, which is positive.
    pub scale_log2: f32,
}

impl Problem {
    /// The head and the first query of tile number `index`, if a tile has `rows` queries. Heads are counted through
    /// all batches. A head's last tile comes first, since under a causal mask it takes longest.
    #[inline(always)]
    pub(super) fn tile(self, index: usize, rows: usize) -> [usize; 2] {
        let (index, tiles) = (index as u32, self.shape.queries.div_ceil(rows) as u32);
        let first = (tiles - 1 - index % tiles) * rows as u32;
        [(index / tiles) as usize, first as usize]
    }

    /// The head of K and V that serves a head of Q, both counted through all batches.
    #[inline(always)]
    pub(super) fn key_head(self, head: usize) -> usize {
        (head as u32 / (self.shape.heads as u32 / self.shape.key_heads as u32)) as usize
    }

    /// How many keys a query sees. They are the first ones, and a later query sees no fewer.
    #[inline(always)]
    pub(super) fn visible(self, query: usize) -> usize {
        let Shape { queries, keys, .. } = self.shape;
        let reach = query as u32 + self.reach as u32;
        reach.saturating_sub(queries as u32).min(keys as u32) as usize
    }

    /// Gives a score of −∞ to each key that its query does not see. The first score is that of `query` and `key`.
    /// A tile that ends within `visible(query)` has no need of this.
    #[inline(always)]
    pub(super) fn mask<const N: usize, const WARPS: usize>(
        self,
        scores: Sums<N, WARPS>,
        [query, key]: [usize; 2],
    ) -> Sums<N, WARPS> {
        let Shape { queries, keys, .. } = self.shape;
        let reach = query as i32 + (self.reach as i32 - queries as i32) - key as i32;
        let ends = PerRow::numbers().map(|row| (reach + row as i32).min(keys as i32 - key as i32));
        scores.fill_from(ends, f32::NEG_INFINITY)
    }
}
