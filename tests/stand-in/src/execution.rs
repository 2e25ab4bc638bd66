//! Launches, and their attributes.

use std::slice;

use warpsmith_sim::{Launch, LaunchError, Properties, Signature};

use crate::state::{Context, Driver, Handle};
use crate::status::{
    COOPERATIVE_LAUNCH_TOO_LARGE, INVALID_CLUSTER_SIZE, INVALID_VALUE, LAUNCH_FAILED,
    LAUNCH_OUT_OF_RESOURCES, Status, require, violation,
};
use crate::work::Work;
use crate::{assembler, clock};

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: Handle,
    attributes: *const Attribute,
    attribute_count: u32,
}

/// `CUlaunchAttribute`, with its union as words.
#[repr(C, align(8))]
pub struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// The two ways to give a kernel its parameters: `kernelParams`, and `extra` with one buffer.
#[repr(C)]
pub struct Values {
    pointers: *const *const u8,
    extra: *const [usize; 5],
}

/// A launch, with its own copy of the parameters.
#[derive(Clone)]
pub struct Request {
    function: Handle,
    launch: Launch,
    bytes: Vec<u8>,
}

impl Attribute {
    pub fn new(id: u32, value: [u32; 16]) -> Self {
        Self {
            id,
            padding: 0,
            value,
        }
    }
}

impl Values {
    /// The bytes that the simulator takes. The driver has the parameters' number and sizes from the kernel.
    unsafe fn gather(&self, signature: &Signature, gpu: &Properties) -> Status<Vec<u8>> {
        let parameters = &signature.parameters;
        // SAFETY: the caller gives a pointer to each parameter, or a buffer and its size.
        unsafe {
            let starts: Vec<_> = match (self.pointers.is_null(), self.extra.as_ref()) {
                (true, None) if parameters.is_empty() => Vec::new(),
                (false, None) => slice::from_raw_parts(self.pointers, parameters.len()).to_vec(),
                (true, Some(&[1, start, 2, size, 0])) => {
                    let offsets = assembler::offsets(signature, gpu);
                    let last = offsets.last().zip(parameters.last());
                    let end = last.map_or(0, |(offset, last)| offset + last.size);
                    require(*(size as *const usize) == end, LAUNCH_OUT_OF_RESOURCES)?;
                    offsets
                        .iter()
                        .map(|offset| (start + offset) as *const u8)
                        .collect()
                }
                _ => return Err(INVALID_VALUE),
            };
            let mut bytes = Vec::new();
            for (parameter, start) in parameters.iter().zip(starts) {
                bytes.resize(parameter.offset, 0);
                bytes.extend(slice::from_raw_parts(start, parameter.size));
            }
            Ok(bytes)
        }
    }
}

impl Request {
    pub unsafe fn new(
        driver: &mut Driver,
        function: Handle,
        [grid, block]: [[u32; 3]; 2],
        shared_bytes: u32,
        values: &Values,
    ) -> Status<Self> {
        (driver.control).note(|| format!(" {grid:?} {block:?} {shared_bytes}"));
        let context = driver.context()?;
        let signature = context.function(function)?.kernel.signature();
        Ok(Self {
            function,
            // SAFETY: the caller's pointers are as `cuda.h` asks.
            bytes: unsafe { values.gather(signature, context.gpu.properties())? },
            launch: Launch {
                shared_bytes: shared_bytes as usize,
                shared_opt_in: true,
                ..Launch::new(grid, block)
            },
        })
    }

