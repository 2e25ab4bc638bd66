//! Checks each access against the bounds of its allocation, and reports it to the checker and the counters.

use super::{Context, Outcome, Owner, Region, Window};
use crate::lanes::{Mask, Row, each, first, row_of};
use crate::program::Address;
use crate::{AccessKind, Fault, FaultKind};

/// The threads that an ordering holds for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Block,
    /// A cluster, the device or the system.
    Wider,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Weak,
    /// A weak access that bypasses the L1 cache, and so cannot see a stale line.
    Uncached,
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

/// What the memory model promises for an access.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub order: Order,
    pub scope: Scope,
}

impl Ordering {
    pub const WEAK: Self = Self {
        order: Order::Weak,
        scope: Scope::Wider,
    };

    /// Whether other threads may access the place at the same time.
    #[inline(always)]
    pub fn is_strong(self) -> bool {
        !matches!(self.order, Order::Weak | Order::Uncached)
    }
}

/// An access, without its addresses.
#[derive(Clone, Copy)]
pub struct Request {
    pub window: Window,
    pub kind: AccessKind,
    /// A power of two, which is the alignment too.
    pub size: usize,
    pub ordering: Ordering,
}

impl Request {
    pub fn weak(window: Window, kind: AccessKind, size: usize) -> Self {
        Self {
            window,
            kind,
            size,
            ordering: Ordering::WEAK,
        }
    }

    #[inline(always)]
    pub(super) fn may_touch(&self, owner: Owner) -> bool {
        match owner {
            Owner::Global(_) | Owner::Shared { .. } => true,
            Owner::Local => self.kind != AccessKind::Atomic,
            Owner::Const(_) | Owner::Parameters => self.kind == AccessKind::Read,
        }
    }
}

impl Region {
    /// Whether `size` bytes at `address` are inside and aligned.
    #[inline(always)]
    pub(super) fn holds(&self, address: u64, size: usize) -> bool {
        let room = (self.len as u64 + 1).saturating_sub(size as u64);
        (address.wrapping_sub(self.start) < room) & (address & (size as u64 - 1) == 0)
    }
}

impl Context<'_> {
    #[inline(always)]
    pub fn addresses(&self, address: Address) -> Row<u64> {
        if address.base.wide {
            let base = self.registers.row::<u64>(address.base);
            return row_of(|lane| base[lane].wrapping_add(address.offset));
        }
        let base = self.registers.row::<u32>(address.base);
        row_of(|lane| base[lane].wrapping_add(address.offset as u32).into())
    }

    /// The allocation that one lane's access is in, or the fault if it is in none.
    #[inline]
    pub fn locate(&mut self, request: &Request, address: u64, lane: usize) -> Outcome<Region> {
        match self.region(request.window, address, lane) {
            Some(region)
                if region.holds(address, request.size) && request.may_touch(region.owner) =>
            {
                Ok(region)
            }
            region => Err(self.bad_access(request, region, address, lane)),
        }
    }

    #[cold]
    fn bad_access(
        &self,
        request: &Request,
        region: Option<Region>,
        address: u64,
        lane: usize,
    ) -> Box<Fault> {
        let Request {
            kind: access, size, ..
        } = *request;
        let near = region.map(|region| Box::new(self.run.target(&region, address)));
        let misaligned = region.is_some_and(|r| r.holds(address, 1) && request.may_touch(r.owner));
        self.fault(
            lane,
            match near {
                Some(target) if misaligned && !address.is_multiple_of(size as u64) => {
                    FaultKind::Misaligned {
                        access,
                        size,
                        target,
                    }
                }
                near => FaultKind::IllegalAddress {
                    access,
                    address,
                    size,
                    near,
                },
            },
        )
    }

    /// Checks the access of each of `lanes`, and returns host pointers that are valid for `request.size` bytes.
    pub fn access(
        &mut self,
        request: &Request,
        mut lanes: Mask,
        addresses: &Row<u64>,
    ) -> Outcome<Row<*mut u8>> {
        let mut pointers = [std::ptr::null_mut(); 32];
        while lanes != 0 {
            let leader = first(lanes);
            let region = self.locate(request, addresses[leader], leader)?;
            let mut together = 0;
            for lane in each(lanes) {
                let mut region = region;
                if region.owner == Owner::Local {
                    let stack = &mut self.warp.threads[lane].stack;
                    (region.len, region.host) = (stack.top, stack.bytes.as_mut_ptr());
                }
                pointers[lane] = region
                    .host
                    .wrapping_add(addresses[lane].wrapping_sub(region.start) as usize);
                together |= u32::from(region.holds(addresses[lane], request.size)) << lane;
            }
            self.note_access(request, region.owner);
            if self.run.watched {
                self.watch(request, &region, together, addresses)?;
            }
            lanes &= !together;
        }
        Ok(pointers)
    }

    /// [`access`](Self::access) for a single lane.
    pub fn access_one(&mut self, request: &Request, address: u64, lane: usize) -> Outcome<*mut u8> {
        Ok(self.access(request, 1 << lane, &[address; 32])?[lane])
    }

    /// Reads up to 8 bytes for one lane.
    pub fn peek(&mut self, address: u64, size: usize, lane: usize) -> Outcome<u64> {
        let pointer = self.access_one(
            &Request::weak(Window::Generic, AccessKind::Read, size),
            address,
            lane,
        )?;
        let mut bytes = [0; 8];
        // SAFETY: `access_one` checked `size` bytes.
        unsafe { pointer.copy_to(bytes[..size].as_mut_ptr(), size) };
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub(super) fn note_access(&mut self, request: &Request, owner: Owner) {
        if request.kind == AccessKind::Write && matches!(owner, Owner::Global(_)) {
            self.note_change();
        }
    }

    /// Reports an access to the counters and the checker.
    #[inline(never)]
    pub(super) fn watch(
        &mut self,
        request: &Request,
        region: &Region,
        lanes: Mask,
        addresses: &Row<u64>,
    ) -> Outcome {
        if let Some(counts) = self.counts(first(lanes)) {
            counts.count_access(request, region.owner, lanes, addresses);
        }
        self.show_checker(request, region, lanes, addresses)
    }

    /// Reports an access to the checker, if it is on, but not to the counters.
    #[inline]
    pub fn show_checker(
        &mut self,
        request: &Request,
        region: &Region,
        lanes: Mask,
        addresses: &Row<u64>,
    ) -> Outcome {
        let (actor, pc) = (self.actor(), self.user_pc(first(lanes)));
        let Some(checker) = &mut self.worker.checker else {
            return Ok(());
        };
        let suspicion = checker.access(actor, pc, request, region, lanes, addresses);
        suspicion.map_err(|suspicion| self.accuse(&suspicion, request, region, addresses))?;
        match region.owner {
            Owner::Global(_) => self.check_written(request, region, lanes, addresses),
            _ => Ok(()),
        }
    }
}
