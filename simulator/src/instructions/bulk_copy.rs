//! Bulk copies, and the other asynchronous writes that report their bytes to an mbarrier.
//!
//! This file also has the completion mechanisms, which plain bulk copies and tensor copies share.

use super::mbarrier::{self, Change};
use super::{Instruction, atomic, load_store, tensor_copy};
use crate::AccessKind::{self, Atomic, Read, Write};
use crate::checker::{Point, Queue, Ticket};
use crate::lanes::{Slot, each};
use crate::machine::{Cargo, Context, Incoming, Outcome, Piece, Reduction, Shipment, Window};
use crate::program::{Address, Decoder, Result};
use std::sync::Arc;
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

/// `st.async` and `red.async`: the `plain` instruction, after which a barrier counts its bytes.
pub fn signalling(d: &mut Decoder, plain: Instruction) -> Result {
    d.since(90)?;
    d.needs(&["mbarrier::complete_tx::bytes"])?;
    let window = if d.has("shared::cluster") {
        Window::Cluster
    } else {
        Window::Generic
    };
    let [_, value, barrier] = d.exactly()?;
    let barrier = d.address(barrier, window)?;
    let count = if let Operand::Vector(elements) = value {
        elements.len()
    } else {
        1
    };
    let bytes = (count * d.peek_type().map_or(0, |ty| ty.size())) as i64;
    d.operands = &d.operands[..2];
    plain(d)?;
    mbarrier::emit(
        d,
        barrier,
        move |_, _| Change {
            bytes: -bytes,
            releases: true,
            ..Change::default()
        },
        None,
    );
    Ok(())
}

/// Bulk copies move whole chunks of this size, at addresses that are multiples of it.
pub const CHUNK: usize = 16;

/// Where a copy goes, and how a thread learns that it has arrived.
#[derive(Clone, Copy)]
pub struct Route {
    pub to: Window,
    pub from: Window,
    /// The mbarrier that the copy reports to. Without one, the copy joins the thread's bulk group.
    barrier: Option<Address>,
    /// The mask of the blocks that a multicast goes to.
    blocks: Option<Slot>,
}

/// What one lane copies.
pub struct Plan {
    pub from: Vec<Piece>,
    pub to: Vec<Piece>,
    pub cargo: Cargo,
}

impl Route {
    /// Consumes the modifiers and the trailing operands, and leaves the first `own` operands to the caller.
    pub fn decode(d: &mut Decoder, own: usize) -> Result<Self> {
        let (to, from) = (load_store::window(d)?, load_store::window(d)?);
        let signals = d.needs(&["mbarrier::complete_tx::bytes", "bulk_group"])? != "bulk_group";
        let multicast = match (to, from, signals) {
            (Window::Cluster, Window::Global, true) => d.flag("multicast::cluster"),
            (Window::Global, Window::Shared, false)
            | (Window::Shared, Window::Global, true)
            | (Window::Cluster, Window::Shared, true) => false,
            _ => return Err("there is no such copy between these state spaces".into()),
        };
        let count = own + usize::from(signals) + usize::from(multicast);
        if d.operands.len() != count {
            return Err(format!("takes {count} operands"));
        }
        let (operands, rest) = d.operands.split_at(own);
        d.operands = operands;
        Ok(Self {
            to,
            from,
            barrier: rest.first().map(|it| d.address(it, to)).transpose()?,
            blocks: rest.get(1).map(|it| d.source(it, B16)).transpose()?,
        })
    }

