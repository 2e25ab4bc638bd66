//! Decoupled look-back (Merrill and Garland, 2016): how a block learns the total of all tiles before its
//! own, within the one pass.
//!
//! A block posts its tile's total at once. It then adds up what the tiles before it have posted, from the
//! nearest back to one that has posted its whole prefix, and posts its own prefix in turn.

use warpsmith::Mail;
use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use super::closures::Operator;

/// The tags of a tile's slot: it holds the tile's own total, or its inclusive prefix. The tag 0 means that it is
/// empty.
pub const TOTAL: u32 = 1;
pub const PREFIX: u32 = 2;

/// The words before the slots. The first counts tickets, and the rest keep the slots off its cache line.
pub const HEADER: usize = 32;

/// Claims the next tile for this block, with an atomic counter, and returns its number to all the block's threads.
///
/// A GPU may start blocks in any order, so the block index will not do. Taking tiles in order ensures that a block
/// only ever waits for blocks that are already running.
#[inline(always)]
pub fn take_tile(tickets: Cells<u64>, counter: usize) -> usize {
    let ticket = shared![u32; 1];
    if thread::index_in_block() == 0 {
        ticket.set(0, tickets.atomic(counter).add(1) as u32);
    }
    block::sync();
    let tile = ticket.get(0) as usize;
    // This bound lets the compiler move the bounds checks that depend on `tile` to the launcher.
    assert!(tile < grid::blocks(), "the tickets must start at zero");
    tile
}

/// The total of all that comes before this warp, given the total of its own chunk. The whole block calls it.
#[inline(always)]
pub fn before_warp<V: Plain, const WARPS: usize>(
    (identity, combine): (V, impl Operator<V>),
    status: Cells<u64>,
    tile: usize,
    of_warp: V,
) -> V {
    let (totals, lane) = (shared![V; WARPS], warp::lane());
    if lane == 0 {
        totals.set(warp::index(), of_warp);
    }
    block::sync();
    if warp::index() == 0 {
        let own = if lane < WARPS {
            totals.get(lane)
        } else {
            identity
        };
        let (in_tile, of_tile) = scan_lanes(combine, identity, own);
        let mail = Mail::new(status.slice(HEADER..status.len()));
        let before = look_back((identity, combine), mail, tile, of_tile);
        if lane < WARPS {
            totals.set(lane, combine(before, in_tile));
        }
    }
    block::sync();
    totals.get(warp::index())
}

/// A warp scan that starts from `first`. Returns this lane's exclusive prefix, and the total of the whole warp.
#[inline(always)]
pub fn scan_lanes<V: Plain>(combine: impl Operator<V>, first: V, value: V) -> (V, V) {
    let inclusive = combine(first, warp::inclusive_scan(value, combine));
    let below = warp::shuffle_up(inclusive, 1);
    let exclusive = if warp::lane() == 0 { first } else { below };
    (exclusive, warp::shuffle(inclusive, LANES - 1))
}

/// Posts this tile's `total`, and returns the total of all earlier tiles. One warp examines 32 tiles at a time,
/// with its last lane on the nearest tile.
#[inline(always)]
fn look_back<V: Plain>(
    (identity, combine): (V, impl Operator<V>),
    mail: Mail<V>,
    tile: usize,
    total: V,
) -> V {
    let lane = warp::lane();
    if lane == 0 {
        mail.post(tile, TOTAL, total);
    }
    let (mut before, mut end) = (identity, tile);
    loop {
        let (tag, value) = match (end + lane).checked_sub(LANES) {
            Some(other) => grid::wait_for(|| mail.read(other).filter(|&(tag, _)| tag != 0)),
            None => (PREFIX, identity),
        };
        let prefixes = warp::ballot(tag == PREFIX);
        let is_in_nearer_prefix = prefixes >> lane > 1;
        let value = if is_in_nearer_prefix { identity } else { value };
        before = combine(warp::reduce(value, combine), before);
        if prefixes != 0 || end <= LANES {
            break;
        }
        end -= LANES;
    }
    if lane == 0 {
        mail.post(tile, PREFIX, combine(before, total));
    }
    before
}
