//! Loads and stores. The usual one has all its lanes in one allocation, and is checked and
//! moved with vector instructions; any other goes lane by lane.

use super::survey::{Pattern, Survey};
use super::{
    Context, Order, Outcome, Owner, Region, Request, read_indivisibly, update_indivisibly,
};
use crate::AccessKind;
use crate::lanes::dispatch::versioned;
use crate::lanes::{ALL, Lane, Mask, Registers, Row, Slot, each, first, row_of};
use crate::program::Address;
use warpsmith_ptx::Type;

type TransferFn = unsafe fn(&mut Context, &Transfer, Mask) -> Outcome;

/// An `ld` or an `st`.
pub struct Transfer {
    run: TransferFn,
    survey: Survey,
    address: Address,
    request: Request,
    /// One for each element of the vector.
    registers: Vec<Slot>,
}

/// An integer as it lies in memory.
trait Element: Lane + Default {}

impl Element for u8 {}
impl Element for i8 {}
impl Element for u16 {}
impl Element for i16 {}
impl Element for u32 {}
impl Element for u64 {}

impl Transfer {
    /// `request.size` must be that of one `element` for each register, and at most 16.
    pub fn new(address: Address, request: Request, element: Type, registers: Vec<Slot>) -> Self {
        assert!(
            request.size == element.size() * registers.len()
                && [1, 2, 4, 8, 16].contains(&request.size)
        );
        assert!(
            registers
                .iter()
                .all(|slot| slot.wide == (element.size() == 8))
        );
        let run = match (request.kind, element, element.size()) {
            (AccessKind::Read, Type::S8, _) => load::<i8>(),
            (AccessKind::Read, Type::S16, _) => load::<i16>(),
            (AccessKind::Read, _, 1) => load::<u8>(),
            (AccessKind::Read, _, 2) => load::<u16>(),
            (AccessKind::Read, _, 4) => load::<u32>(),
            (AccessKind::Read, ..) => load::<u64>(),
            (_, _, 1) => store::<u8>(),
            (_, _, 2) => store::<u16>(),
            (_, _, 4) => store::<u32>(),
            _ => store::<u64>(),
        };
        Self {
            run,
            survey: Survey::new(address.base, request.size),
            address,
            request,
            registers,
        }
    }

    #[inline(always)]
    pub(super) fn run(&self, context: &mut Context, lanes: Mask) -> Outcome {
        // SAFETY: `new` picked a version that this CPU has, for the size in `request`.
        unsafe { (self.run)(context, self, lanes) }
    }

    /// Checks an access that stays in one allocation, and returns where its first lane points.
    #[inline(always)]
    fn check(&self, context: &mut Context, lanes: Mask) -> Outcome<Option<(*mut u8, Pattern)>> {
        let (request, leader) = (&self.request, first(lanes));
        let lead = self.address.of_lane(context.registers, leader);
        let Some(region) = context.region(request.window, lead, leader) else {
            return Ok(None);
        };
        let regular = match region.owner {
            Owner::Local => false,
            // Volatile and relaxed accesses need only not tear, and the host moves one aligned element without
            // tearing.
            Owner::Global(_)
                if matches!(request.ordering.order, Order::Volatile | Order::Relaxed) =>
            {
                self.registers.len() == 1
            }
            Owner::Global(_) => !request.ordering.is_strong(),
            owner => request.may_touch(owner),
        };
        if !regular || !region.holds(lead, request.size) {
            return Ok(None);
        }
        let inside = lead - region.start;
        let Some(pattern) = self.survey.run(
            context.registers,
            lanes,
            inside,
            (region.len - request.size) as u64,
        ) else {
            return Ok(None);
        };
        context.note_access(request, region.owner);
        if context.run.watched {
            self.watch(context, &region, lanes)?;
        }
        let pointer = region.host.wrapping_add(inside as usize);
        if request.ordering.is_strong()
            && request.kind == AccessKind::Read
            && matches!(region.owner, Owner::Global(_))
        {
            // SAFETY: the region holds the first lane's access.
            context.note_poll(
                lead ^ (unsafe { read_indivisibly(pointer, request.size) } as u64).rotate_left(32),
            );
        }
        Ok(Some((pointer, pattern)))
    }

    #[inline(never)]
    fn watch(&self, context: &mut Context, region: &Region, lanes: Mask) -> Outcome {
        context.watch(
            &self.request,
            region,
            lanes,
            &context.addresses(self.address),
        )
    }

    /// Moves each lane's elements, for an access whose first lane points at `lead`.
    ///
    /// # Safety
    /// `check` has passed the access and returned `lead`.
    #[inline(never)]
    unsafe fn scatter<E: Element, const LOADS: bool>(
        &self,
        registers: Registers,
        lanes: Mask,
        lead: *mut u8,
    ) {
        let base = self.address.base;
        let start = registers.get(base, first(lanes));
        // SAFETY: `check` vouches for the distance of each lane from the first. A load may replace
        // the base, but reads a lane's before it writes that lane.
        unsafe {
            if base.wide {
                let bases = registers.pointer::<u64>(base.offset);
                let place =
                    |lane: usize| lead.wrapping_add((*bases)[lane].wrapping_sub(start) as usize);
                self.move_lanes::<E, LOADS>(registers, lanes, place);
            } else {
                let bases = registers.pointer::<u32>(base.offset);
                let place = |lane: usize| {
                    lead.wrapping_offset((*bases)[lane].wrapping_sub(start as u32) as i32 as isize)
                };
                self.move_lanes::<E, LOADS>(registers, lanes, place);
            }
        }
    }

