//! Asynchronous copies.
//!
//! A `cp.async` writes shared memory only when its thread waits for it, the latest moment that
//! PTX allows, so a missing wait gives wrong results. A bulk copy happens at once.

use super::mbarrier::{self, Change};
use super::{Instruction, atomic, load_store};
use crate::AccessKind::{Atomic, Read, Write};
use crate::lanes::{Mask, each};
use crate::machine::{
    Context, Order, Ordering, Outcome, PendingCopy, Request, Scope, Window, update_indivisibly,
};
use crate::program::{Decoder, Result};
use warpsmith_ptx::Type::*;

pub fn find(opcode: &str) -> Option<Instruction> {
    (opcode == "cp").then_some(copy)
}

fn copy(d: &mut Decoder) -> Result {
    d.needs(&["async"])?;
    d.since(80)?;
    if d.flag("bulk") {
        return bulk(d);
    }
    match d.needs(&[
        "ca",
        "cg",
        "commit_group",
        "wait_group",
        "wait_all",
        "mbarrier",
    ])? {
        "commit_group" => commit(d),
        "wait_group" => wait(d),
        "wait_all" => {
            let [] = d.exactly()?;
            d.effect(|context, lanes| land(context, lanes, None));
            Ok(())
        }
        "mbarrier" => arrive_when_done(d),
        level => start(d, level),
    }
}

fn start(d: &mut Decoder, level: &str) -> Result {
    if (load_store::window(d)?, load_store::window(d)?) != (Window::Shared, Window::Global) {
        return Err("copies to `.shared` from `.global`".into());
    }
    load_store::drop_cache_hints(d)?;
    let (to, from, size, limit) = match d.operands {
        [to, from, size, limit] => (to, from, size, Some(limit)),
        _ => d.exactly().map(|[to, from, size]| (to, from, size, None))?,
    };
    let size = match (d.immediate(size)?, level) {
        (size @ (4 | 8), "ca") | (size @ 16, _) => size as usize,
        (size, _) => return Err(format!("cannot copy {size} bytes")),
    };
    // The last operand is the number of bytes to read, or a predicate that says to read none.
    let ignores = limit.is_some_and(|limit| d.register_type(limit) == Some(Pred));
    let limit = limit
        .map(|limit| d.source(limit, if ignores { Pred } else { U32 }))
        .transpose()?;
    let (to, from) = (
        d.address(to, Window::Shared)?,
        d.address(from, Window::Global)?,
    );
    d.effect(move |context, lanes| {
        let (targets, sources) = (context.addresses(to), context.addresses(from));
        let registers = context.registers;
        let wanted = |lane| match limit.map(|limit| registers.get(limit, lane) as usize) {
            Some(ignore) if ignores => {
                if ignore == 0 {
                    size
                } else {
                    0
                }
            }
            wanted => wanted.unwrap_or(size),
        };
        let whole = each(lanes)
            .filter(|&lane| wanted(lane) == size)
            .fold(0, |whole, lane| whole | 1 << lane);
        let pointers = context.access(&Request::weak(from.window, Read, size), whole, &sources)?;
        context.warp.used_threads = true;
        for lane in each(lanes) {
            context.locate(
                &Request::weak(Window::Shared, Write, size),
                targets[lane],
                lane,
            )?;
            let mut bytes = [0; 16];
            match wanted(lane) {
                // SAFETY: `access` checked `size` bytes for this lane.
                wanted if wanted == size => unsafe {
                    pointers[lane].copy_to(bytes.as_mut_ptr(), size)
                },
                wanted
                    if wanted > size
                        || wanted > 0 && !sources[lane].is_multiple_of(size as u64) =>
                {
                    return Err(context.illegal(
                        lane,
                        format!(
                            "{wanted} bytes at {:#x} are no source for a copy of {size}",
                            sources[lane]
                        ),
                    ));
                }
                wanted => {
                    for (index, byte) in bytes[..wanted].iter_mut().enumerate() {
                        *byte = context.peek(sources[lane] + index as u64, 1, lane)? as u8;
                    }
                }
            }
            let thread = &mut context.warp.threads[lane];
            let (pc, group) = (context.pc, thread.committed_groups);
            thread.copies.push_back(PendingCopy {
                pc,
                address: targets[lane],
                size,
                bytes,
                group,
            });
        }
        Ok(())
    });
    Ok(())
}

/// Finishes the copies of all but the latest `keep` groups, or all copies.
fn land(context: &mut Context, lanes: Mask, keep: Option<u64>) -> Outcome {
    let here = context.pc;
    loop {
        let due = |lane: usize| {
            let thread = &context.warp.threads[lane];
            let copy = thread.copies.front()?;
            keep.is_none_or(|keep| thread.committed_groups - copy.group > keep)
                .then_some((copy.pc, copy.size))
        };
        // Copies that one instruction started land together, and are reported at its line.
        let Some((pc, size)) = each(lanes).find_map(due) else {
            break;
        };
        let together = each(lanes)
            .filter(|&lane| due(lane) == Some((pc, size)))
            .fold(0, |set, lane| set | 1 << lane);
        let (mut addresses, mut contents) = ([0; 32], [[0; 16]; 32]);
        for lane in each(together) {
            let copy = context.warp.threads[lane]
                .copies
                .pop_front()
                .expect("it is due");
            (addresses[lane], contents[lane]) = (copy.address, copy.bytes);
        }
        context.go_to(pc);
        let pointers = context.access(
            &Request::weak(Window::Shared, Write, size),
            together,
            &addresses,
        )?;
        // SAFETY: `access` checked `size` bytes, which is at most 16.
        each(together)
            .for_each(|lane| unsafe { pointers[lane].copy_from(contents[lane].as_ptr(), size) });
    }
    context.go_to(here);
    Ok(())
}

fn commit(d: &mut Decoder) -> Result {
    let [] = d.exactly()?;
    d.effect(|context, lanes| {
        each(lanes).for_each(|lane| context.warp.threads[lane].committed_groups += 1);
        Ok(())
    });
    Ok(())
}

fn wait(d: &mut Decoder) -> Result {
    let [keep] = d.exactly()?;
    let keep = d.immediate(keep)? as u64;
    d.effect(move |context, lanes| land(context, lanes, Some(keep)));
    Ok(())
}

fn arrive_when_done(d: &mut Decoder) -> Result {
    d.needs(&["arrive"])?;
    d.ty(&[B64])?;
    // Without `.noinc` it raises the count that it then lowers.
    let change = Change {
        arrivals: d.flag("noinc").into(),
        releases: true,
        ..Change::default()
    };
    let (window, [address]) = (load_store::window(d)?, d.exactly()?);
    let address = d.address(address, window)?;
    d.effect(move |context, lanes| {
        land(context, lanes, None)?;
        let addresses = context.addresses(address);
        each(lanes).try_for_each(|lane| {
            mbarrier::apply(context, address.window, addresses[lane], lane, change).map(drop)
        })
    });
    Ok(())
}

/// Bulk copies move whole pieces of this size.
const PIECE: usize = 16;

fn bulk(d: &mut Decoder) -> Result {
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
    reduction: Option<&(warpsmith_ptx::Type, atomic::Update)>,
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
