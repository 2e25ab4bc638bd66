//! Executes a launch.
//!
//! - Scheduling: `grid` hands clusters to host threads, a `cluster` gives its warps turns, and a `warp` schedules
//!   its diverged threads. The `interpreter` runs their operations, each with a `context`.
//! - Memory: `window` finds the allocation of an address, `access` and `survey` check an access, and `transfer`
//!   moves the data. Atomic accesses go through `indivisible`.
//! - Asynchronous copies: `asynchronous` checks an access that outlasts its instruction, `shipment` holds the data
//!   of one bulk copy, and `in_flight` lists a block's unfinished copies.
//! - Synchronisation and calls: `collective` has shuffles and votes, `barrier` the barriers, and `call` the call
//!   stacks.
//! - Warp groups: `products` runs `wgmma`, and `register_pool` runs `setmaxnreg`.
//! - Diagnosis: `stall` tells a deadlock from a long wait, and `report` turns a fault into the user's terms.
//!   `marks` is taint tracking for the values that `unwritten` and `non_finite` flag.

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
