//! Annotations: the intrinsics through which the device library passes facts to the compiler, or asks it questions.
//!
//! The functions have no body. The compiler finds their calls by name, using the constant that is declared with
//! each function, and replaces every call, so none is left in the PTX.

macro_rules! annotations {
    ($($(#[$doc:meta])* $constant:ident = fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        $($(#[$doc])* pub const $constant: &str = stringify!($name);)*

        /// The names of all annotations.
        pub const ALL: &[&str] = &[$($constant),*];

        #[cfg(target_arch = "nvptx64")]
        unsafe extern "C" {
            $($(#[$doc])* pub safe fn $name $parameters $(-> $result)?;)*
        }
    };
}

annotations! {
    /// Returns the address of an array in shared memory, whose elements have this size and alignment. The compiler
    /// creates one array for each calling function, and takes the array's length from that function's first
    /// argument.
    SHARED = fn warpsmith_shared(size: usize, align: usize) -> *mut u8;
    /// Returns the address of the dynamic shared memory.
    DYNAMIC_SHARED = fn warpsmith_dynamic_shared_start() -> *mut u8;
    /// Returns the address of a copy in constant memory of the value that `source` points to. `source` must be a
    /// parameter of the kernel.
    CONSTANT_COPY = fn warpsmith_constant_copy(source: u64, size: usize, align: usize) -> *const u8;
    /// Makes the compiler replace the kernel's parameter `slot` with a tensor map, and returns the map's generic
    /// address.
    TENSOR_MAP = fn warpsmith_tensor_map(slot: u64) -> *const u8;
    /// Marks the place where a `shared!` declaration executes, and returns the array's address unchanged.
    DECLARES = fn warpsmith_declares(array: *mut u8) -> *mut u8;
    /// Says that the kernel uses the [`Feature`](crate::Feature) with this number.
    NEEDS = fn warpsmith_needs(feature: u32);
    /// Whether the code is being compiled for this compute capability, times ten, or a later one.
    TARGET_IS_AT_LEAST = fn warpsmith_target_is_at_least(version: u32) -> bool;
    /// Stops further unrolling of the loop whose body starts with this call.
    KEEP_ROLLED = fn warpsmith_keep_rolled();
    /// Returns the kernel's first hidden parameter: the address of the fault record, which a panic fills.
    FAULT_RECORD = fn warpsmith_load_fault_record() -> *mut u8;
    /// Returns the kernel's second hidden parameter: the tag that identifies the launch.
    LAUNCH_TAG = fn warpsmith_load_launch_tag() -> u64;
    /// Comes just before a thread exits early. In a kernel with clusters it becomes a call of [`LEAVE_CLUSTER`].
    BEFORE_EXIT = fn warpsmith_before_exit();
    /// Asks for the launcher to check `condition`. Returns true only in an entry that is launched only when the
    /// condition holds.
    LAUNCHER_CHECKED = fn warpsmith_launcher_checked(condition: bool) -> bool;
    /// Promises that `index` is in `start..end`.
    IS_WITHIN = fn warpsmith_is_within(index: usize, start: usize, end: usize);
    /// Marks a position along y or z that is used only to build a linear index over all axes, and returns it
    /// unchanged. The kernel is then probably launched without that axis, and gets an entry for that case.
    FLATTENED = fn warpsmith_flattened(position: u32) -> u32;
    /// Marks an access that is volatile only because other threads may write the address, and returns the address
    /// unchanged. The compiler makes the access a plain one where a race can do no harm.
    CELL = fn warpsmith_cell(address: *mut u8) -> *mut u8;
    /// Whether a thread may return while others are yet to reach a barrier or a warp operation.
    MAY_END_APART = fn warpsmith_may_end_apart() -> bool;
    /// True only if the compiler can prove that every thread of the block that has not panicked reaches this call.
    WHOLE_BLOCK = fn warpsmith_whole_block_is_here() -> bool;
    /// Like `warpsmith_whole_block_is_here`, for the threads in this thread's group of `lanes` lanes. The answer counts
    /// only if the block consists of whole groups.
    WHOLE_GROUP = fn warpsmith_whole_group_is_here(lanes: u32) -> bool;
    /// Marks a value as uniform across this thread's group of `lanes` lanes, and returns it unchanged. If the value
    /// is used as a member mask, it is that group's mask.
    OF_GROUP = fn warpsmith_of_group(value: u32, lanes: u32) -> u32;
    /// Returns the address of the dynamic shared memory, for the one place in a kernel that splits its blocks into
    /// warp groups.
    STAGE_MEMORY = fn warpsmith_stage_memory() -> *mut u8;
    /// Marks `index` as the number of this thread's warp group in its block, and returns it unchanged.
    WARP_GROUP_INDEX = fn warpsmith_warp_group_index(index: u32) -> u32;
    /// Says that all threads of a warp group must reach this call, with the same `value`.
    SAME_IN_WARP_GROUP = fn warpsmith_same_in_warp_group(value: u32);
    /// Takes the result of a run-time check that all threads of a warp group are present, as 1 or 0, and returns
    /// it. If no thread can be missing, the compiler substitutes 1 and removes the inline PTX of the check.
    ROLL_CALL = fn warpsmith_roll_call(is_whole: u32) -> u32;
    /// Starts an asynchronous matrix product of `steps` `wgmma` instructions. Each factor points to one descriptor
    /// for each step, or to four words for each step if the factor is in registers. The formats and the factors are
    /// numbered as in [`wgmma`](crate::wgmma).
    START_PRODUCT = fn warpsmith_start_product(
        sums: *mut f32,
        left: *const u8,
        right: *const u64,
        columns: u32,
        steps: u32,
        left_format: u32,
        right_format: u32,
        left_factor: u32,
        right_factor: u32,
        adds: u32
    );
    /// Waits for all matrix products except the latest `newer`. The product that writes `sums` must not be among
    /// those latest.
    FINISH_PRODUCT = fn warpsmith_finish_product(
        sums: *mut f32,
        left: *const u8,
        columns: u32,
        steps_in_registers: u32,
        newer: u32
    );
    /// Says that `index` is the thread's number in its block, so that `index / 32` is uniform across a warp.
    NUMBERS_LANES = fn warpsmith_numbers_lanes(index: u32);
    /// Says that `index` is the thread's number in the launch. `index / 32` is then uniform across a warp if the block
    /// consists of whole warps.
    NUMBERS_THREADS = fn warpsmith_numbers_threads(index: usize);
}

/// The name of the device library's function through which a thread in a cluster exits early.
pub const LEAVE_CLUSTER: &str = "warpsmith_leave_cluster";
