//! Loops that are unrolled completely.

/// Unrolls a loop completely, like CUDA's `#pragma unroll`, so that an array indexed by the loop's variable stays in
/// registers.
///
/// The loop runs from 0 to a constant of at most 32. Unlike the count of `unroll!`, that constant can be a const
/// parameter.
///
/// ```
/// # use warpsmith_device::unrolled;
/// let mut squares = [0; 4];
/// unrolled!(for i in 0..4 => squares[i] = i * i);
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
///
/// The body is a closure, so it has no `break` or `continue`, and `return` ends one pass.
#[macro_export]
macro_rules! unrolled {
    (for $index:pat in 0..$count:expr => $body:expr) => {
        $crate::each_index::<{ $count }>(
            #[inline(always)]
            |$index| $body,
        )
    };
}

/// Calls `body` with each index below `N`.
#[inline(always)]
pub fn each_index<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 32, "`unrolled!` makes at most 32 passes; nest two") };
    macro_rules! passes {
        ($($index:literal)*) => { $(if const { $index < N } { body($index) })* };
    }
    passes!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
}