    /// Starts the copy of one lane.
    pub fn issue(self, context: &mut Context, lane: usize, plan: Plan) -> Outcome {
        let Plan { from, to, cargo } = plan;
        let written = (self.to, written_by(&cargo));
        let Some(barrier) = self.barrier else {
            let [reads, writes] = context.open_bulk_group(lane);
            let from = context.open_end(reads, lane, (self.from, Read), from)?;
            let to = context.open_end(writes, lane, written, to)?;
            context.add_to_bulk_group(lane, Shipment::new(from, to, cargo));
            return Ok(());
        };
        let ranks = self
            .blocks
            .map(|blocks| context.registers.get(blocks, lane) as u32 & 0xffff);
        let size = context.blocks.len();
        if let Some(mask) = ranks.filter(|mask| *mask == 0 || mask >> size != 0) {
            return Err(context.illegal(lane, format!("the mask {mask:#b} of a multicast must name some of the cluster's {size} blocks, and no others")));
        }
        let issued = &mut context.blocks[context.warp.rank].in_flight.issued;
        let number = std::mem::replace(issued, issued.saturating_add(1));
        let (mut from, mut source) = (from, Default::default());
        for (turn, receiver) in each(ranks.unwrap_or(1)).enumerate() {
            let place = |address: u64| match ranks {
                Some(_) => Window::in_block(address as u32, receiver as u32).into(),
                None => address,
            };
            let address = place(barrier.of_lane(context.registers, lane));
            let (rank, offset) = mbarrier::find(context, self.to, address, lane)?;
            let tickets = [
                Queue::Departures { offset },
                Queue::Arrivals { rank, offset },
            ]
            .map(|queue| Ticket { queue, number });
            if turn == 0 {
                source = context.open_end(
                    tickets[0],
                    lane,
                    (self.from, Read),
                    std::mem::take(&mut from),
                )?;
            }
            let pieces = to.iter().map(|&piece| Piece {
                address: place(piece.address),
                ..piece
            });
            let target = context.open_end(tickets[1], lane, written, pieces.collect())?;
            if target.rank().is_some_and(|own| own != rank) {
                return Err(context.illegal(
                    lane,
                    "the mbarrier of a copy must be in the same block as its destination",
                ));
            }
            let point = Point::Mbarrier { rank, offset };
            context.inform(|checker, actor| checker.arrive(actor, 1 << lane, point, false));
            let incoming = Incoming {
                shipment: Shipment::new(source.clone(), target, cargo.clone()),
                issuer: context.issuer(lane),
                barrier: offset,
                bytes: cargo.len,
                tickets,
            };
            context.blocks[rank].in_flight.incoming.push(incoming);
        }
        Ok(())
    }
}

fn written_by(cargo: &Cargo) -> AccessKind {
    if cargo.reduction.is_some() {
        Atomic
    } else {
        Write
    }
}

/// `cp.async.bulk` and `cp.reduce.async.bulk`.
pub fn bulk(d: &mut Decoder) -> Result {
    d.since(90)?;
    if d.flag("commit_group") {
        let [] = d.exactly()?;
        d.effect(|context, lanes| {
            context.commit_bulk_group(lanes);
            Ok(())
        });
        return Ok(());
    }
    if d.flag("wait_group") {
        let ([keep], only_reads) = (d.exactly()?, d.flag("read"));
        let keep = u32::try_from(d.immediate(keep)?).map_err(|_| "needs a count of groups")?;
        d.effect(move |context, lanes| {
            context.wait_for_bulk_groups(lanes, keep, only_reads);
            Ok(())
        });
        return Ok(());
    }
    load_store::drop_cache_hints(d)?;
    let prefetches = d.flag("prefetch");
    if prefetches {
        d.needs(&["L2"])?;
        d.needs(&["global"])?;
    }
    match (d.flag("tensor"), prefetches) {
        (true, true) => tensor_copy::prefetch(d),
        (true, false) => tensor_copy::copy(d),
        (false, true) => {
            let [address, size] = d.exactly()?;
            d.address(address, Window::Global)?;
            d.source(size, U32).map(drop)
        }
        (false, false) => copy(d),
    }
}

fn copy(d: &mut Decoder) -> Result {
    let route = Route::decode(d, 3)?;
    let reduction = match d.flag("reduce") {
        true if route.from == Window::Global => {
            return Err("reduces only from shared memory".into());
        }
        true => {
            let name = d.needs(atomic::REDUCTIONS)?;
            let (ty, update) = atomic::operation(d, name, false)?;
            let combine = Arc::new(move |old, new| update(old, new, 0, route.to == Window::Global));
            Some(Reduction {
                size: ty.size(),
                combine,
            })
        }
        false => None,
    };
    let [to, from, size] = d.exactly()?;
    let (to, from) = (d.address(to, route.to)?, d.address(from, route.from)?);
    let size = d.source(size, U32)?;
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let len = context.registers.get(size, lane) as usize;
            if !len.is_multiple_of(CHUNK) {
                return Err(context.illegal(
                    lane,
                    format!("a bulk copy of {len} bytes, which is no multiple of {CHUNK}"),
                ));
            }
            let cargo = Cargo {
                len,
                reduction: reduction.clone(),
                ..Cargo::default()
            };
            let mut whole = |place: Address, kind| {
                let address = place.of_lane(context.registers, lane);
                context.require_alignment(lane, (place.window, kind), address, CHUNK)?;
                Outcome::Ok(Vec::from_iter((len > 0).then_some(Piece {
                    address,
                    index: 0,
                    len,
                })))
            };
            let (from, to) = (whole(from, Read)?, whole(to, written_by(&cargo))?);
            route.issue(context, lane, Plan { from, to, cargo })?;
        }
        Ok(())
    });
    Ok(())
}
