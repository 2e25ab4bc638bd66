//! What a kernel tells the compiler, and asks of it; see `warpsmith_abi::annotations`.
//!
//! On the host there is no such compiler, so each query returns its conservative answer.

#[cfg(target_arch = "nvptx64")]
use warpsmith_abi::annotations::*;

/// Makes it a build error to get here in a kernel that lacks the option for this `Feature`.
macro_rules! needs {
    ($feature:ident) => {{
        #[cfg(target_arch = "nvptx64")]
        warpsmith_abi::annotations::warpsmith_needs(
            const { warpsmith_abi::Feature::$feature as u32 },
        );
        #[cfg(not(target_arch = "nvptx64"))]
        let _ = warpsmith_abi::Feature::$feature;
    }};
}
pub(crate) use needs;

/// Whether the code is being compiled for this `Target` or a later one. A kernel that asks is compiled once for
/// each answer, and each device gets the code that suits it.
macro_rules! target_is_at_least {
    ($target:ident) => {{
        const _VERSION: u32 = warpsmith_abi::Target::$target.version();
        #[cfg(target_arch = "nvptx64")]
        let answer = warpsmith_abi::annotations::warpsmith_target_is_at_least(_VERSION);
        #[cfg(not(target_arch = "nvptx64"))]
        let answer = false;
        answer
    }};
}
pub(crate) use target_is_at_least;

/// Keeps the loop that starts with this from being unrolled any further.
#[inline(always)]
pub fn keep_rolled() {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_keep_rolled();
}

/// The shared memory whose size the launch gives.
#[inline(always)]
pub fn dynamic_shared_start() -> *mut u8 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_dynamic_shared_start();
    #[cfg(not(target_arch = "nvptx64"))]
    crate::hardware::gpu_only()
}

/// The copy in constant memory of what `_source`, a parameter of the kernel, points to.
#[inline(always)]
pub fn constant_copy<T>(_source: u64) -> *const T {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_constant_copy(_source, size_of::<T>(), align_of::<T>()).cast();
    #[cfg(not(target_arch = "nvptx64"))]
    crate::hardware::gpu_only()
}

/// The generic address of the tensor map that is to take the place of `_slot`, a parameter of the kernel.
#[inline(always)]
pub fn tensor_map(_slot: u64) -> u64 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_tensor_map(_slot) as u64;
    #[cfg(not(target_arch = "nvptx64"))]
    crate::hardware::gpu_only()
}

/// The record that a panic fills.
#[inline(always)]
pub fn fault_record() -> *mut u8 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_load_fault_record();
    #[cfg(not(target_arch = "nvptx64"))]
    crate::hardware::gpu_only()
}

/// The number that identifies the launch.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn launch_tag() -> u64 {
    warpsmith_load_launch_tag()
}

/// Returns true only in a specialised entry, which the launcher picks when `condition` holds. The launcher can evaluate
/// a condition that depends only on the parameters and the shape of the launch.
#[inline(always)]
pub fn launcher_checked(_condition: bool) -> bool {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_launcher_checked(_condition);
    #[cfg(not(target_arch = "nvptx64"))]
    false
}

/// Promises that `index` is in `start..end`. The launcher can then make, once for all threads, the bounds
/// checks that follow from it.
///
/// # Safety
///
/// It must be true.
#[inline(always)]
pub unsafe fn is_within(_index: usize, _start: usize, _end: usize) {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_is_within(_index, _start, _end);
}

/// Marks a y or z position that is used only to compute a linear index. If a kernel has no other use for that axis, it
/// is probably launched without it, and so the compiler makes a faster entry for that case.
#[inline(always)]
pub fn flattened(position: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_flattened(position);
    #[cfg(not(target_arch = "nvptx64"))]
    position
}

/// Marks the address of a volatile access to a cell. The compiler makes it a plain one where a race can do no harm.
#[inline(always)]
pub fn cell<T>(address: *const T) -> *mut T {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_cell(address.cast_mut().cast()).cast();
    #[cfg(not(target_arch = "nvptx64"))]
    address.cast_mut()
}

/// Whether some thread of this kernel may return while others have yet to reach a barrier or a warp operation. If so,
/// the code that runs after the kernel's body must not use barriers or warp operations.
#[inline(always)]
pub fn may_end_apart() -> bool {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_may_end_apart();
    // The host has no divergence analysis, so assume the worst.
    #[cfg(not(target_arch = "nvptx64"))]
    true
}

/// True only if the compiler can prove that every thread of the block reaches this point, unless it has panicked.
#[inline(always)]
pub fn whole_block_is_here() -> bool {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_whole_block_is_here();
    #[cfg(not(target_arch = "nvptx64"))]
    false
}

/// As [`whole_block_is_here`], for the threads of this one's group of so many lanes.
#[inline(always)]
pub fn whole_group_is_here(_lanes: u32) -> bool {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_whole_group_is_here(_lanes);
    #[cfg(not(target_arch = "nvptx64"))]
    false
}

/// Tells the compiler that `value` is uniform across this thread's group of `lanes` lanes, and returns it.
#[inline(always)]
pub fn of_group(value: u32, _lanes: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_of_group(value, _lanes);
    #[cfg(not(target_arch = "nvptx64"))]
    value
}

/// Says that `index` is the thread's number in its block, so that `index / 32` is the same for a whole warp.
#[inline(always)]
pub fn numbers_lanes(_index: u32) {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_numbers_lanes(_index);
}

/// Says that `index` is the thread's number in the launch.
#[inline(always)]
pub fn numbers_threads(_index: usize) {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_numbers_threads(_index);
}

/// Marks each execution of a `shared!`, so that the compiler can refuse a second one while the array is in use. Returns
/// `array`.
#[inline(always)]
pub fn declares(array: *mut u8) -> *mut u8 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_declares(array);
    #[cfg(not(target_arch = "nvptx64"))]
    array
}

/// The dynamic shared memory, for the stages of warp groups. The compiler refuses a kernel that comes here twice, or
/// that has another use for that memory.
#[inline(always)]
pub fn stage_memory() -> *mut u8 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_stage_memory();
    #[cfg(not(target_arch = "nvptx64"))]
    crate::hardware::gpu_only()
}

/// Marks the number of this thread's warp group, which is the same for all its threads, and gives it back.
#[inline(always)]
pub fn warp_group_index(index: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_warp_group_index(index);
    #[cfg(not(target_arch = "nvptx64"))]
    index
}

/// Makes it a build error unless all threads of a warp group come here, with the same value.
#[inline(always)]
pub fn same_in_warp_group(_value: u32) {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_same_in_warp_group(_value);
}

/// Returns `is_whole`, the result of counting a warp group's threads. Where no thread can have panicked, the compiler
/// removes the count and returns 1.
#[inline(always)]
pub fn roll_call(is_whole: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    return warpsmith_roll_call(is_whole);
    #[cfg(not(target_arch = "nvptx64"))]
    is_whole
}
