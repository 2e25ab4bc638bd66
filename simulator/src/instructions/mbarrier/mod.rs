//! Barriers that live in shared memory, and count both threads and bytes.

mod state;

pub use state::{Change, find};

use super::{Opcodes, load_store};
use crate::lanes::vector::scalar;
use crate::lanes::{Registers, Slot, each, first};
use crate::machine::{Order, Window};
use crate::program::{Address, Decoder, Result};
use state::{MAX_COUNT, State, apply, await_phase, reset};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["mbarrier"], mbarrier)];

/// Emits an operation in which each lane applies `change` to a barrier. `result` receives the barrier's previous
/// state.
pub fn emit(
    d: &mut Decoder,
    barrier: Address,
    change: impl Fn(Registers, usize) -> Change + Send + Sync + 'static,
    result: Option<Slot>,
) {
    d.effect(move |context, lanes| {
        let registers = context.registers;
        for lane in each(lanes) {
            let state = apply(
                context,
                barrier.window,
                barrier.of_lane(registers, lane),
                lane,
                change(registers, lane),
            )?;
            result.inspect(|&result| registers.set(result, lane, state));
        }
        Ok(())
    });
}

fn mbarrier(d: &mut Decoder) -> Result {
    d.since(80)?;
    d.ty(&[B64])?;
    let window = load_store::window(d)?;
    let relaxed = load_store::order(d, &["relaxed", "acquire", "release"]) == Some(Order::Relaxed);
    load_store::scope(d)?;
    let names = [
        "init",
        "inval",
        "arrive",
        "arrive_drop",
        "expect_tx",
        "complete_tx",
        "test_wait",
        "try_wait",
        "pending_count",
    ];
    match d.needs(&names)? {
        name @ ("init" | "inval") => initialize(d, window, name == "init"),
        name @ ("arrive" | "arrive_drop") => arrive(d, window, name == "arrive_drop", relaxed),
        name @ ("expect_tx" | "complete_tx") => {
            transaction(d, window, if name == "expect_tx" { 1 } else { -1 })
        }
        "pending_count" => d.compute(
            scalar(|[bits, ..]| State::unpack(bits).unwrap_or_default().pending as u64),
            U32,
            &[B64],
        ),
        name => test(d, window, name == "try_wait"),
    }
}

fn initialize(d: &mut Decoder, window: Window, valid: bool) -> Result {
    let (address, count) = match valid {
        true => d
            .exactly()
            .and_then(|[address, count]| Ok((address, Some(d.source(count, U32)?))))?,
        false => d.exactly().map(|[address]| (address, None))?,
    };
    let address = d.address(address, window)?;
    d.effect(move |context, lanes| {
        let addresses = context.addresses(address);
        let mut previous = None;
        for lane in each(lanes) {
            let count = count.map(|count| context.registers.get(count, lane) as i64);
            // Adjacent lanes with the same address and count are treated as one, so a whole warp may initialise a
            // barrier.
            if previous.replace((addresses[lane], count)) == Some((addresses[lane], count)) {
                continue;
            }
            if let Some(count) = count.filter(|count| !(1..=MAX_COUNT).contains(count)) {
                return Err(
                    context.illegal(lane, format!("an mbarrier cannot count {count} arrivals"))
                );
            }
            let state = count.map(|count| State {
                expected: count,
                pending: count,
                ..State::default()
            });
            reset(context, address.window, addresses[lane], lane, state)?;
        }
        Ok(())
    });
    Ok(())
}

fn arrive(d: &mut Decoder, window: Window, drops: bool, relaxed: bool) -> Result {
    let announces = d.flag("expect_tx");
    let incomplete = d.flag("noComplete");
    let (result, address, count) = match d.operands {
        [result, address] if !announces && !incomplete => (result, address, d.constant(1, false)),
        _ => d
            .exactly()
            .and_then(|[result, address, count]| Ok((result, address, d.source(count, U32)?)))?,
    };
    d.since(if d.operands.len() == 3 && !incomplete {
        90
    } else {
        0
    })?;
    let (address, result) = (d.address(address, window)?, d.destination(result, B64)?);
    let change = move |registers: Registers, lane| {
        let count = registers.get(count, lane) as i64;
        let (arrivals, bytes) = if announces { (1, count) } else { (count, 0) };
        Change {
            arrivals,
            bytes,
            dropped: if drops { arrivals } else { 0 },
            releases: !relaxed,
            is_copy: false,
        }
    };
    emit(d, address, change, Some(result));
    Ok(())
}

fn transaction(d: &mut Decoder, window: Window, sign: i64) -> Result {
    d.since(90)?;
    let [address, bytes] = d.exactly()?;
    let (address, bytes) = (d.address(address, window)?, d.source(bytes, U32)?);
    emit(
        d,
        address,
        move |registers, lane| Change {
            bytes: sign * registers.get(bytes, lane) as i64,
            ..Change::default()
        },
        None,
    );
    Ok(())
}

/// `try_wait` is allowed to time out at once, so it behaves like `test_wait` here. The loop around it lets other
/// threads run.
fn test(d: &mut Decoder, window: Window, tries: bool) -> Result {
    d.since(if tries { 90 } else { 0 })?;
    let by_parity = d.flag("parity");
    let [result, address, phase]: &[Operand; 3] = match d.operands.split_first_chunk() {
        Some((operands, [_time_limit])) if tries => operands,
        _ => d.exactly()?,
    };
    let (address, phase) = (
        d.address(address, window)?,
        d.source(phase, if by_parity { U32 } else { B64 })?,
    );
    let result = d.destination(result, Pred)?;
    d.effect(move |context, lanes| {
        let (registers, addresses) = (context.registers, context.addresses(address));
        let question = |lane| (addresses[lane], registers.get(phase, lane));
        let mut rest = lanes;
        while rest != 0 {
            let (place, phase) = question(first(rest));
            let alike = each(rest).filter(|&lane| question(lane) == (place, phase));
            let alike = alike.fold(0, |alike, lane| alike | 1 << lane);
            rest &= !alike;
            let parity = if by_parity {
                phase & 1 != 0
            } else {
                State::unpack(phase).unwrap_or_default().parity
            };
            let (state, point) = await_phase(context, address.window, place, alike, parity)?;
            let ended = state.parity != parity;
            each(alike).for_each(|lane| registers.set_predicate(result, lane, ended));
            if ended {
                context.warp.awaiting.0 &= !alike;
                context.inform(|checker, actor| checker.depart(actor, alike, point));
            } else {
                context.warp.awaiting = (context.warp.awaiting.0 | alike, state.obstacle());
                context.note_sleep();
            }
        }
        Ok(())
    });
    Ok(())
}
