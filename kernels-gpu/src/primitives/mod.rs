//! Device-wide parallel primitives, as in CUB and Thrust: reduce, scan, select, histogram and radix sort. They work
//! on whole buffers, and leave their results on the device. Start with [`Workspace`].
//!
//! ```
//! # #[cfg(feature = "primitives")] {
//! use warpsmith_kernels::primitives::{Add, Dot, Workspace};
//!
//! let device = warpsmith::Device::best()?;
//! let mut workspace = Workspace::new(&device)?;
//! let mut x = device.upload(&[3.0f32, 1.0, 2.0])?;
//! let (mut sums, mut square) = (device.zeros(3)?, device.zeros(1)?);
//! workspace.sort(&mut x)?;
//! workspace.inclusive_scan(Add::new(), &x, &mut sums)?;
//! workspace.reduce(Dot::new(), (&x, &x), &mut square)?;
//! assert_eq!(sums.download()?, [1.0, 3.0, 6.0]);
//! assert_eq!(square.download()?, [14.0]);
//! # }
//! # Ok::<(), warpsmith_kernels::primitives::Error>(())
//! ```
//!
//! | method of [`Workspace`] | operation |
//! |---|---|
//! | `reduce`, `reduce_segments`, `reduce_by_key` | a [`Fold`], such as [`Add`], [`Max`], [`ArgMin`] or [`Dot`] |
//! | `inclusive_scan`, `exclusive_scan` | a [`Fold`] |
//! | `compact` | a [`Filter`], such as [`NonZero`], [`Flagged`] or [`Positions`] |
//! | `histogram` | a [`Binning`], such as [`Even`] or [`Direct`] |
//! | `sort`, `sort_pairs`, `sort_pairs_up_to` | none; the element type is a [`Key`] |
//!
//! To define an operation, implement its trait, or pass closures to [`folding`] or [`filtering`]. For one-off work,
//! [`Algorithms`] adds reductions, scans and filters with closures to every buffer.
//!
//! With the feature `sort` in place of `primitives`, only the sorts are compiled. `grid_reduce` is another name for
//! this module, and for its feature.
//!
//! Reading order: `folds` and `choices` have the traits that a user implements, and `closures` implements the same
//! operations with closures. `columns` reads the inputs, and `chain` passes partial results from block to block.
//! The [`kernels`] are built from those parts, and [`Workspace`] launches them.

#![cfg_attr(
    not(feature = "primitives"),
    allow(
        dead_code,
        reason = "a sort uses only a part of what the kernels share"
    )
)]

mod chain;
mod choices;
mod closures;
mod columns;
mod folds;
#[cfg(not(target_os = "cuda"))]
mod host;
pub mod kernels;

#[doc(alias = "HistogramEven")]
pub use choices::Even;
pub use choices::{Binning, Direct, Filter, Flagged, NonZero, Positions};
pub use closures::{Filtering, Folding, filtering, folding};
pub use columns::Row;
pub use folds::{Add, ArgMax, ArgMin, Combine, CountNonZero, Dot, Fold, Found, Max, Min, Number};
#[cfg(not(target_os = "cuda"))]
#[doc(alias = "temp_storage")]
pub use host::Workspace;
#[cfg(all(feature = "primitives", not(target_os = "cuda")))]
pub use host::{Algorithms, prefix_sum_mask};
#[cfg(not(target_os = "cuda"))]
pub use host::{Error, Inputs, Key};
