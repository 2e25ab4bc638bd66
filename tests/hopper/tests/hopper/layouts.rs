//! The descriptors of every swizzle and transpose address the right elements.

use half::{bf16, f16};
use warpsmith::{F8E4M3, F8E5M2, Result};
use warpsmith_hopper_tests::layouts as kernels;

use crate::{Matrix, device, grid};

macro_rules! products {
    ($($name:ident($a:ident: $A:path [$a_rows:literal, $a_columns:literal], $b:ident: $B:path [$b_rows:literal, $b_columns:literal])
        { $expected:expr })*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let device = device();
            let ($a, $b) = (Matrix::random(1, $a_rows, $a_columns), Matrix::random(2, $b_rows, $b_columns));
            let expected = $expected;
            let mut c = device.empty(expected.values.len())?;
            kernels::$name::launch(
                &device,
                grid(1, 256, 96 << 10),
                (&$a.upload(&device, $A)?, $a.shape),
                (&$b.upload(&device, $B)?, $b.shape),
                (&mut c, expected.shape),
            )?;
            assert_eq!(c.download()?, expected.values);
            Ok(())
        }
    )*};
}

products! {
    wide_rows(a: f16::from_f32 [64, 128], b: f16::from_f32 [48, 128]) { a.times(&b.transposed()) }
    wide_columns(a: bf16::from_f32 [32, 64], b: bf16::from_f32 [32, 128]) { a.transposed().times(&b) }
    rows_and_columns_of_64_bytes(a: f16::from_f32 [64, 32], b: f16::from_f32 [32, 32]) { a.times(&b) }
    rows_and_columns_of_32_bytes(a: bf16::from_f32 [64, 16], b: bf16::from_f32 [16, 16]) { a.times(&b) }
    parts(a: f16::from_f32 [128, 192], b: f16::from_f32 [96, 128]) {
        a.part([64, 48], [64, 48]).times(&b.part([48, 64], [48, 64]))
    }
    single(a: f32::from [64, 64], b: f32::from [16, 64]) { a.times(&b.transposed()) }
    bytes(a: F8E4M3::from_f32 [64, 64], b: F8E5M2::from_f32 [32, 64]) { a.times(&b.transposed()) }
}
