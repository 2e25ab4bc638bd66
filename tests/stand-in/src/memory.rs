//! Memory. A copy touches the host's side only when its stream is waited for, and a free does not
//! wait for anything.

use std::alloc::{self, Layout};
use std::slice;

use warpsmith_sim::{Gpu, MemoryError};

use crate::state::{Context, Handle};
use crate::status::{ILLEGAL_ADDRESS, INVALID_VALUE, OUT_OF_MEMORY, Status, require, violation};
use crate::work::Work;

pub const MEMORY_TYPE_DEVICE: u32 = 2;
/// A copy in two dimensions may fail for a pitch that the driver would not have chosen, so here it does.
const PITCH_ALIGNMENT: usize = 512;
/// Drivers are reported to call a huge pinned allocation invalid, and not to run out of memory.
const MOST_PINNED: usize = 1 << 36;

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct Memset {
    address: u64,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

/// One side of `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct Side3d {
    start_and_level: [usize; 4],
    pub memory_type: u32,
    pub host: usize,
    pub device: u64,
    pub array: usize,
    reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

impl Side3d {
    pub fn starts_at_origin(&self) -> bool {
        self.start_and_level == [0; 4] && self.reserved == 0
    }
}

#[repr(C)]
pub struct Copy3d {
    pub from: Side3d,
    pub to: Side3d,
    pub extents: [usize; 3],
}

/// One side of `CUDA_MEMCPY2D`.
#[repr(C)]
struct Side {
    x: usize,
    y: usize,
    memory_type: u32,
    host: usize,
    device: u64,
    array: usize,
    pitch: usize,
}

#[repr(C)]
struct Copy2d {
    from: Side,
    to: Side,
    width: usize,
    height: usize,
}

pub fn access(
    kind: &'static str,
    run: impl Fn(&Gpu) -> Result<(), MemoryError> + Send + Sync + 'static,
) -> Work {
    Work::new(kind, move |gpu| run(gpu).map_err(|_| ILLEGAL_ADDRESS))
}

pub fn copy(
    target: &Gpu,
    to: u64,
    source: &Gpu,
    from: u64,
    bytes: usize,
) -> Result<(), MemoryError> {
    let mut stage = vec![0; bytes];
    source
        .read(from, &mut stage)
        .and_then(|()| target.write(to, &stage))
}

fn pinned_layout(bytes: usize) -> Status<Layout> {
    Layout::from_size_align(bytes, 256).map_err(|_| OUT_OF_MEMORY)
}

impl Context {
    /// The start of the pinned allocation that `address` is in.
    fn pinned_at(&self, address: usize) -> Option<usize> {
        let (start, size) = self.pinned.range(..=address).next_back()?;
        (address < start + size).then_some(*start)
    }

    fn check_copy(&self, to: u64, from: u64, bytes: usize) -> Status {
        self.check_range(to, bytes)
            .and(self.check_range(from, bytes))?;
        if to.abs_diff(from) < bytes as u64 {
            violation("the two ranges of a copy overlap");
        }
        Ok(())
    }

    fn repeating(&self, address: u64, element: &[u8], count: usize) -> Status<Work> {
        self.check_range(address, element.len() * count)?;
        require(address.is_multiple_of(element.len() as u64), INVALID_VALUE)?;
        Ok(match *element {
            [byte] => access("memset", move |gpu| gpu.fill(address, byte, count)),
            _ => {
                let element = element.to_vec();
                access("memset", move |gpu| {
                    gpu.write(address, &element.repeat(count))
                })
            }
        })
    }

    pub fn setting(&self, memset: &Memset) -> Status<Work> {
        let is_sound = matches!(memset.element_size, 1 | 2 | 4) && memset.height == 1;
        require(is_sound, INVALID_VALUE)?;
        let element = &memset.value.to_le_bytes()[..memset.element_size as usize];
        self.repeating(memset.address, element, memset.width)
    }

    /// Each side is its first address and its pitch.
    fn copying_rows(&self, sides: [(u64, usize); 2], width: usize, height: usize) -> Status<Work> {
        let is_sound =
            |&(_, pitch): &(_, usize)| pitch >= width && pitch.is_multiple_of(PITCH_ALIGNMENT);
        require(height == 1 || sides.iter().all(is_sound), INVALID_VALUE)?;
        let starts = |row| sides.map(|(first, pitch)| first + (row * pitch) as u64);
        let rows: Vec<_> = (0..height).map(starts).collect();
        rows.iter()
            .try_for_each(|&[to, from]| self.check_copy(to, from, width))?;
        let run = move |gpu: &Gpu| {
            rows.iter()
                .try_for_each(|&[to, from]| copy(gpu, to, gpu, from, width))
        };
        Ok(access("copy", run))
    }

    /// Of the copies in three dimensions between buffers, the runtime asks only for these.
    pub fn copying_plane(&self, Copy3d { from, to, extents }: &Copy3d) -> Status<Work> {
        let is_plain =
            |side: &Side3d| side.memory_type == MEMORY_TYPE_DEVICE && side.starts_at_origin();
        require(
            is_plain(from) && is_plain(to) && extents[2] == 1,
            INVALID_VALUE,
        )?;
        self.copying_rows(
            [to, from].map(|side| (side.device, side.pitch)),
            extents[0],
            extents[1],
        )
    }
}

calls! {
    fn cuMemGetInfo_v2(driver, free: *mut u64, total: *mut u64) {
        let context = driver.context()?;
        (*free, *total) = (context.room(), context.gpu.properties().memory);
        Ok(())
    }

    fn cuMemAlloc_v2(driver, address: *mut u64, bytes: usize) {
        let context = driver.context()?;
        require(bytes > 0, INVALID_VALUE)?;
        require(bytes as u64 <= context.room(), OUT_OF_MEMORY)?;
        *address = context.gpu.allocate(bytes).map_err(|_| OUT_OF_MEMORY)?;
        context.allocations.insert(*address, bytes);
        Ok(())
    }

    fn cuMemFree_v2(driver, address: u64) {
        let context = driver.context()?;
        let bytes = context.allocations.remove(&address).ok_or(INVALID_VALUE)?;
        context.return_to_pool(address, bytes);
        context.gpu.free(address).map_err(|_| INVALID_VALUE)
    }

    fn cuMemHostAlloc(driver, start: *mut *mut u8, bytes: usize, flags: u32) {
        let context = driver.context()?;
        require((1..=MOST_PINNED).contains(&bytes) && flags == 0, INVALID_VALUE)?;
        *start = alloc::alloc(pinned_layout(bytes)?);
        require(!(*start).is_null(), OUT_OF_MEMORY)?;
        (*start).write_bytes(0xcd, bytes);
        context.pinned.insert(*start as usize, bytes);
        Ok(())
    }

    fn cuMemFreeHost(driver, start: *mut u8) {
        let context = driver.context()?;
        let bytes = context.pinned.remove(&(start as usize)).ok_or(INVALID_VALUE)?;
        if context.is_needed(start as usize) {
            violation("pinned memory was freed under a copy");
        }
        pinned_layout(bytes).map(|layout| alloc::dealloc(start, layout))
    }

    fn cuMemsetD8Async(driver, address: u64, byte: u8, bytes: usize, stream: Handle) {
        let context = driver.context()?;
        context.enqueue(stream, context.repeating(address, &[byte], bytes)?)
    }

    fn cuMemsetD32Async(driver, address: u64, word: u32, count: usize, stream: Handle) {
        let context = driver.context()?;
        context.enqueue(stream, context.repeating(address, &word.to_le_bytes(), count)?)
    }

    fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: *const u8, bytes: usize, stream: Handle) {
        let (context, from) = (driver.context()?, from as usize);
        context.check_range(to, bytes)?;
        let work = access("upload", move |gpu| gpu.write(to, slice::from_raw_parts(from as *const u8, bytes)));
        context.enqueue(stream, Work { needs: context.pinned_at(from), ..work })
    }

    fn cuMemcpyDtoHAsync_v2(driver, to: *mut u8, from: u64, bytes: usize, stream: Handle) {
        let (context, to) = (driver.context()?, to as usize);
        context.check_range(from, bytes)?;
        let work = access("download", move |gpu| gpu.read(from, slice::from_raw_parts_mut(to as *mut u8, bytes)));
        context.enqueue(stream, Work { needs: context.pinned_at(to), ..work })
    }

    fn cuMemcpyDtoDAsync_v2(driver, to: u64, from: u64, bytes: usize, stream: Handle) {
        let context = driver.context()?;
        context.enqueue(stream, context.copying_rows([(to, 0), (from, 0)], bytes, 1)?)
    }

    fn cuMemcpy2DAsync_v2(driver, description: *const Copy2d, stream: Handle) {
        let (context, Copy2d { from, to, width, height }) = (driver.context()?, &*description);
        let is_sound = |side: &Side| side.memory_type == MEMORY_TYPE_DEVICE && side.pitch >= side.x + width;
        require(is_sound(from) && is_sound(to), INVALID_VALUE)?;
        let sides = [to, from].map(|side| (side.device + (side.y * side.pitch + side.x) as u64, side.pitch));
        context.enqueue(stream, context.copying_rows(sides, *width, *height)?)
    }

    fn cuMemcpyPeerAsync(driver, to: u64, to_context: Handle, from: u64, from_context: Handle, bytes: usize, stream: Handle) {
        let mut gpu = |context, address| {
            let context = driver.context_of(context)?;
            context.check_range(address, bytes).map(|()| context.gpu.clone())
        };
        let (target, source) = (gpu(to_context, to)?, gpu(from_context, from)?);
        driver.context()?.enqueue(stream, access("peer copy", move |_| copy(&target, to, &source, from, bytes)))
    }
}
