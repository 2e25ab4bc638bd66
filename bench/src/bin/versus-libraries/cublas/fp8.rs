//! Products of fp8, which only cuBLASLt has. cuBLAS links to that library, and its handle serves for both.

use std::ffi::c_void;
use std::ptr;

use half::bf16;
use warpsmith::{Buffer, F8E4M3};

use super::api::Handle;
use super::{COMPUTE_32F, Cublas, TRANSPOSED, Type};
use crate::Result;

/// `CUBLASLT_MATMUL_DESC_TRANSA`.
const TRANSPOSE_A: i32 = 3;
/// `CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES`.
const MOST_WORKSPACE: i32 = 1;
/// The size of cuBLASLt's workspace that NVIDIA recommends for Hopper.
const WORKSPACE_BYTES: usize = 32 << 20;

/// `cublasLtMatmulHeuristicResult_t`, which starts with its algorithm.
type Choice = [u64; 12];
type SetAttribute = unsafe extern "C" fn(Handle, i32, *const c_void, usize) -> i32;
/// `cublasLtMatmul`. Each matrix is its address and its layout.
#[rustfmt::skip]
type Matmul = unsafe extern "C" fn(
    Handle, Handle, &f32, u64, Handle, u64, Handle, &f32, u64, Handle, u64, Handle,
    &Choice, u64, usize, *mut c_void,
) -> i32;
/// `cublasLtMatmulAlgoGetHeuristic`.
#[rustfmt::skip]
type Choose = unsafe extern "C" fn(
    Handle, Handle, Handle, Handle, Handle, Handle, Handle, i32, &mut Choice, &mut i32,
) -> i32;

/// C = A Bᵀ for square matrices by rows, the one layout that cuBLASLt takes for fp8 on Hopper. By default it
/// moves its partial sums to `f32`, as our kernel does.
///
/// Its few bytes of descriptors are never destroyed, since a run makes only one for each size.
pub struct Fp8Product<'a> {
    cublas: &'a Cublas,
    side: usize,
    matmul: Matmul,
    operation: Handle,
    layouts: [Handle; 2],
    choice: Choice,
    workspace: Buffer<u8>,
}

impl<'a> Fp8Product<'a> {
    pub fn new(cublas: &'a Cublas, side: usize) -> Result<Self> {
        let api = &cublas.api;
        macro_rules! call {
            ($name:literal as $signature:ty, $($argument:expr),*) => {
                api.succeeded($name, api.symbol::<$signature>($name)?($($argument),*))?
            };
        }
        let [mut operation, mut preference, mut factor, mut result] = [ptr::null_mut(); 4];
        let (mut choice, mut found, n) = (Choice::default(), 0, side as u64);
        // SAFETY: the signatures are those of `cublasLt.h`, and each attribute has the size that it gives there.
        #[rustfmt::skip]
        let matmul = unsafe {
            call!("cublasLtMatmulDescCreate" as unsafe extern "C" fn(&mut Handle, i32, Type) -> i32,
                &mut operation, COMPUTE_32F, Type::F32);
            call!("cublasLtMatmulDescSetAttribute" as SetAttribute,
                operation, TRANSPOSE_A, ptr::from_ref(&TRANSPOSED).cast(), 4);
            for (layout, element) in [(&mut factor, Type::E4m3), (&mut result, Type::Bf16)] {
                call!("cublasLtMatrixLayoutCreate" as unsafe extern "C" fn(&mut Handle, Type, u64, u64, u64) -> i32,
                    layout, element, n, n, n);
            }
            call!("cublasLtMatmulPreferenceCreate" as unsafe extern "C" fn(&mut Handle) -> i32, &mut preference);
            call!("cublasLtMatmulPreferenceSetAttribute" as SetAttribute,
                preference, MOST_WORKSPACE, ptr::from_ref(&WORKSPACE_BYTES).cast(), 8);
            call!("cublasLtMatmulAlgoGetHeuristic" as Choose,
                cublas.handle, operation, factor, factor, result, result, preference, 1, &mut choice, &mut found);
            api.symbol("cublasLtMatmul")?
        };
        if found == 0 {
            return Err("cuBLASLt has no product of fp8 for this size on this GPU".into());
        }
        let (layouts, workspace) = ([factor, result], cublas.device.empty(WORKSPACE_BYTES)?);
        Ok(Self {
            cublas,
            side,
            matmul,
            operation,
            layouts,
            choice,
            workspace,
        })
    }

    pub fn queue(&mut self, [a, b]: [&Buffer<F8E4M3>; 2], c: &mut Buffer<bf16>) -> Result {
        assert_eq!([a.len(), b.len(), c.len()], [self.side * self.side; 3]);
        let (device, [factor, result]) = (&self.cublas.device, self.layouts);
        let stream = device.raw_handles().ok_or("cuBLAS needs a GPU")?.stream;
        let (a, b, c) = (device.lend(a)?, device.lend(b)?, device.lend_mut(c)?);
        let workspace = device.lend_mut(&mut self.workspace)?;
        // cuBLASLt is column-major, so the operands are swapped and B comes first.
        // SAFETY: the buffers have the types and the sizes of the layouts.
        #[rustfmt::skip]
        let status = unsafe {
            (self.matmul)(
                self.cublas.handle, self.operation, &1.0, b.address(), factor, a.address(), factor,
                &0.0, c.address(), result, c.address(), result,
                &self.choice, workspace.address(), WORKSPACE_BYTES, stream,
            )
        };
        self.cublas.api.succeeded("cublasLtMatmul", status)
    }
}
