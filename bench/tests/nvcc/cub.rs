//! CUB's reduce, scan and sort, driven by CUB's own host code through `cuda/runtime.cpp`.

use bytemuck::Pod;
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::fmt::Debug;
use std::sync::LazyLock;
use warpsmith_bench::toolkit::{self, Build};
use warpsmith_sim::{Gpu, Launch, Module};

static BUILD: LazyLock<Build> = LazyLock::new(|| {
    toolkit::build("cub.cu", &["-gencode=arch=compute_90,code=compute_90"]).unwrap()
});
static LOADED: LazyLock<(Gpu, Module)> = LazyLock::new(|| {
    let gpu = Gpu::new();
    let module = gpu.load(BUILD.ptx.as_ref().unwrap()).unwrap();
    (gpu, module)
});

/// What the callbacks work with.
struct Session {
    options: Launch,
    errors: RefCell<Vec<String>>,
}

impl Session {
    fn status<T>(&self, result: Result<T, impl ToString>) -> i32 {
        self.errors
            .borrow_mut()
            .extend(result.err().map(|error| error.to_string()));
        self.errors.borrow().len() as i32
    }
}

/// `Device` in runtime.cpp.
#[repr(C)]
struct Device<'a> {
    context: &'a Session,
    launch: unsafe extern "C" fn(
        &Session,
        *const c_char,
        &[u32; 3],
        &[u32; 3],
        usize,
        *const *const u8,
    ) -> i32,
    fill: extern "C" fn(&Session, u64, i32, usize) -> i32,
    copy: extern "C" fn(&Session, u64, u64, usize) -> i32,
    multiprocessors: u32,
}

unsafe extern "C" fn launch(
    session: &Session,
    name: *const c_char,
    &grid: &[u32; 3],
    &block: &[u32; 3],
    shared_bytes: usize,
    arguments: *const *const u8,
) -> i32 {
    // SAFETY: the runtime passes the name that nvcc registered.
    let kernel = LOADED
        .1
        .kernel(unsafe { CStr::from_ptr(name) }.to_str().unwrap())
        .unwrap();
    let mut bytes = vec![0; kernel.signature().parameter_bytes()];
    for (index, parameter) in kernel.signature().parameters.iter().enumerate() {
        // SAFETY: nvcc's stub passes a pointer to each of this kernel's arguments.
        unsafe {
            arguments
                .add(index)
                .read()
                .copy_to(bytes[parameter.offset..].as_mut_ptr(), parameter.size)
        };
    }
    session.status(LOADED.0.launch(
        &kernel,
        &Launch {
            grid,
            block,
            shared_bytes,
            ..session.options.clone()
        },
        &bytes,
    ))
}

extern "C" fn fill(session: &Session, to: u64, byte: i32, len: usize) -> i32 {
    session.status(LOADED.0.fill(to, byte as u8, len))
}

extern "C" fn copy(session: &Session, to: u64, from: u64, len: usize) -> i32 {
    let mut bytes = vec![0; len];
    session.status(
        LOADED
            .0
            .read(from, &mut bytes)
            .and_then(|()| LOADED.0.write(to, &bytes)),
    )
}

fn run<T: Pod>(name: &str, options: Launch, input: &[T], results: usize) -> Vec<T> {
    let (gpu, session) = (
        &LOADED.0,
        Session {
            options,
            errors: RefCell::default(),
        },
    );
    let device = Device {
        context: &session,
        launch,
        fill,
        copy,
        multiprocessors: gpu.properties().multiprocessors,
    };
    let mut output = vec![T::zeroed(); results];
    let [from, to] = [input, &output].map(|values| gpu.allocate(size_of_val(values)).unwrap());
    gpu.write(from, bytemuck::cast_slice(input)).unwrap();
    // SAFETY: these are the signatures in runtime.cpp and cub.cu, and `device` outlives the calls.
    let (status, scratch) = unsafe {
        BUILD
            .host
            .get::<extern "C" fn(&Device)>(b"use_device")
            .unwrap()(&device);
        let algorithm = BUILD
            .host
            .get::<extern "C" fn(u64, &mut usize, u64, u64, i32) -> i32>(name.as_bytes())
            .unwrap();
        let mut bytes = 0;
        assert_eq!(algorithm(0, &mut bytes, from, to, input.len() as i32), 0);
        let scratch = gpu.allocate(bytes).unwrap();
        (
            algorithm(scratch, &mut bytes, from, to, input.len() as i32),
            scratch,
        )
    };
    assert_eq!(
        (status, session.errors.take()),
        (0, Vec::new()),
        "{name} of {}",
        input.len()
    );
    gpu.read(to, bytemuck::cast_slice_mut(&mut output)).unwrap();
    [from, to, scratch]
        .into_iter()
        .for_each(|buffer| gpu.free(buffer).unwrap());
    output
}

/// Compares with `expected` at sizes from part of a warp to many tiles.
fn compare<T: Pod + PartialEq + Debug>(
    name: &str,
    value: fn(&mut fastrand::Rng) -> T,
    expected: fn(Vec<T>) -> Vec<T>,
) {
    // CUB's sort passes each count with its flag in one volatile word.
    let options = Launch {
        allow_volatile_races: name.starts_with("sort"),
        ..Launch::new([1; 3], [1; 3])
    };
    for count in [1, 1000, 20_001, 400_003] {
        let mut random = fastrand::Rng::with_seed(count);
        let input: Vec<T> = (0..count).map(|_| value(&mut random)).collect();
        let expected = expected(input.clone());
        for options in crate::variants(&options) {
            let actual = run(name, options, &input, expected.len());
            assert_eq!(
                actual.iter().zip(&expected).position(|(a, b)| a != b),
                None,
                "{name} of {count}"
            );
        }
    }
}

fn signed_double(random: &mut fastrand::Rng) -> f64 {
    (random.f64() - 0.5) * 10f64.powi(random.i32(-20..20))
}

#[test]
fn reduce() {
    compare(
        "sum_u32",
        |random| random.u32(..),
        |values| vec![values.into_iter().fold(0, u32::wrapping_add)],
    );
    compare("max_f64", signed_double, |values| {
        vec![values.into_iter().fold(f64::MIN, f64::max)]
    });
}

#[test]
fn scan() {
    compare(
        "inclusive_sum_u32",
        |random| random.u32(..1000),
        |mut values| {
            (1..values.len()).for_each(|index| values[index] += values[index - 1]);
            values
        },
    );
    compare(
        "exclusive_sum_u64",
        |random| random.u64(..1 << 40),
        |values| {
            values
                .iter()
                .scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value)))
                .collect()
        },
    );
}

#[test]
fn sort() {
    compare(
        "sort_u32",
        |random| random.u32(..),
        |mut values| {
            values.sort_unstable();
            values
        },
    );
    compare("sort_descending_f64", signed_double, |mut values| {
        values.sort_unstable_by(|a, b| b.total_cmp(a));
        values
    });
}
