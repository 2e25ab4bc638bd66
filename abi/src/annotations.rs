//! The functions by which the device library tells the compiler something, or asks it something.
//!
//! They have no body. The compiler finds each call by the name in the constant beside the function, and
//! replaces it, so none is left in the PTX.

macro_rules! annotations {
    ($($(#[$doc:meta])* $constant:ident = fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        $($(#[$doc])* pub const $constant: &str = stringify!($name);)*

        /// The names of all of them.
        pub const ALL: &[&str] = &[$($constant),*];

        #[cfg(target_arch = "nvptx64")]
        unsafe extern "C" {
            $($(#[$doc])* pub safe fn $name $parameters $(-> $result)?;)*
        }
    };
}

annotations! {
    /// The address of an array in shared memory, with elements of this size. There is one array for each function that
    /// calls this, and that function's first argument is its length.
    SHARED = fn warpsmith_shared(size: usize, align: usize) -> *mut u8;
    /// The address of the shared memory whose size the launch gives.
    DYNAMIC_SHARED = fn warpsmith_dynamic_shared_start() -> *mut u8;
    /// The address of the copy in constant memory of what `source`, a parameter of the kernel, points to.
    CONSTANT_COPY = fn warpsmith_constant_copy(source: u64, size: usize, align: usize) -> *const u8;
    /// The generic address of the tensor map that is to take the place of `slot`, a parameter of the kernel.
    TENSOR_MAP = fn warpsmith_tensor_map(slot: u64) -> *const u8;
    /// Marks a run of a `shared!`, and gives back the address of its array.
    DECLARES = fn warpsmith_declares(array: *mut u8) -> *mut u8;
    /// Says that the kernel uses the [`Feature`](crate::Feature) with this number.
    NEEDS = fn warpsmith_needs(feature: u32);
    /// Whether the code is being compiled for this compute capability, times ten, or a later one.
    TARGET_IS_AT_LEAST = fn warpsmith_target_is_at_least(version: u32) -> bool;
    /// Keeps the loop that starts with this from being unrolled any further.
    KEEP_ROLLED = fn warpsmith_keep_rolled();
    /// The kernel's first hidden parameter: the address of the record that a panic fills.
    FAULT_RECORD = fn warpsmith_load_fault_record() -> *mut u8;
    /// Its second: the number that identifies the launch.
    LAUNCH_TAG = fn warpsmith_load_launch_tag() -> u64;
    /// Comes just before a thread exits early. In a kernel with clusters it becomes a call of [`LEAVE_CLUSTER`].
    BEFORE_EXIT = fn warpsmith_before_exit();
    /// True only in an entry that the launcher chooses when `condition` holds.
    LAUNCHER_CHECKED = fn warpsmith_launcher_checked(condition: bool) -> bool;
    /// Promises that `index` is in `start..end`.
    IS_WITHIN = fn warpsmith_is_within(index: usize, start: usize, end: usize);
    /// Gives back a position along y or z that is only a part of an index over all axes.
    FLATTENED = fn warpsmith_flattened(position: u32) -> u32;
    /// Gives back the address of a volatile access that is one only because other threads may write there.
    CELL = fn warpsmith_cell(address: *mut u8) -> *mut u8;
    /// Whether a thread may return while others are yet to reach a barrier or a warp operation.
    MAY_END_APART = fn warpsmith_may_end_apart() -> bool;
    /// True only where the compiler can see that every thread of the block comes, unless it has panicked.
    WHOLE_BLOCK = fn warpsmith_whole_block_is_here() -> bool;
    /// The same for the threads of this one's group of so many lanes.
    WHOLE_GROUP = fn warpsmith_whole_group_is_here(lanes: u32) -> bool;
    /// Gives back a value that is the same throughout this thread's group of so many lanes. As a member mask, it is
    /// that group's.
    OF_GROUP = fn warpsmith_of_group(value: u32, lanes: u32) -> u32;
    /// The address of the dynamic shared memory, for the one place in a kernel that splits its blocks into warp groups.
    STAGE_MEMORY = fn warpsmith_stage_memory() -> *mut u8;
    /// Gives back the number of this thread's warp group in its block.
    WARP_GROUP_INDEX = fn warpsmith_warp_group_index(index: u32) -> u32;
    /// Says that all threads of a warp group must come here, with this same value.
    SAME_IN_WARP_GROUP = fn warpsmith_same_in_warp_group(value: u32);
    /// Gives back 1 if a count has found a whole warp group, and otherwise 0. Where no thread can be missing it is 1, and
    /// the inline PTX that counts is removed.
    ROLL_CALL = fn warpsmith_roll_call(is_whole: u32) -> u32;
    /// Starts a product of so many `steps`. A factor is a descriptor for each step, or four words for each if it is in
    /// registers. The formats and the factors are numbered as in [`wgmma`](crate::wgmma).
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
    /// Waits for all products but the `newer` latest, of which none may be that of these sums.
    FINISH_PRODUCT = fn warpsmith_finish_product(
        sums: *mut f32,
        left: *const u8,
        columns: u32,
        steps_in_registers: u32,
        newer: u32
    );
    /// Says that `index` is the thread's number in its block.
    NUMBERS_LANES = fn warpsmith_numbers_lanes(index: u32);
}

/// The function of the device library in which a thread of a cluster ends.
pub const LEAVE_CLUSTER: &str = "warpsmith_leave_cluster";
