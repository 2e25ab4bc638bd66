use core::arch::nvptx;

/// Four words that are loaded and stored by one instruction.
#[derive(Clone, Copy)]
#[repr(simd)]
pub struct Quad([u32; 4]);

// Intrinsics and not inline PTX, so that LLVM knows that they are convergent.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.mulhi.ui"]
    pub safe fn high_product(a: u32, b: u32) -> u32;
    #[link_name = "llvm.nvvm.barrier0"]
    safe fn barrier0();
    #[link_name = "llvm.nvvm.barrier0.popc"]
    pub safe fn barrier_count(vote: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub safe fn warp_barrier(lanes: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub safe fn ballot(lanes: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    pub safe fn matching(lanes: u32, value: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_from(lanes: u32, value: u32, lane: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(lanes: u32, value: u32, distance: u32, first_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(lanes: u32, value: u32, distance: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(lanes: u32, value: u32, mask: u32, last_lane: u32) -> u32;
}

macro_rules! registers {
    ($($name:ident: $($axis:ident)*;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            // SAFETY: reading a special register has no precondition.
            unsafe { [$(nvptx::$axis() as u32),*] }
        }
    )*};
}

registers! {
    thread_position: _thread_idx_x _thread_idx_y _thread_idx_z;
    block_position: _block_idx_x _block_idx_y _block_idx_z;
    block_shape: _block_dim_x _block_dim_y _block_dim_z;
    grid_shape: _grid_dim_x _grid_dim_y _grid_dim_z;
}

#[inline(always)]
pub fn barrier() {
    barrier0();
}

/// A shuffle within each aligned run of `width` lanes.
#[inline(always)]
pub fn shuffle<const MODE: u8>(lanes: u32, value: u32, operand: u32, width: u32) -> u32 {
    // The last operand of `shfl` has the segment mask from bit 8 on: the bits of a lane's number that identify its run.
    // Its low bits are the bound on the source lane, which the hardware restricts to the run.
    let runs = 32u32.wrapping_sub(width) << 8;
    match MODE {
        super::FROM => shuffle_from(lanes, value, operand, runs | 31),
        super::UP => shuffle_up(lanes, value, operand, runs),
        super::DOWN => shuffle_down(lanes, value, operand, runs | 31),
        _ => shuffle_xor(lanes, value, operand, runs | 31),
    }
}
