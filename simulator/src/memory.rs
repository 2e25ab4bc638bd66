//! Global memory: buffers at addresses that are never reused, with gaps between them.

use crate::texture::Registry;
use crate::written::Written;
use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// The byte that fills new memory. Hardware does not zero memory, so code that assumes zeros must fail here too.
pub(crate) const JUNK: u8 = 0xcd;
/// The lowest address of a buffer. The windows onto the other spaces lie below it.
pub(crate) const FIRST_ADDRESS: u64 = 1 << 44;
/// An access that misses its buffer by less than this cannot land in another.
const GAP: u64 = 16 << 20;
const ALIGNMENT: usize = 256;
/// How much kernels may allocate, as in CUDA, and the unit in which they do.
const HEAP_BYTES: usize = 8 << 20;
const HEAP_UNIT: usize = 16;

/// One counter for the process, so that a pointer of one device means nothing on another.
static NEXT_ADDRESS: AtomicU64 = AtomicU64::new(FIRST_ADDRESS);

/// Why an operation on device memory failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// The device, or the host behind it, has too little memory.
    #[error("out of memory: asked for {requested} bytes, with {available} free on the device")]
    OutOfMemory {
        /// The bytes asked for.
        requested: usize,
        /// The bytes not yet allocated.
        available: u64,
    },
    /// The address is not one that `allocate` returned, or was freed already.
    #[error("{address:#x} is not the start of a live allocation")]
    NotAllocated {
        /// The address given.
        address: u64,
    },
    /// The range is not inside one allocation.
    #[error("the {len} bytes at {address:#x} are not inside one live allocation")]
    OutOfBounds {
        /// The first address of the range.
        address: u64,
        /// Its length in bytes.
        len: usize,
    },
}

/// A variable of a module, as the owner of a buffer.
pub(crate) struct Label {
    pub name: String,
    pub constant: bool,
}

pub(crate) struct Buffer {
    pub address: u64,
    pub len: usize,
    pub variable: Option<Label>,
    host: NonNull<u8>,
    written: Mutex<Written>,
}

// SAFETY: a buffer owns its bytes and hands out only raw pointers to them, never references.
unsafe impl Send for Buffer {}
// SAFETY: as above. Ordering accesses is the job of the simulated program, as it is on a GPU.
unsafe impl Sync for Buffer {}

fn layout(len: usize) -> Option<Layout> {
    Layout::from_size_align(len.max(1), 64).ok()
}

impl Buffer {
    fn new(len: usize, align: usize, variable: Option<Label>) -> Option<Self> {
        // SAFETY: the layout has a size of at least 1.
        let host = NonNull::new(unsafe { alloc::alloc(layout(len)?) })?;
        // SAFETY: `len` bytes were just allocated.
        unsafe { host.write_bytes(if variable.is_some() { 0 } else { JUNK }, len) };
        let align = align as u64;
        let start = NEXT_ADDRESS.fetch_add(len as u64 + 3 * align + GAP, Ordering::Relaxed);
        // Align the address exactly as promised and no better, so that code which assumes more alignment faults.
        Some(Self {
            address: start.next_multiple_of(2 * align) + align,
            len,
            written: Mutex::new(
                (variable.as_ref()).map_or_else(Written::default, |_| Written::whole()),
            ),
            variable,
            host,
        })
    }

    pub fn host(&self) -> *mut u8 {
        self.host.as_ptr()
    }

    /// The record of initialised bytes. It is accurate only while [`Memory::follows`] the buffer.
    pub fn written(&self) -> MutexGuard<'_, Written> {
        self.written.lock().expect("nothing panics under this lock")
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let layout = layout(self.len).expect("it was allocated with this layout");
        // SAFETY: `host` came from `alloc` with this layout, and the last owner is gone.
        unsafe { alloc::dealloc(self.host(), layout) }
    }
}

/// The live buffers at one moment, in order of address. A launch keeps one, so that it takes no
/// lock and a buffer freed meanwhile stays valid.
#[derive(Clone, Default)]
pub(crate) struct Buffers(Arc<Vec<Arc<Buffer>>>);

impl Buffers {
    /// Adds a buffer. Addresses only increase, so the list stays sorted provided that the buffer was created under
    /// the same lock.
    fn push(&mut self, buffer: Buffer) -> u64 {
        let address = buffer.address;
        Arc::make_mut(&mut self.0).push(Arc::new(buffer));
        address
    }

    /// Removes the buffer that starts at `address`, and returns its size.
    fn remove(&mut self, address: u64, of_module: bool) -> Option<usize> {
        let index = self
            .0
            .binary_search_by_key(&address, |buffer| buffer.address)
            .ok()?;
        (self.0[index].variable.is_some() == of_module)
            .then(|| Arc::make_mut(&mut self.0).remove(index).len)
    }

    /// The buffer that `address` is in, or that it narrowly misses.
    #[inline]
    pub fn near(&self, address: u64) -> Option<&Arc<Buffer>> {
        let after = self
            .0
            .partition_point(|b| b.address <= address.saturating_add(GAP / 2));
        let buffer = &self.0[after.checked_sub(1)?];
        (address < buffer.address + buffer.len as u64 + GAP / 2).then_some(buffer)
    }
}

#[derive(Default)]
struct State {
    buffers: Buffers,
    /// What kernels have allocated. These come and go during a launch, so no launch keeps them.
    heap: Buffers,
    heap_used: usize,
    used: u64,
}

pub(crate) struct Memory {
    capacity: u64,
    state: Mutex<State>,
    pub textures: Registry,
    /// The buffers below this address may have been written by a launch that kept no record.
    followed_from: AtomicU64,
}

