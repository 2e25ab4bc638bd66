//! The address spaces, and which allocation an address falls in.
//!
//! Shared variables get addresses far apart, as buffers do, so that an index which leaves one
//! array is caught instead of landing in the next. A shared address has 32 bits: 5 for the block
//! in the cluster (0 for one's own), 9 for the variable, and 18 for the byte.

use super::Context;
use crate::memory::{Buffer, FIRST_ADDRESS};
use std::sync::Arc;

/// The state space that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Generic,
    Global,
    Const,
    /// The block's own shared memory.
    Shared,
    /// The shared memory of any block in the cluster.
    Cluster,
    Local,
    /// The kernel's parameters.
    Parameter,
}

const VARIABLE_SHIFT: u32 = 18;
const RANK_SHIFT: u32 = 27;
const FIRST_FUNCTION: u64 = 0x7f4 << 32;

impl Window {
    pub const MAX_SHARED_VARIABLES: usize = (1 << (RANK_SHIFT - VARIABLE_SHIFT)) - 1;

    /// The generic address of this window's address 0.
    pub const fn base(self) -> u64 {
        match self {
            Self::Generic | Self::Global | Self::Const => 0,
            Self::Shared | Self::Cluster => 0x7f1 << 32,
            Self::Local => 0x7f2 << 32,
            Self::Parameter => 0x7f3 << 32,
        }
    }

    pub fn has_short_addresses(self) -> bool {
        self.base() != 0
    }

    /// The window that a generic address is in.
    #[inline(always)]
    pub fn of(address: u64) -> Self {
        if address >= FIRST_ADDRESS {
            return Self::Global;
        }
        let inside = |window: &Self| window.base() >> 32 == address >> 32;
        [Self::Cluster, Self::Local, Self::Parameter]
            .into_iter()
            .find(inside)
            .unwrap_or(Self::Global)
    }

    /// The address of a shared variable. Its low bits are its `offset` in the block's packed shared memory, so
    /// alignment and bank numbers are realistic. A `wgmma` descriptor holds only those low bits.
    #[inline(always)]
    pub fn shared_address(variable: usize, offset: usize) -> u64 {
        ((variable as u64 + 1) << VARIABLE_SHIFT) + offset as u64
    }

    /// The address of the same location in the shared memory of the block with this rank.
    pub fn in_block(address: u32, rank: u32) -> u32 {
        address & ((1 << RANK_SHIFT) - 1) | (rank.min(30) + 1) << RANK_SHIFT
    }

    /// The rank of the block that a shared address names, if it names one.
    #[inline(always)]
    pub fn rank_of(address: u32) -> Option<usize> {
        (address as usize >> RANK_SHIFT).checked_sub(1)
    }

    pub fn function_address(index: usize) -> u64 {
        FIRST_FUNCTION + 16 * index as u64
    }

    pub fn function_at(address: u64) -> Option<usize> {
        let offset = address.checked_sub(FIRST_FUNCTION)?;
        offset.is_multiple_of(16).then_some(offset as usize / 16)
    }
}

/// Whose memory a region is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// The buffer that starts at this address.
    Global(u64),
    Const(u64),
    /// A variable of the block with this rank, `offset` bytes into the block's memory.
    Shared {
        rank: u8,
        variable: u16,
        offset: u32,
    },
    Local,
    Parameters,
}

/// An allocation, as seen through a window.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: u64,
    pub len: usize,
    /// Valid for `len` bytes until the current instruction ends.
    pub host: *mut u8,
    pub owner: Owner,
}

impl Context<'_> {
    /// The allocation that `address` is in, or that it narrowly misses.
    #[inline(always)]
    pub fn region(&mut self, window: Window, address: u64, lane: usize) -> Option<Region> {
        let (window, base) = match window {
            Window::Generic => (Window::of(address), Window::of(address).base()),
            _ => (window, 0),
        };
        let mut region = match window {
            Window::Generic | Window::Global | Window::Const => {
                let buffer = match self.run.buffers.near(address) {
                    Some(buffer) => buffer,
                    None => self.heap_buffer(address)?,
                };
                let constant = buffer
                    .variable
                    .as_ref()
                    .is_some_and(|variable| variable.constant);
                let (start, len, host) = (buffer.address, buffer.len, buffer.host());
                let owner = if constant {
                    Owner::Const(start)
                } else {
                    Owner::Global(start)
                };
                (constant || window != Window::Const).then_some(Region {
                    start,
                    len,
                    host,
                    owner,
                })?
            }
            Window::Shared | Window::Cluster => {
                self.shared_region(window, (address - base).try_into().ok()?)?
            }
            Window::Local => {
                let stack = &mut self.warp.threads[lane].stack;
                Region {
                    start: 0,
                    len: stack.top,
                    host: stack.bytes.as_mut_ptr(),
                    owner: Owner::Local,
                }
            }
            Window::Parameter => {
                let (len, host) = (
                    self.run.parameters.len(),
                    self.run.parameters.as_ptr().cast_mut(),
                );
                Region {
                    start: 0,
                    len,
                    host,
                    owner: Owner::Parameters,
                }
            }
        };
        region.start += base;
        Some(region)
    }

    #[cold]
    fn heap_buffer(&mut self, address: u64) -> Option<&Arc<Buffer>> {
        let buffer = self.run.program.globals.memory.near_on_heap(address)?;
        if !self
            .worker
            .held
            .last()
            .is_some_and(|last| Arc::ptr_eq(last, &buffer))
        {
            self.worker.held.push(buffer);
        }
        self.worker.held.last()
    }

    #[inline(always)]
    fn shared_region(&mut self, window: Window, address: u32) -> Option<Region> {
        let rank = Window::rank_of(address).unwrap_or(self.warp.rank);
        // A block's memory is gone once all its threads have exited.
        if rank != self.warp.rank
            && (window == Window::Shared || self.blocks.get(rank)?.live_warps == 0)
        {
            return None;
        }
        // A small negative index should be reported against its own array, not the one before.
        let number = (address as usize % (1 << RANK_SHIFT) + 1024) >> VARIABLE_SHIFT;
        let variable = number.checked_sub(1)?;
        let declared = self.run.entry.shared.get(variable)?;
        Some(Region {
            start: u64::from(address >> RANK_SHIFT << RANK_SHIFT)
                + Window::shared_address(variable, declared.offset),
            len: declared.size.unwrap_or(self.run.launch.shared_bytes),
            host: self.blocks[rank]
                .shared
                .as_mut_ptr()
                .wrapping_add(declared.offset),
            owner: Owner::Shared {
                rank: rank as u8,
                variable: variable as u16,
                offset: declared.offset as u32,
            },
        })
    }
}