    /// Applies the attributes, and returns the programmatic event.
    pub fn apply(
        &mut self,
        driver: &mut Driver,
        attributes: &[Attribute],
    ) -> Status<Option<Handle>> {
        let (launch, mut completion, mut seen) = (&mut self.launch, None, Vec::new());
        for &Attribute {
            id,
            value: [a, b, c, d, ..],
            ..
        } in attributes
        {
            let context = driver.context()?;
            if seen.contains(&id)
                || matches!(id, 4..=7) && context.gpu.properties().compute_capability < (9, 0)
            {
                violation(&format!(
                    "attribute {id} was sent twice, or to a GPU that lacks it"
                ));
            }
            seen.push(id);
            let text = match id {
                2 if a <= 1 => {
                    launch.cooperative = a == 1;
                    format!("COOPERATIVE={a}")
                }
                4 => format!("CLUSTER_DIMENSION={:?}", launch.cluster.insert([a, b, c])),
                5 if a <= 2 => format!("CLUSTER_SCHEDULING_POLICY_PREFERENCE={a}"),
                6 if a <= 1 => format!("PROGRAMMATIC_STREAM_SERIALIZATION={a}"),
                7 => {
                    let event = *completion.insert(a as Handle | (b as Handle) << 32);
                    require(!context.event(event)?.timing && c == 0, INVALID_VALUE)?;
                    format!("PROGRAMMATIC_EVENT(triggerAtBlockStart={d})")
                }
                10 if a <= 1 => format!("MEM_SYNC_DOMAIN={a}"),
                _ => return Err(INVALID_VALUE),
            };
            driver.control.note(|| format!(" {text}"));
        }
        Ok(completion)
    }
}

impl Context {
    /// Holds a launch against its kernel and the GPU.
    pub fn launching(&self, request: &Request) -> Status<Work> {
        let Request {
            function,
            mut launch,
            bytes,
        } = request.clone();
        let (grid, block) = (launch.grid, launch.block);
        launch.stack_bytes = self.stack_bytes.unwrap_or(launch.stack_bytes);
        let (function, gpu) = (self.function(function)?, self.gpu.properties());
        let volume = |extents: [u32; 3]| extents.map(u128::from).iter().product::<u128>();
        require(
            volume(block) <= function.max_threads(gpu).into(),
            LAUNCH_OUT_OF_RESOURCES,
        )?;
        require(
            launch.shared_bytes <= function.max_dynamic_shared,
            INVALID_VALUE,
        )?;
        if let Some(cluster) = launch.cluster {
            let divides = (0..3).all(|axis| grid[axis].is_multiple_of(cluster[axis]));
            require(divides && volume(cluster) <= 8, INVALID_CLUSTER_SIZE)?;
        }
        if launch.cooperative {
            let resident = function.occupancy(gpu, volume(block) as u32, launch.shared_bytes)
                * gpu.multiprocessors;
            require(
                volume(grid) <= resident.into(),
                COOPERATIVE_LAUNCH_TOO_LARGE,
            )?;
        }
        let (kernel, needs) = (function.kernel.clone(), Some(function.module));
        let work = Work::new("launch", move |gpu| {
            clock::pass(&kernel.signature().name, volume(block) as u32);
            match gpu.launch(&kernel, &launch, &bytes) {
                Ok(_) => Ok(()),
                Err(LaunchError::Fault(fault)) => {
                    eprintln!("stand-in driver: {fault}");
                    Err(LAUNCH_FAILED)
                }
                Err(refusal) => violation(&format!("a launch was sent unchecked: {refusal}")),
            }
        });
        Ok(Work { needs, ..work })
    }
}

unsafe fn launch(
    driver: &mut Driver,
    config: &Config,
    function: Handle,
    values: &Values,
) -> Status {
    let (shape, stream) = ([config.grid, config.block], config.stream);
    // SAFETY: the caller's pointers are as `cuda.h` asks.
    let (mut request, attributes) = unsafe {
        let attributes = match config.attribute_count {
            0 => &[],
            count => slice::from_raw_parts(config.attributes, count as usize),
        };
        (
            Request::new(driver, function, shape, config.shared_bytes, values)?,
            attributes,
        )
    };
    let completion = request.apply(driver, attributes)?;
    let context = driver.context()?;
    let work = context.launching(&request)?;
    // The event does not mean that the kernel has ended, so here it fires before the kernel has run.
    completion.map_or(Ok(()), |event| context.record(event, stream))?;
    context.enqueue(stream, work)
}

calls! {
    fn cuLaunchKernel(
        driver,
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        pointers: *const *const u8,
        extra: *const [usize; 5],
    ) {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let config = Config { grid, block, shared_bytes, stream, attributes: std::ptr::null(), attribute_count: 0 };
        launch(driver, &config, function, &Values { pointers, extra })
    }

    fn cuLaunchKernelEx(driver, config: *const Config, function: Handle, pointers: *const *const u8, extra: *const [usize; 5]) {
        launch(driver, &*config, function, &Values { pointers, extra })
    }
}