impl Memory {
    pub fn new(capacity: u64) -> Self {
        Self {
            capacity,
            state: Mutex::default(),
            textures: Registry::default(),
            followed_from: AtomicU64::new(0),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    pub fn buffers(&self) -> Buffers {
        self.state().buffers.clone()
    }

    /// Whether it is known which of the buffer's bytes have been written.
    pub fn follows(&self, buffer: &Buffer) -> bool {
        buffer.address >= self.followed_from.load(Ordering::Relaxed)
    }

    /// Stops tracking initialised bytes in all the buffers that exist now.
    pub fn stop_following(&self) {
        let next = NEXT_ADDRESS.load(Ordering::Relaxed);
        self.followed_from.fetch_max(next, Ordering::Relaxed);
    }

    pub fn available(&self) -> u64 {
        self.capacity - self.state().used
    }

    pub fn allocate(
        &self,
        len: usize,
        align: usize,
        variable: Option<Label>,
    ) -> Result<u64, MemoryError> {
        let mut state = self.state();
        let available = self.capacity - state.used;
        let buffer =
            (len as u64 <= available).then(|| Buffer::new(len, align.max(ALIGNMENT), variable));
        let buffer = buffer.flatten().ok_or(MemoryError::OutOfMemory {
            requested: len,
            available,
        })?;
        state.used += len as u64;
        Ok(state.buffers.push(buffer))
    }

    pub fn free(&self, address: u64, of_module: bool) -> Result<(), MemoryError> {
        let mut state = self.state();
        state.used -= state
            .buffers
            .remove(address, of_module)
            .ok_or(MemoryError::NotAllocated { address })? as u64;
        Ok(())
    }

    /// A kernel's `malloc`.
    pub fn allocate_on_heap(&self, len: usize) -> Option<u64> {
        let mut state = self.state();
        if len == 0 || len > HEAP_BYTES - state.heap_used {
            return None;
        }
        let buffer = Buffer::new(len, HEAP_UNIT, None)?;
        state.heap_used += len.next_multiple_of(HEAP_UNIT);
        Some(state.heap.push(buffer))
    }

    /// A kernel's `free`.
    pub fn free_on_heap(&self, address: u64) -> Result<(), MemoryError> {
        let mut state = self.state();
        let len = state
            .heap
            .remove(address, false)
            .ok_or(MemoryError::NotAllocated { address })?;
        state.heap_used -= len.next_multiple_of(HEAP_UNIT);
        Ok(())
    }

    pub fn near_on_heap(&self, address: u64) -> Option<Arc<Buffer>> {
        self.state().heap.near(address).cloned()
    }

    /// The buffer that holds `len` bytes at `address`, and where they are in it. There is none for no bytes.
    fn range(&self, address: u64, len: usize) -> Result<Option<Span>, MemoryError> {
        if len == 0 {
            return Ok(None);
        }
        let buffer = self.state().buffers.near(address).cloned();
        let inside = buffer.and_then(|buffer| {
            let offset = address.checked_sub(buffer.address)? as usize;
            let bytes = offset..offset.checked_add(len)?;
            (bytes.end <= buffer.len).then_some(Span { buffer, bytes })
        });
        inside
            .map(Some)
            .ok_or(MemoryError::OutOfBounds { address, len })
    }

    fn note_write(&self, to: &Span) {
        if self.follows(&to.buffer) {
            to.buffer.written().insert(to.bytes.clone());
        }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        if let Some(to) = self.range(address, bytes.len())? {
            // SAFETY: `range` checked the length, and no slice can point into a buffer.
            unsafe { to.host().copy_from(bytes.as_ptr(), bytes.len()) };
            self.note_write(&to);
        }
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryError> {
        if let Some(from) = self.range(address, bytes.len())? {
            // SAFETY: `range` checked the length, and buffers are initialised when allocated.
            unsafe { from.host().copy_to(bytes.as_mut_ptr(), bytes.len()) };
        }
        Ok(())
    }

    pub fn fill(&self, address: u64, byte: u8, len: usize) -> Result<(), MemoryError> {
        if let Some(to) = self.range(address, len)? {
            // SAFETY: `range` checked the length.
            unsafe { to.host().write_bytes(byte, len) };
            self.note_write(&to);
        }
        Ok(())
    }

    pub fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), MemoryError> {
        let Some((to, from)) = self.range(to, len)?.zip(self.range(from, len)?) else {
            return Ok(());
        };
        // SAFETY: `range` checked both lengths, and this copy allows an overlap.
        unsafe { to.host().copy_from(from.host(), len) };
        if self.follows(&to.buffer) {
            let gaps = match self.follows(&from.buffer) {
                true => from.buffer.written().gaps(from.bytes.clone()),
                false => Vec::new(),
            };
            let moved = |offset: usize| offset - from.bytes.start + to.bytes.start;
            let mut written = to.buffer.written();
            written.insert(to.bytes.clone());
            for gap in gaps {
                written.remove(moved(gap.start)..moved(gap.end), to.buffer.len);
            }
        }
        Ok(())
    }

    pub fn declare_padding(
        &self,
        address: u64,
        len: usize,
        element: &[bool],
    ) -> Result<(), MemoryError> {
        if let Some(Span { buffer, bytes }) = self.range(address, len)? {
            buffer.written().declare_padding(bytes, element);
        }
        Ok(())
    }
}

/// Some bytes that are inside a buffer.
struct Span {
    buffer: Arc<Buffer>,
    bytes: Range<usize>,
}

impl Span {
    fn host(&self) -> *mut u8 {
        self.buffer.host().wrapping_add(self.bytes.start)
    }
}
