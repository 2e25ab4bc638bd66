//! Asynchronous copies that report their bytes to a barrier, or go in bulk. They happen at once.

use super::mbarrier::{self, Change};
use super::{Instruction, atomic, load_store};
use crate::AccessKind::{Atomic, Read, Write};
use crate::lanes::each;
use crate::machine::{
    Context, Order, Ordering, Outcome, Request, Scope, Window, update_indivisibly,
};
use crate::program::{Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::{self, *};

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

/// Bulk copies move whole pieces of this size.
const PIECE: usize = 16;

/// `cp.async.bulk` and `cp.reduce.async.bulk`.
pub fn bulk(d: &mut Decoder) -> Result {
    d.since(90)?;
    load_store::drop_cache_hints(d)?;
    if d.has("tensor") {
        return Err("the simulator has no tensor maps".into());
    }
    if d.one_of(&["commit_group", "wait_group", "prefetch"])
        .is_some()
    {
        d.one_of(&["read", "L2"]);
        return load_store::window(d).map(drop);
    }
    let windows = (load_store::window(d)?, load_store::window(d)?);
    let signals = match (
        windows,
        d.needs(&["mbarrier::complete_tx::bytes", "bulk_group"])?,
    ) {
        ((Window::Global, Window::Shared), "bulk_group") => false,
        (
            (Window::Shared | Window::Cluster, Window::Global) | (Window::Cluster, Window::Shared),
            how,
        ) if how != "bulk_group" => true,
        _ => return Err("there is no such copy between these state spaces".into()),
    };
    let reduction = match d.flag("reduce") {
        true => Some(
            d.needs(atomic::REDUCTIONS)
                .and_then(|name| atomic::operation(d, name, false))?,
        ),
        false => None,
    };
    let multicast = signals && d.flag("multicast::cluster");
    let count = 3 + usize::from(signals) + usize::from(multicast);
    let operands = Some(d.operands)
        .filter(|operands| operands.len() == count)
        .ok_or(format!("takes {count} operands"))?;
    let (to, from) = (
        d.address(&operands[0], windows.0)?,
        d.address(&operands[1], windows.1)?,
    );
    let size = d.source(&operands[2], U32)?;
    let barrier = operands
        .get(3)
        .map(|barrier| d.address(barrier, windows.0))
        .transpose()?;
    let blocks = operands
        .get(4)
        .map(|blocks| d.source(blocks, B16))
        .transpose()?;
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let size = context.registers.get(size, lane);
            if !size.is_multiple_of(PIECE as u64) {
                return Err(context.illegal(
                    lane,
                    format!("a bulk copy of {size} bytes, which is no multiple of {PIECE}"),
                ));
            }
            let ranks = blocks.map_or(1, |blocks| {
                context.registers.get(blocks, lane) as u32 & 0xffff
            });
            for rank in each(ranks) {
                let place = |address: u64| {
                    if multicast {
                        Window::in_block(address as u32, rank as u32).into()
                    } else {
                        address
                    }
                };
                let (target, source) = (
                    place(context.addresses(to)[lane]),
                    context.addresses(from)[lane],
                );
                for offset in (0..size).step_by(PIECE) {
                    let (to, from) = (
                        (to.window, target.wrapping_add(offset)),
                        (from.window, source.wrapping_add(offset)),
                    );
                    move_piece(context, lane, to, from, reduction.as_ref())?;
                }
                if let Some(barrier) = barrier {
                    let change = Change {
                        bytes: -(size as i64),
                        releases: true,
                        ..Change::default()
                    };
                    mbarrier::apply(
                        context,
                        barrier.window,
                        place(context.addresses(barrier)[lane]),
                        lane,
                        change,
                    )?;
                }
            }
        }
        Ok(())
    });
    Ok(())
}

fn move_piece(
    context: &mut Context,
    lane: usize,
    (window, target): (Window, u64),
    from: (Window, u64),
    reduction: Option<&(Type, atomic::Update)>,
) -> Outcome {
    let source = context.access_one(&Request::weak(from.0, Read, PIECE), from.1, lane)?;
    let request = match reduction {
        Some(_) => Request {
            window,
            kind: Atomic,
            size: PIECE,
            ordering: Ordering {
                order: Order::Relaxed,
                scope: Scope::Wider,
            },
        },
        None => Request::weak(window, Write, PIECE),
    };
    let pointer = context.access_one(&request, target, lane)?;
    // SAFETY: both were checked for a whole piece.
    let piece = unsafe { source.cast::<u128>().read_unaligned() };
    let Some((ty, update)) = reduction else {
        // SAFETY: as above.
        unsafe { pointer.cast::<u128>().write_unaligned(piece) };
        return Ok(());
    };
    context.note_change();
    for offset in (0..PIECE).step_by(ty.size()) {
        let value = (piece >> (8 * offset)) as u64 & !0 >> (64 - 8 * ty.size());
        let change =
            |old: u128| Some(update(old as u64, value, 0, window == Window::Global).into());
        // SAFETY: the element is inside the piece.
        unsafe { update_indivisibly(pointer.add(offset), ty.size(), change) };
    }
    Ok(())
}
