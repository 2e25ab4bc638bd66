//! Compiles the products of `cuda/cutlass.cu`, and has CUTLASS's own host code plan their launches.

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, OnceLock};

use warpsmith::tensor_map::Description;
use warpsmith_build::machine_code::Kernel;

use super::{cached, installed};
use crate::toolkit::{self, Build, Error};

const SOURCES: [&str; 2] = [
    include_str!("../../cuda/cutlass.cu"),
    include_str!("../../cuda/runtime.cpp"),
];
/// nvcc's options. Assertions are off, because they put calls in the main loop, and `ptxas` then serialises
/// `wgmma`.
const OPTIONS: [&str; 6] = [
    "-std=c++17",
    "-gencode=arch=compute_90a,code=compute_90a",
    "--expt-relaxed-constexpr",
    "-DNDEBUG",
    "-DCUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL",
    // This affects only the host code, and shortens the build.
    "-O0",
];

/// The products that are compiled together.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    /// `cooperative_bf16` alone: tiles of 128 by 256 by 64, in clusters of 2 by 1.
    Reference,
    /// All the others.
    Others,
}

/// `Problem` in cutlass.cu.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Problem {
    /// The addresses of A, B and D.
    pub matrices: [u64; 3],
    /// m, n and k.
    pub shape: [u32; 3],
    /// The device's multiprocessors, which limit the size of a persistent grid.
    pub multiprocessors: u32,
}

/// `Plan` in cutlass.cu: the launch that CUTLASS would make.
#[repr(C)]
pub struct Plan {
    kernel: *const c_char,
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// The blocks of a cluster along each axis.
    pub cluster: [u32; 3],
    /// The stages of the main loop's pipeline.
    pub stages: u32,
    /// The dynamic shared memory of a block.
    pub shared_bytes: usize,
    /// The kernel's one parameter, with tensor maps for the simulator, and then zeros.
    pub parameters: [u8; 4096],
}

impl Plan {
    /// The name of the entry.
    pub fn kernel(&self) -> String {
        // SAFETY: it is a constant of a library that is never unloaded.
        unsafe { CStr::from_ptr(self.kernel) }
            .to_string_lossy()
            .into()
    }
}

/// `Encode` in cutlass.cu.
type Encode = unsafe extern "C" fn(
    &mut [u8; 128],
    &[u32; 5],
    u32,
    u64,
    &[*const u64; 2],
    &[*const u32; 2],
) -> bool;

unsafe extern "C" fn encode(
    map: &mut [u8; 128],
    &codes: &[u32; 5],
    rank: u32,
    address: u64,
    &tensor: &[*const u64; 2],
    &boxes: &[*const u32; 2],
) -> bool {
    // SAFETY: CUTLASS passes what the driver asks for.
    let description = unsafe { Description::from_driver(codes, rank, address, tensor, boxes) };
    let encoded = description.and_then(|description| description.encode());
    encoded.map(|bytes| *map = bytes).is_ok()
}

impl Group {
    /// Compiles the group, which takes about a minute, unless the cache has it.
    fn build(self) -> Result<&'static Build, Error> {
        static BUILDS: [OnceLock<Build>; 2] = [const { OnceLock::new() }; 2];
        static TURNS: [Mutex<()>; 2] = [const { Mutex::new(()) }; 2];
        let (known, _turn) = (&BUILDS[self as usize], TURNS[self as usize].lock());
        if let Some(build) = known.get() {
            return Ok(build);
        }
        let (version, packages) = installed("nvidia-cutlass")?;
        let group = format!("-DGROUP={}", self as u32);
        let inputs = (SOURCES, OPTIONS, &group, version, toolkit::version()?);
        let folder = cached("cutlass", inputs, |folder| {
            let headers = packages.join("cutlass_library/source/include");
            let headers = format!("-I{}", headers.display());
            let options = [&OPTIONS[..], &[&group, &headers]].concat();
            toolkit::build_in(folder, "cutlass.cu", &options)
        })?;
        let build = Build::load(&folder)?;
        Ok(known.get_or_init(|| build))
    }

    /// The PTX of the group's kernels.
    pub fn ptx(self) -> Result<&'static str, Error> {
        Ok(self.build()?.ptx.as_deref().expect("the source is CUDA"))
    }

    /// The launch of the product with this name in cutlass.cu.
    pub fn plan(self, name: &str, problem: Problem) -> Result<Plan, Error> {
        type Planner = extern "C" fn(&Problem, Encode, &mut Plan) -> bool;
        // SAFETY: that is the signature in cutlass.cu, and zeros are a valid `Plan`.
        let (planner, mut plan) = unsafe {
            let planner = self.build()?.host.get::<Planner>(name)?;
            (planner, std::mem::zeroed())
        };
        match planner(&problem, encode, &mut plan) {
            true => Ok(plan),
            false => Err(Error::Refused(name.to_owned())),
        }
    }
}

/// CUTLASS's warp-specialised cooperative GEMM of bf16 with `f32` sums, for tiles of 128 by 256 by 64.
pub struct Reference {
    /// Its machine code for sm_90a.
    pub kernel: Kernel,
    /// The stages of its pipeline.
    pub stages: u32,
}

/// Compiles and assembles CUTLASS's reference GEMM.
pub fn reference() -> Result<Reference, Error> {
    // Any problem will do: the number of stages does not depend on it, and planning reads no matrix.
    let problem = Problem {
        matrices: [1 << 20; 3],
        shape: [256; 3],
        multiprocessors: 2,
    };
    let plan = Group::Reference.plan("cooperative_bf16", problem)?;
    let mut kernels = toolkit::machine_code(Group::Reference.ptx()?)?;
    Ok(Reference {
        kernel: kernels.remove(&plan.kernel()).expect("it registered this"),
        stages: plan.stages,
    })
}
