//! CUB's algorithms on the simulator, driven by CUB's own host code through `cuda/runtime.cpp`.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;
use warpsmith_bench::toolkit::{self, Build};
use warpsmith_sim::{Counters, Gpu, Launch, Module};

static BUILD: LazyLock<Build> = LazyLock::new(|| {
    toolkit::build("cub.cu", &["-gencode=arch=compute_90,code=compute_90"]).unwrap()
});
static LOADED: LazyLock<(Gpu, Module)> = LazyLock::new(|| {
    let gpu = Gpu::new();
    let module = gpu.load(BUILD.ptx.as_ref().unwrap()).unwrap();
    (gpu, module)
});

/// The state that the callbacks from CUB's host code share.
struct Session {
    options: Launch,
    errors: RefCell<Vec<String>>,
    counters: RefCell<Vec<Counters>>,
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
    let report = LOADED.0.launch(
        &kernel,
        &Launch {
            grid,
            block,
            shared_bytes,
            ..session.options.clone()
        },
        &bytes,
    );
    session.status(report.map(|report| session.counters.borrow_mut().extend(report.counters)))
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

/// One call of an algorithm in `cub.cu`.
pub struct Call<'a> {
    pub name: &'a str,
    pub elements: usize,
    /// The bytes of its `a` and `b`.
    pub inputs: [&'a [u8]; 2],
    /// The sizes in bytes of its `out` and `extra`.
    pub outputs: [usize; 2],
    /// The number of multiprocessors that is reported to CUB.
    pub multiprocessors: u32,
}

type Algorithm = extern "C" fn(u64, &mut usize, u64, u64, u64, u64, i32, usize) -> i32;

impl Call<'_> {
    /// The outputs, which start as zeros, and the counters of each launch if `options` asks for them.
    pub fn run(&self, options: Launch) -> ([Vec<u8>; 2], Vec<Counters>) {
        let (gpu, name, len) = (&LOADED.0, self.name, self.elements);
        let session = Session {
            options,
            errors: RefCell::default(),
            counters: RefCell::default(),
        };
        let device = Device {
            context: &session,
            launch,
            fill,
            copy,
            multiprocessors: self.multiprocessors,
        };
        let mut outputs = self.outputs.map(|bytes| vec![0; bytes]);
        let buffers = [self.inputs[0], self.inputs[1], &outputs[0], &outputs[1]].map(|bytes| {
            let buffer = gpu.allocate(bytes.len().max(1)).unwrap();
            gpu.write(buffer, bytes).unwrap();
            buffer
        });
        let [a, b, out, extra] = buffers;
        // SAFETY: these are the signatures in runtime.cpp and algorithm.cuh, and `device` outlives the calls.
        let algorithm = unsafe {
            (BUILD.host.get::<extern "C" fn(&Device)>(b"use_device")).unwrap()(&device);
            BUILD.host.get::<Algorithm>(name.as_bytes()).unwrap()
        };
        let call = |scratch, bytes: &mut usize| {
            let status = algorithm(scratch, bytes, a, b, out, extra, len as i32, 0);
            assert_eq!(
                (status, session.errors.take()),
                (0, Vec::new()),
                "{name} of {len}"
            );
        };
        let mut bytes = 0;
        call(0, &mut bytes);
        let scratch = gpu.allocate(bytes).unwrap();
        call(scratch, &mut bytes);
        for (buffer, bytes) in [out, extra].into_iter().zip(&mut outputs) {
            gpu.read(buffer, bytes).unwrap();
        }
        for buffer in buffers.into_iter().chain([scratch]) {
            gpu.free(buffer).unwrap();
        }
        (outputs, session.counters.take())
    }
}
