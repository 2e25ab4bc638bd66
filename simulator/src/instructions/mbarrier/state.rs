//! What an mbarrier holds, and how its phases end.

use crate::AccessKind;
use crate::checker::Point;
use crate::lanes::{Mask, first};
use crate::machine::{Context, Outcome, Owner, Region, Request, Window};

/// The most arrivals or bytes that a phase can wait for.
pub const MAX_COUNT: i64 = (1 << 20) - 1;

/// The 64 bits of a barrier, which PTX leaves opaque.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub parity: bool,
    pub expected: i64,
    pub pending: i64,
    /// The bytes still expected. It is negative if a copy has completed before its `expect_tx`.
    pub bytes: i64,
}

impl State {
    /// Set in a valid barrier. Neither zeros nor fresh memory have this pattern.
    const TAG: u64 = 0b01 << 62;

    pub fn unpack(bits: u64) -> Option<Self> {
        let field = |shift: u32| (bits >> shift) as i64 & MAX_COUNT;
        let state = Self {
            parity: bits >> 61 & 1 != 0,
            expected: field(0),
            pending: field(20),
            bytes: (bits as i64) << 3 >> 43,
        };
        (bits >> 62 << 62 == Self::TAG).then_some(state)
    }

    /// Describes what this phase is still waiting for, for a deadlock report.
    pub fn obstacle(self) -> &'static str {
        match (self.pending, self.bytes) {
            (1.., _) => "waiting for an mbarrier that lacks arrivals",
            (_, 1..) => "waiting for an mbarrier that expects more bytes than were copied",
            _ => "waiting for an mbarrier that expects fewer bytes than were copied",
        }
    }

    pub fn pack(self) -> u64 {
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
    /// Subtracted from the number of arrivals that later phases expect.
    pub dropped: i64,
    pub bytes: i64,
    /// Whether the thread's earlier accesses are ordered before the end of the phase.
    pub releases: bool,
    /// Whether the change comes from a bulk copy rather than from the thread itself.
    pub is_copy: bool,
}

fn locate(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
) -> Outcome<(Region, *mut u64, (usize, usize))> {
    let region = context.locate(&Request::weak(window, AccessKind::Atomic, 8), address, lane)?;
    let Owner::Shared { rank, offset, .. } = region.owner else {
        return Err(context.illegal(lane, "an mbarrier must be in shared memory"));
    };
    let inside = (address - region.start) as usize;
    Ok((
        region,
        region.host.wrapping_add(inside).cast(),
        (rank.into(), offset as usize + inside),
    ))
}

/// Initialises a barrier, or invalidates it if `state` is `None`.
pub fn reset(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
    state: Option<State>,
) -> Outcome {
    let (region, pointer, (rank, offset)) = locate(context, window, address, lane)?;
    // `cuda::pipeline` runs `inval` with no ordering after most lanes' uses, so the checker treats `inval` as a
    // read, like any other use.
    let kind = state.map_or(AccessKind::Read, |_| AccessKind::Write);
    let request = Request::weak(window, kind, 8);
    context.show_checker(&request, &region, 1 << lane, &[address; 32])?;
    let incoming = &context.blocks[rank].in_flight.incoming;
    if incoming
        .iter()
        .any(|copy| copy.barrier == offset && copy.bytes > 0)
    {
        let reason = "a copy that reports to this mbarrier is still in flight";
        return Err(context.illegal(lane, reason));
    }
    // SAFETY: `locate` checked 8 bytes of this cluster's shared memory.
    unsafe { pointer.write_unaligned(state.map_or(0, State::pack)) };
    Ok(())
}

fn read(
    context: &mut Context,
    window: Window,
    address: u64,
    lanes: Mask,
) -> Outcome<(State, *mut u64, (usize, usize))> {
    let (region, pointer, place) = locate(context, window, address, first(lanes))?;
    // SAFETY: `locate` checked 8 bytes of this cluster's shared memory.
    let Some(state) = State::unpack(unsafe { pointer.read_unaligned() }) else {
        return Err(context.illegal(first(lanes), "the mbarrier is not initialised"));
    };
    // As a read, a use races with `init` but not with other uses, and orders nothing beyond its phase.
    let request = Request::weak(window, AccessKind::Read, 8);
    context.show_checker(&request, &region, lanes, &[address; 32])?;
    Ok((state, pointer, place))
}

/// The rank of the block that has an initialised barrier, and the barrier's offset in its memory.
pub fn find(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
) -> Outcome<(usize, usize)> {
    read(context, window, address, 1 << lane).map(|(_, _, place)| place)
}

/// Changes a barrier, ends its phase if nothing is left to wait for, and returns its state before.
pub fn apply(
    context: &mut Context,
    window: Window,
    address: u64,
    lane: usize,
    change: Change,
) -> Outcome<u64> {
    let (before, pointer, (rank, offset)) = read(context, window, address, 1 << lane)?;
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

/// Completes the copies that report to a barrier, oldest first, as long as only their bytes keep it in the phase
/// with this parity. Returns the barrier and its resulting state.
pub fn await_phase(
    context: &mut Context,
    window: Window,
    address: u64,
    lanes: Mask,
    parity: bool,
) -> Outcome<(State, Point)> {
    loop {
        let (state, _, (rank, offset)) = read(context, window, address, lanes)?;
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
        apply(context, window, address, first(lanes), change)?;
    }
}
