//! Reductions, scans, compaction, histograms and sorting, of any length, on buffers that stay on the device.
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
//! [`Algorithms`] has the same in one line each, with closures.
//!
//! With the feature `sort` in place of `primitives`, only the sorts are compiled.
//!
//! Reading order: `folds` and `choices` are the traits that a user implements, and `closures` makes such things of closures.
//! `columns` reads their
//! inputs, and `chain` passes sums from block to block. [`kernels`] are built from those, and
//! [`Workspace`] launches them.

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

pub use choices::{Binning, Direct, Even, Filter, Flagged, NonZero, Positions};
pub use closures::{Filtering, Folding, filtering, folding};
pub use columns::Row;
pub use folds::{Add, ArgMax, ArgMin, Combine, CountNonZero, Dot, Fold, Found, Max, Min, Number};
#[cfg(all(feature = "primitives", not(target_os = "cuda")))]
pub use host::{Algorithms, prefix_sum_mask};
#[cfg(not(target_os = "cuda"))]
pub use host::{Error, Inputs, Key, Workspace};
