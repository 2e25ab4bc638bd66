//! The rules by which instructions and accesses are counted.

use super::{Counts, Executions, Traffic};
use crate::AccessKind;
use crate::lanes::{ALL, Mask, Row, each, first, has};
use crate::machine::{Owner, Request};

const SECTOR_BYTES: u64 = 32;
const LINE_BYTES: u64 = 128;
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

/// Calls `visit` once for each distinct `address / unit` among `lanes`.
fn distinct(lanes: Mask, addresses: &Row<u64>, unit: u64, mut visit: impl FnMut(u64)) {
    let mut units = [0; 32];
    let units = &mut units[..lanes.count_ones() as usize];
    units
        .iter_mut()
        .zip(each(lanes))
        .for_each(|(slot, lane)| *slot = addresses[lane] >> unit.trailing_zeros());
    units.sort_unstable();
    units.chunk_by(u64::eq).for_each(|same| visit(same[0]));
}

/// How many sectors `lanes` touch. An access is aligned and at most a sector long, so it lies in one.
fn sectors(lanes: Mask, addresses: &Row<u64>) -> u64 {
    // Most addresses are near the first lane's, and then a bitmap of sectors is faster than sorting them.
    let lowest = (addresses[first(lanes)] / SECTOR_BYTES).wrapping_sub(16);
    let (mut near, mut distances) = (0u64, 0);
    for lane in each(lanes) {
        let distance = (addresses[lane] / SECTOR_BYTES).wrapping_sub(lowest);
        near |= 1 << (distance % 64);
        distances |= distance;
    }
    if distances < 64 {
        return near.count_ones().into();
    }
    let mut count = 0;
    distinct(lanes, addresses, SECTOR_BYTES, |_| count += 1);
    count
}

/// Whether no two of `lanes` want different units that are a multiple of `together` units apart.
fn is_conflict_free(lanes: Mask, addresses: &Row<u64>, unit: usize, together: usize) -> bool {
    let (mut used, mut wanted) = (0u32, [0; BANKS]);
    for lane in each(lanes) {
        let index = addresses[lane] >> unit.trailing_zeros();
        let bank = index as usize & (together - 1) & (BANKS - 1);
        if has(used, bank) && wanted[bank] != index {
            return false;
        }
        (used, wanted[bank]) = (used | 1 << bank, index);
    }
    true
}

/// A pass serves one word from each bank, to any number of lanes. So it serves a whole warp's
/// accesses of up to 4 bytes, half a warp's of 8 bytes, and a quarter's of 16.
fn bank_conflicts(size: usize, lanes: Mask, addresses: &Row<u64>) -> u64 {
    let unit = size.max(BANK_BYTES);
    let together = BANKS * BANK_BYTES / unit;
    let passes = (0..32).step_by(together).map(|start| {
        let lanes = lanes & ALL >> (32 - together) << start;
        if is_conflict_free(lanes, addresses, unit, together) {
            return 1;
        }
        let mut wanted = [0u64; BANKS];
        distinct(lanes, addresses, unit as u64, |index| {
            wanted[index as usize & (together - 1)] += 1
        });
        wanted.into_iter().max().unwrap_or(0)
    });
    passes.map(|passes| passes.saturating_sub(1)).sum()
}

impl Counts {
    /// Counts one execution of an instruction. For a conditional branch, `branch` says whether it diverged.
    #[inline(always)]
    pub(crate) fn count_instruction(&mut self, lanes: Mask, flops: u16, branch: Option<bool>) {
        let threads = u64::from(lanes.count_ones());
        self.instructions += 1;
        self.thread_instructions += threads;
        self.flops += threads * u64::from(flops);
        self.branches += u64::from(branch.is_some());
        self.divergent_branches += u64::from(branch == Some(true));
    }

    /// Counts many executions at once, of an instruction that is not a branch.
    pub(super) fn count_executions(&mut self, executions: &Executions, flops: u16) {
        self.instructions += executions.warps;
        self.thread_instructions += executions.enabled_threads;
        self.flops += executions.enabled_threads * u64::from(flops);
    }

    pub(crate) fn count_access(
        &mut self,
        request: &Request,
        owner: Owner,
        lanes: Mask,
        addresses: &Row<u64>,
    ) {
        let traffic = match owner {
            Owner::Global(_) => {
                self.global_requests += 1;
                self.sectors += sectors(lanes, addresses);
                &mut self.global
            }
            Owner::Shared { .. } => {
                self.shared_requests += 1;
                self.bank_conflicts += bank_conflicts(request.size, lanes, addresses);
                &mut self.shared
            }
            Owner::Local => &mut self.local,
            Owner::Const(_) | Owner::Parameters => return,
        };
        let bytes = request.size as u64 * u64::from(lanes.count_ones());
        traffic.count(request.kind, bytes);
    }

    /// Counts a contiguous span of an asynchronous access. In global memory, each 128-byte line is one request. In
    /// shared memory the access has no lanes, so it makes no requests and no bank conflicts.
    pub(crate) fn count_span(
        &mut self,
        kind: AccessKind,
        owner: Owner,
        (address, len): (u64, usize),
    ) {
        let touched = |unit: u64| (address + len as u64).div_ceil(unit) - address / unit;
        match owner {
            Owner::Global(_) => {
                self.global_requests += touched(LINE_BYTES);
                self.sectors += touched(SECTOR_BYTES);
                self.global.count(kind, len as u64);
            }
            Owner::Shared { .. } => self.shared.count(kind, len as u64),
            Owner::Local | Owner::Const(_) | Owner::Parameters => {}
        }
    }
}

impl Traffic {
    fn count(&mut self, kind: AccessKind, bytes: u64) {
        self.bytes_read += if kind == AccessKind::Write { 0 } else { bytes };
        self.bytes_written += if kind == AccessKind::Read { 0 } else { bytes };
    }
}
