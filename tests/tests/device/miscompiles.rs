//! Each of these fails without its repair in the compiler.

use std::array::from_fn;

use warpsmith::Grid;
use warpsmith_tests::miscompiles::*;

use crate::device;

#[test]
fn the_guard_of_a_shift_sees_all_of_the_count() {
    let device = device();
    let counts = device.upload(&[4, 32, 64, 1 << 32, (1 << 32) + 4]).unwrap();
    let mut results = device.zeros(5).unwrap();
    guarded_shifts::launch(&device, Grid::linear(5), 0x100, &counts, &mut results).unwrap();
    let expected = [
        [0x1000, 0x10, 0x10],
        [1 << 40, 0, 0],
        [0; 3],
        [0; 3],
        [0; 3],
    ];
    assert_eq!(results.download().unwrap(), expected);
}

#[test]
fn an_index_wraps_where_it_is_narrowed() {
    let device = device();
    let table = device.upload(&[from_fn(|i| i as u32)]).unwrap();
    let keys = device.upload(&[0, 124, 125, 127]).unwrap();
    let mut results = device.zeros(4).unwrap();
    wrapping_index::launch(&device, Grid::linear(4), &table, &keys, &mut results).unwrap();
    let expected = [[131, 3, 6], [255, 127, 1], [0, 128, 0], [2, 130, 0]];
    assert_eq!(results.download().unwrap(), expected);
}

#[test]
fn a_choice_between_floats_takes_the_zeros_for_equal() {
    let device = device();
    let mut results = device.zeros(1).unwrap();
    smaller::launch(&device, Grid::linear(1), -0.0, 0, &mut results).unwrap();
    let bits = results.download().unwrap()[0].map(f32::to_bits);
    assert_eq!(bits, [0.0, 0.0, -0.0].map(f32::to_bits));
}

#[test]
fn the_least_i16_is_its_own_negative() {
    let device = device();
    let values = device.upload(&[i16::MIN, -7, 7]).unwrap();
    let mut results = device.zeros(3).unwrap();
    negations::launch(&device, Grid::linear(3), 0, &values, &mut results).unwrap();
    let expected = [[-32768, -32768, -32768, 32767], [7; 4], [-7, 7, -7, -7]];
    assert_eq!(results.download().unwrap(), expected);
}

#[test]
fn a_crc_in_a_wider_register_is_right() {
    let device = device();
    let mut results = device.zeros(4).unwrap();
    crc8::launch(&device, Grid::linear(4), &mut results).unwrap();
    assert_eq!(results.download().unwrap(), [0, 7, 14, 9]);
}
