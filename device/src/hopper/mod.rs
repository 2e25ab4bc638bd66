//! Hopper's tiled copies (TMA) and warp-group products (`wgmma`), in safe code. A kernel that uses them must have
//! `target = "sm_90a"`. The products need the feature `half`.
//!
//! [`WarpGroups`] splits a block into one producer and some consumers. The producer fills the stages of a [`Pipeline`]
//! with [`SharedTile`]s, from a [`TensorMap`](crate::TensorMap). A consumer takes each [`Stage`] in turn, and gives it
//! back by dropping it. In between it can read the tiles, or multiply `View`s of them. An `Outlet` stores the sums.
//!
//! ```no_run
//! # use warpsmith_device::{TensorMap, hopper::*, mma::Sums};
//! # use half::bf16;
//! type Tiles = (SharedTile<bf16, 128, 64>, SharedTile<bf16, 64, 256>);
//! type Groups = WarpGroups<(Pipeline<Tiles, 4>, Outlet), 2>;
//!
//! /// The first 128 rows and 256 columns of `a` times `b`.
//! fn product(a: TensorMap<bf16, 2, 128, 64>, b: TensorMap<bf16, 2, 64, 256>, c: OutletMap<f32, 2>) {
//!     let steps = a.shape()[0].div_ceil(64);
//!     Groups::run(
//!         |(filler, _)| {
//!             for k in 0..steps {
//!                 filler.fill((a.tile([64 * k, 0]), b.tile([0, 64 * k])));
//!             }
//!         },
//!         |group, (stages, outlet)| {
//!             let sums: Sums<16, 4> =
//!                 group.accumulate(stages, steps, |(a, b)| (a.view().rows::<64>(group.index()), b.view()));
//!             outlet.store(sums, c, [0, 64 * group.index()]);
//!         },
//!     );
//! }
//! ```
//!
//! Reading order: `roles` splits the block, and `memory` lays out what the roles share. `barrier` is how they wait.
//! `tile` and `source` are what is copied, and `pipeline` passes it on. `view` and `factor` describe it to
//! the tensor cores, and `product` multiplies it.

mod barrier;
#[cfg(feature = "half")]
mod factor;
mod memory;
#[cfg(feature = "half")]
mod outlet;
mod pipeline;
#[cfg(feature = "half")]
mod product;
mod roles;
mod source;
mod tile;
mod turns;
#[cfg(feature = "half")]
mod view;

pub use memory::Memory;
pub use pipeline::{Filler, Pipeline, Stage, Stages};
pub use roles::{Consumer, WarpGroups};
pub use source::{Source, TileAt};
pub use tile::{SharedTile, Tiles};
pub use turns::Turns;
#[cfg(feature = "half")]
pub use {
    factor::{Element, LeftFactor},
    outlet::{Outlet, OutletMap, Output},
    product::{Overlap, Product},
    view::{ByColumns, ByRows, Order, View},
};

/// The threads of a warp group.
pub const GROUP_THREADS: usize = warpsmith_abi::wgmma::GROUP_THREADS as usize;
/// Its warps.
const GROUP_WARPS: usize = GROUP_THREADS / crate::warp::LANES;