    /// # Safety
    /// `place` gives each of `lanes` a pointer that is good for `request.size` bytes.
    #[inline(always)]
    unsafe fn move_lanes<E: Element, const LOADS: bool>(
        &self,
        registers: Registers,
        lanes: Mask,
        place: impl Fn(usize) -> *mut u8,
    ) {
        let row = |slot: &Slot| registers.pointer::<E::Cell>(slot.offset);
        let move_one = |rows: &[*mut Row<E::Cell>], lane: usize| {
            let elements = place(lane).cast::<E>();
            for (index, &row) in rows.iter().enumerate() {
                // SAFETY: the caller vouches for the elements, and `new` for the rows' width.
                unsafe {
                    if LOADS {
                        (*row)[lane] = elements.add(index).read_unaligned().to_cell();
                    } else {
                        elements
                            .add(index)
                            .write_unaligned(E::from_cell((*row)[lane]));
                    }
                }
            }
        };
        match &self.registers[..] {
            [a] if lanes == ALL => (0..32).for_each(|lane| move_one(&[row(a)], lane)),
            [a] => each(lanes).for_each(|lane| move_one(&[row(a)], lane)),
            [a, b] => each(lanes).for_each(|lane| move_one(&[row(a), row(b)], lane)),
            [a, b, c, d] => {
                each(lanes).for_each(|lane| move_one(&[row(a), row(b), row(c), row(d)], lane))
            }
            slots => {
                let rows: Vec<_> = slots.iter().map(row).collect();
                each(lanes).for_each(|lane| move_one(&rows, lane));
            }
        }
    }

    /// The slow path. It handles an access that spans several allocations, is out of bounds, goes to local memory,
    /// has acquire or release semantics, or must not tear. Libraries rely on a GPU moving a strong vector access as
    /// a unit, so that a flag arrives with its data.
    #[inline(never)]
    fn carefully<E: Element, const LOADS: bool>(
        &self,
        context: &mut Context,
        lanes: Mask,
    ) -> Outcome {
        let (registers, size) = (context.registers, self.request.size);
        let addresses = context.addresses(self.address);
        let pointers = context.access(&self.request, lanes, &addresses)?;
        if !self.request.ordering.is_strong() {
            // SAFETY: `access` checked each lane.
            unsafe { self.move_lanes::<E, LOADS>(registers, lanes, |lane| pointers[lane]) };
            return Ok(());
        }
        let mut staged = [0u128; 32];
        let mut seen = 0u64;
        for lane in each(if LOADS { lanes } else { 0 }) {
            // SAFETY: as above.
            staged[lane] = unsafe { read_indivisibly(pointers[lane], size) };
            seen = seen.rotate_left(7) ^ addresses[lane] ^ (staged[lane] as u64).rotate_left(32);
        }
        let stage = staged.as_mut_ptr();
        // SAFETY: each lane has 16 bytes of the stage.
        unsafe { self.move_lanes::<E, LOADS>(registers, lanes, |lane| stage.add(lane).cast()) };
        for lane in each(if LOADS { 0 } else { lanes }) {
            // SAFETY: `access` checked each lane.
            unsafe { update_indivisibly(pointers[lane], size, |_| Some(staged[lane])) };
        }
        if LOADS {
            context.note_poll(seen);
        }
        Ok(())
    }
}

versioned! {
    fn load[E: Element](context: &mut Context, transfer: &Transfer, lanes: Mask) -> Outcome {
        let Some((lead, pattern)) = transfer.check(context, lanes)? else {
            return transfer.carefully::<E, true>(context, lanes);
        };
        let registers = context.registers;
        // SAFETY: `check` passed the access, and found that it has this pattern.
        unsafe {
            let read = |index: usize| lead.cast::<E>().add(index).read_unaligned().to_cell();
            match (pattern, &transfer.registers[..]) {
                (Pattern::Uniform, slots) if lanes == context.warp.live => {
                    for (index, &slot) in slots.iter().enumerate() {
                        registers.write(slot, ALL, [read(index); 32]);
                    }
                }
                (Pattern::Contiguous, &[slot]) => registers.write(slot, ALL, row_of(read)),
                _ => transfer.scatter::<E, true>(registers, lanes, lead),
            }
        }
        Ok(())
    }
}

versioned! {
    fn store[E: Element](context: &mut Context, transfer: &Transfer, lanes: Mask) -> Outcome {
        let Some((lead, pattern)) = transfer.check(context, lanes)? else {
            return transfer.carefully::<E, false>(context, lanes);
        };
        // SAFETY: `check` passed the access, and found that it has this pattern.
        unsafe {
            if let (Pattern::Contiguous, &[slot]) = (pattern, &transfer.registers[..]) {
                let row = context.registers.row::<E::Cell>(slot);
                lead.cast::<Row<E>>().write_unaligned(row_of(|lane| E::from_cell(row[lane])));
            } else {
                transfer.scatter::<E, false>(context.registers, lanes, lead);
            }
        }
        Ok(())
    }
}
