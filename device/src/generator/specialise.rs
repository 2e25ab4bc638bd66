//! What a kernel tells the link step, so that it can make a second, faster entry for common launches.

#[cfg(warpsmith_generator = "stock")]
unsafe extern "C" {
    safe fn warpsmith_launcher_checked(condition: bool) -> bool;
    safe fn warpsmith_is_within(index: usize, start: usize, end: usize);
}

/// True only in an entry that the launcher chooses when `condition` holds. It can work that out if the
/// condition depends on nothing but the parameters and the shape of the launch.
#[inline(always)]
pub fn launcher_checked(_condition: bool) -> bool {
    #[cfg(warpsmith_generator = "stock")]
    return warpsmith_launcher_checked(_condition);
    #[cfg(not(warpsmith_generator = "stock"))]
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
    #[cfg(warpsmith_generator = "stock")]
    warpsmith_is_within(_index, _start, _end);
}
