//! Kernels that take tensor maps. They copy with inline PTX, so that they test the maps and nothing else.

#![allow(unsafe_code)]

use warpsmith::prelude::*;
use warpsmith::ptx;

/// The shared memory that a launch needs: a panel, room to align it, and an mbarrier.
pub const SHARED_BYTES: usize = 1024 + PANEL_ROOM as usize + 8;
const PANEL_ROOM: u32 = 4096;

/// Loads the box of `bytes` at `corner` of a map of `D` dimensions, and gives its address in shared memory.
///
/// # Safety
///
/// One thread of a block may call this, once. The box must fit in `PANEL_ROOM`.
#[inline(always)]
unsafe fn load<const D: usize>(map: u64, corner: [i32; 5], bytes: usize) -> u32 {
    let start: u64;
    let [x, y, z, v, w] = corner;
    // SAFETY: the caller's promise, and the launch gives `SHARED_BYTES`.
    unsafe {
        let generic = dynamic_shared::<u8>().as_ptr() as u64;
        ptx!("cvta.to.shared.u64 {}, {};", out(reg64) start, in(reg64) generic, options(pure, nomem));
        let panel = (start as u32).next_multiple_of(1024);
        let barrier = panel + PANEL_ROOM;
        ptx!(
            "mbarrier.init.shared.b64 [{0}], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [{0}], {1};",
            in(reg32) barrier, in(reg32) bytes as u32,
        );
        match D {
            2 => ptx!(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {{{}, {}}}], [{}];",
                in(reg32) panel, in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) barrier,
            ),
            _ => ptx!(
                "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {{{}, {}, {}, {}, {}}}], [{}];",
                in(reg32) panel, in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) v, in(reg32) w, in(reg32) barrier,
            ),
        }
        let mut has_landed = 0u32;
        while has_landed == 0 {
            ptx!(
                "{{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [{1}], 0; selp.u32 {0}, 1, 0, p; }}",
                out(reg32) has_landed, in(reg32) barrier,
            );
        }
        panel
    }
}

/// Gives the words of the panel at `corner` as they lie in shared memory, and the tensor's shape.
#[kernel(target = 90, block = 1, instances(
    <u8, 2, 8, 256>, <u16, 2, 16, 32>, <f32, 2, 16, 8>, <u64, 5, 3, 6>
))]
pub fn read_panel<T: Plain, const D: usize, const ROWS: usize, const COLUMNS: usize>(
    odd: u8,
    map: TensorMap<T, D, ROWS, COLUMNS>,
    corner: [i32; 5],
    words: Cells<u32>,
    shape: Cells<usize>,
) {
    // SAFETY: there is one thread, and the test gives as many words as the box has.
    let panel = unsafe { load::<D>(map.address(), corner, 4 * words.len()) };
    for i in 0..words.len() {
        let word: u32;
        // SAFETY: it is within the box, which has landed.
        unsafe { ptx!("ld.shared.u32 {}, [{}];", out(reg32) word, in(reg32) panel + 4 * i as u32) };
        words.set(i, word);
    }
    for (axis, extent) in map.shape().into_iter().enumerate() {
        shape.set(axis, extent + usize::from(odd));
    }
}

#[derive(Parameter)]
pub struct Sources<'a> {
    pub even: TensorMap<'a, u32, 2, 8, 32>,
    pub odd: TensorMap<'a, u32, 2, 8, 32>,
}

/// Each block copies a tile from one of the sources, which it chooses at run time.
#[kernel(target = "sm_90a", block = 1, cluster = 2)]
pub fn interleave_tiles(sources: Sources, to: TensorMapMut<u32, 2, 8, 32>, fails: bool) {
    assert!(!fails, "it was told to fail");
    let [column, row, _] = block::position();
    let from = if cluster::rank() == 0 {
        sources.even
    } else {
        sources.odd
    };
    let (x, y) = (32 * column as i32, 8 * row as i32);
    // SAFETY: there is one thread, and no other block stores this tile.
    unsafe {
        let panel = load::<2>(from.address(), [x, y, 0, 0, 0], 8 * 32 * 4);
        ptx!(
            "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [{}, {{{}, {}}}], [{}]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            in(reg64) to.address(), in(reg32) x, in(reg32) y, in(reg32) panel,
        );
    }
}
