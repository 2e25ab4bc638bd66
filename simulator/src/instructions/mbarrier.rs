//! Barriers that live in shared memory, and count both threads and bytes.

use super::{Opcodes, load_store};
use crate::AccessKind;
use crate::checker::Point;
use crate::lanes::vector::scalar;
use crate::lanes::{Registers, Slot, each, first};
use crate::machine::{Context, Order, Outcome, Owner, Request, Window};
use crate::program::{Address, Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["mbarrier"], mbarrier)];

/// The most arrivals or bytes that a phase can wait for.
const MAX_COUNT: i64 = (1 << 20) - 1;

/// The 64 bits of a barrier, which PTX leaves opaque.
#[derive(Clone, Copy, Default)]
struct State {
    parity: bool,
    expected: i64,
    pending: i64,
    /// Negative while a copy has finished before it was announced.
    bytes: i64,
}

impl State {
    /// Set in a valid barrier. Neither zeros nor fresh memory have this pattern.
    const TAG: u64 = 0b01 << 62;

    fn unpack(bits: u64) -> Option<Self> {
        let field = |shift: u32| (bits >> shift) as i64 & MAX_COUNT;
        let state = Self {
            parity: bits >> 61 & 1 != 0,
            expected: field(0),
            pending: field(20),
            bytes: (bits as i64) << 3 >> 43,
        };
        (bits >> 62 << 62 == Self::TAG).then_some(state)
    }

    /// What a thread that waits for this phase is doing, in a report of a deadlock.
    fn obstacle(self) -> &'static str {
        match (self.pending, self.bytes) {
            (1.., _) => "waiting for an mbarrier that lacks arrivals",
            (_, 1..) => "waiting for an mbarrier that expects more bytes than were copied",
            _ => "waiting for an mbarrier that expects fewer bytes than were copied",
        }
    }

    fn pack(self) -> u64 {
        let bytes = self.bytes & (2 * MAX_COUNT + 1);
        Self::TAG
            | u64::from(self.parity) << 61
            | (bytes << 40 | self.pending << 20 | self.expected) as u64
    }
}

/// What an instruction does to a barrier.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub arrivals: i64,
    /// Taken off the arrivals that later phases expect.
    pub dropped: i64,
    pub bytes: i64,
    /// Whether the thread's earlier accesses are ordered before the end of the phase.
    pub releases: bool,
    /// Whether a bulk copy makes it, and not the thread.
    pub is_copy: bool,
}

fn locate(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
) -> Outcome<(*mut u64, (usize, usize))> {
    let region = context.locate(&Request::weak(window, AccessKind::Atomic, 8), address, lane)?;
    let Owner::Shared { rank, offset, .. } = region.owner else {
        return Err(context.illegal(lane, "an mbarrier must be in shared memory"));
    };
    let inside = (address - region.start) as usize;
    Ok((
        region.host.wrapping_add(inside).cast(),
        (rank.into(), offset as usize + inside),
    ))
}

fn read(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
) -> Outcome<(State, *mut u64, (usize, usize))> {
    let (pointer, place) = locate(context, window, address, lane)?;
    // SAFETY: `locate` checked 8 bytes of this cluster's shared memory.
    let state = State::unpack(unsafe { pointer.read_unaligned() });
    Ok((
        state.ok_or_else(|| context.illegal(lane, "the mbarrier is not initialised"))?,
        pointer,
        place,
    ))
}

/// The rank of the block that has an initialised barrier, and the barrier's offset in its memory.
pub fn find(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
) -> Outcome<(usize, usize)> {
    read(context, window, address, lane).map(|(_, _, place)| place)
}

/// Changes a barrier, ends its phase if nothing is left to wait for, and returns its state before.
fn apply(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
    change: Change,
) -> Outcome<u64> {
    let (before, pointer, (rank, offset)) = read(context, window, address, lane)?;
    let point = Point::Mbarrier { rank, offset };
    let mut state = State {
        expected: before.expected - change.dropped,
        pending: before.pending - change.arrivals,
        bytes: before.bytes + change.bytes,
        ..before
    };
    if [state.expected, state.pending, state.bytes.abs()]
        .iter()
        .any(|count| !(0..=MAX_COUNT).contains(count))
    {
        return Err(context.illegal(lane, "a count of the mbarrier leaves its range"));
    }
    if !change.is_copy {
        context.inform(|checker, actor| checker.arrive(actor, 1 << lane, point, !change.releases));
    }
    if state.pending == 0 && state.bytes == 0 {
        state = State {
            parity: !state.parity,
            pending: state.expected,
            ..state
        };
        context.inform(|checker, actor| checker.complete(actor.seat, point));
    }
    // SAFETY: as in `read`.
    unsafe { pointer.write_unaligned(state.pack()) };
    Ok(before.pack())
}

/// Emits the `change` of a barrier by each lane, which gets the state before it in `result`.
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
        for lane in each(lanes) {
            let (pointer, _) = locate(context, address.window, addresses[lane], lane)?;
            let bits = match count.map(|count| context.registers.get(count, lane) as i64) {
                Some(count @ 1..=MAX_COUNT) => State {
                    expected: count,
                    pending: count,
                    ..State::default()
                }
                .pack(),
                Some(count) => {
                    return Err(
                        context.illegal(lane, format!("an mbarrier cannot count {count} arrivals"))
                    );
                }
                None => 0,
            };
            // SAFETY: `locate` checked 8 bytes of this cluster's shared memory.
            unsafe { pointer.write_unaligned(bits) };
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

/// Lands the copies that report to a barrier, oldest first, while they are all that keeps it in the phase with this
/// parity. Returns the barrier and its state after that.
fn await_phase(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
    parity: bool,
) -> Outcome<(State, Point)> {
    loop {
        let (state, _, (rank, offset)) = read(context, window, address, lane)?;
        let point = Point::Mbarrier { rank, offset };
        let incoming = &mut context.blocks[rank].in_flight.incoming;
        let is_due = state.parity == parity && state.pending == 0;
        let Some(index) = incoming
            .iter()
            .position(|copy| is_due && copy.barrier == offset)
        else {
            return Ok((state, point));
        };
        let mut copy = incoming.remove(index);
        copy.shipment.deliver(context.blocks);
        let seat = context.blocks[copy.issuer.rank].seat;
        for ticket in copy.tickets {
            context.inform(|checker, _| checker.report_to(point, seat, ticket));
        }
        let change = Change {
            bytes: -(copy.bytes as i64),
            is_copy: true,
            ..Change::default()
        };
        apply(context, window, address, lane, change)?;
    }
}

/// `try_wait` may give up at once, so it is `test_wait` here; the loop around it yields.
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
            let (leader, (place, phase)) = (first(rest), question(first(rest)));
            let alike = each(rest).filter(|&lane| question(lane) == (place, phase));
            let alike = alike.fold(0, |alike, lane| alike | 1 << lane);
            rest &= !alike;
            let parity = if by_parity {
                phase & 1 != 0
            } else {
                State::unpack(phase).unwrap_or_default().parity
            };
            let (state, point) = await_phase(context, address.window, place, leader, parity)?;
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
