//! Tests fusing with `a * a + c`, on values whose result is just the rounding error of the product.

use warpsmith::Grid;
use warpsmith_tests::fusion::*;

use crate::device;

#[test]
fn fusing_is_on_unless_a_kernel_turns_it_off() {
    let device = device();
    let (a, c, lost) = (
        1.0 + 0.5f32.powi(12),
        -1.0 - 0.5f32.powi(11),
        0.5f32.powi(24),
    );
    let mut results = device.zeros(1).unwrap();
    multiply_add::launch(&device, Grid::linear(1), [a, a, c], &mut results).unwrap();
    assert_eq!(results.download().unwrap(), [[lost, lost]]);
    multiply_add_apart::launch(&device, Grid::linear(1), [a, a, c], &mut results).unwrap();
    assert_eq!(results.download().unwrap(), [[0.0, lost]]);
}

#[test]
fn turning_it_off_reaches_through_calls_and_pointers() {
    let device = device();
    let (a, c) = (1.0 + 0.5f64.powi(27), -1.0 - 0.5f64.powi(26));
    assert_ne!(a.mul_add(a, c), 0.0);
    let mut results = device.upload(&[1.0; 3]).unwrap();
    calls_apart::launch(&device, Grid::linear(3), a, c, &mut results).unwrap();
    assert_eq!(results.download().unwrap(), [0.0; 3]);
}
