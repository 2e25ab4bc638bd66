pub type Quad = u128;

#[track_caller]
pub fn gpu_only() -> ! {
    panic!("this function works only in a launched kernel; it was called on the host")
}

pub fn thread_position() -> [u32; 3] {
    gpu_only()
}

pub use {
    thread_position as block_position, thread_position as block_shape,
    thread_position as grid_shape,
};

#[inline]
pub fn high_product(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

pub fn barrier() {
    gpu_only()
}

pub use {barrier as warp_barrier, matching as barrier_count};

pub fn ballot(_vote: bool) -> u32 {
    gpu_only()
}

pub fn matching(_value: u32) -> u32 {
    gpu_only()
}

pub fn shuffle<const MODE: u8>(_value: u32, _operand: u32) -> u32 {
    gpu_only()
}
