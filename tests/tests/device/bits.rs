//! Integer methods against the host's, and atomics in every ordering.

use proptest::prelude::*;
use warpsmith::Grid;
use warpsmith_tests::bits::*;

use crate::arithmetic::run;
use crate::device;

macro_rules! widths {
    ($($test:ident: $module:ident, $ty:ty;)*) => {$(
        #[test]
        fn $test() {
            let corners = [0, 1, 2, 64, !0, !1, <$ty>::MIN, <$ty>::MAX, <$ty>::MIN / 2, <$ty>::MAX / 2 + 1];
            let edges = corners.map(|a| corners.map(|b| [a, b]));
            let any_width = (any::<$ty>(), 0..<$ty>::BITS).prop_map(|(x, shift)| x >> shift);
            let random = [any_width.clone(), any_width];
            for (input, output) in run($module::each_methods::launch, edges.as_flattened(), random) {
                assert_eq!(output, $module::methods(input), "{input:?}");
            }
        }
    )*};
}

widths! {
    methods_of_u8: of_u8, u8;
    methods_of_i8: of_i8, i8;
    methods_of_u16: of_u16, u16;
    methods_of_i16: of_i16, i16;
    methods_of_u32: of_u32, u32;
    methods_of_i32: of_i32, i32;
    methods_of_u64: of_u64, u64;
    methods_of_i64: of_i64, i64;
    methods_of_u128: of_u128, u128;
    methods_of_i128: of_i128, i128;
}

#[test]
fn a_compare_exchange_takes_any_pair_of_orderings() {
    let device = device();
    let mut slots = device.upload(&[100; 256]).unwrap();
    exchange_in_every_ordering::launch(&device, Grid::linear(256), &mut slots).unwrap();
    assert_eq!(slots.download().unwrap(), [2 * (100 + 5 * 3); 256]);
}
