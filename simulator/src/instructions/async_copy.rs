//! Asynchronous copies from global to shared memory.
//!
//! A `cp.async` writes shared memory only when its thread waits for it, the latest moment that
//! PTX allows, so a missing wait gives wrong results.

use super::mbarrier::{self, Change};
use super::{Opcodes, bulk_copy, load_store};
use crate::AccessKind::{Read, Write};
use crate::lanes::{Mask, each};
use crate::machine::{Context, Outcome, PendingCopy, Request, Window};
use crate::program::{Decoder, Result};
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["cp"], copy)];

fn copy(d: &mut Decoder) -> Result {
    d.needs(&["async"])?;
    d.since(80)?;
    if d.flag("bulk") {
        return bulk_copy::bulk(d);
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
    // Without `.noinc`, the instruction first increments the pending count, so its arrival has no net effect on
    // that.
    let change = Change {
        arrivals: d.flag("noinc").into(),
        releases: true,
        ..Change::default()
    };
    let (window, [address]) = (load_store::window(d)?, d.exactly()?);
    let address = d.address(address, window)?;
    d.effect(|context, lanes| {
        if let Some(checker) = &mut context.worker.checker {
            for thread in each(lanes).map(|lane| &context.warp.threads[lane]) {
                for copy in &thread.copies {
                    checker.exempt_from_proxy_fences(context.run.user_pc(&thread.stack, copy.pc));
                }
            }
        }
        land(context, lanes, None)
    });
    mbarrier::emit(d, address, move |_, _| change, None);
    Ok(())
}
