//! The running GPU.
//!
//! From the outside in: `grid` hands clusters to host threads, a `cluster` takes turns among its
//! warps, a `warp` among its diverged threads, and the `interpreter` runs their operations with a
//! `context`. `window` maps addresses, `access` and `survey` check them, and `transfer` moves data,
//! through `indivisible` where it is atomic.
//! `asynchronous` checks an access that outlasts its instruction; a bulk copy is a `shipment` that stays `in_flight`.
//! Threads meet in `collective` and `barrier`, and `call` keeps their stacks. `stall` tells a
//! deadlock from a long wait, and `report` puts faults into words.
//! Warp groups multiply in `products`, and trade registers in `register_pool`.
//! `marks` follows the values that `unwritten` and `non_finite` suspect, until one has an effect.

mod access;
mod asynchronous;
mod barrier;
mod call;
mod cluster;
mod collective;
mod context;
mod grid;
mod in_flight;
mod indivisible;
mod interpreter;
mod marks;
mod non_finite;
mod products;
mod register_pool;
mod report;
mod shipment;
mod stall;
mod survey;
mod transfer;
mod unwritten;
mod warp;
mod window;

pub use access::{Order, Ordering, Request, Scope};
pub use barrier::{Barrier, BarrierMode, Vote};
pub use call::{Call, Callee};
pub use collective::{Collective, Exchange};
pub use context::{Context, Outcome, Run};
pub use grid::execute;
pub use in_flight::Incoming;
pub use indivisible::{read_indivisibly, update_indivisibly, update_privately};
pub use products::{AsyncProduct, Factor, Left};
pub use register_pool::RegisterRequest;
pub use shipment::{Cargo, Piece, Reduction, Shipment};
pub use transfer::Transfer;
pub use warp::PendingCopy;
pub use window::{Owner, Region, Window};
