//! Launches, and their attributes.

use std::slice;

use warpsmith_sim::{Launch, LaunchError, Signature};

use crate::state::{Driver, Handle};
use crate::status::{
    COOPERATIVE_LAUNCH_TOO_LARGE, INVALID_CLUSTER_SIZE, INVALID_VALUE, LAUNCH_FAILED,
    LAUNCH_OUT_OF_RESOURCES, Status, require, violation,
};
use crate::work::Work;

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
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// The list `extra`, in the only form that the runtime sends.
type Extra = [usize; 5];

/// Applies the attributes to `launch`, and returns the programmatic event.
fn apply(
    driver: &mut Driver,
    attributes: &[Attribute],
    launch: &mut Launch,
) -> Status<Option<Handle>> {
    let (mut completion, mut seen) = (None, Vec::new());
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

/// The driver takes the number and the sizes of the parameters from the kernel.
unsafe fn gather(signature: &Signature, pointers: *const *const u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (index, parameter) in signature.parameters.iter().enumerate() {
        bytes.resize(parameter.offset, 0);
        // SAFETY: the caller gives a pointer to each parameter.
        bytes.extend(unsafe { slice::from_raw_parts(*pointers.add(index), parameter.size) });
    }
    bytes
}

unsafe fn launch(
    driver: &mut Driver,
    config: &Config,
    function: Handle,
    parameters: *const *const u8,
    extra: *const Extra,
) -> Status {
    let Config {
        grid,
        block,
        shared_bytes,
        stream,
        ..
    } = *config;
    driver
        .control
        .note(|| format!(" {grid:?} {block:?} {shared_bytes}"));
    require(parameters.is_null() || extra.is_null(), INVALID_VALUE)?;
    let signature = driver.context()?.function(function)?.kernel.signature();
    // SAFETY: the caller's pointers are as `cuda.h` asks.
    let (attributes, bytes) = unsafe {
        let attributes = match config.attribute_count {
            0 => &[],
            count => slice::from_raw_parts(config.attributes, count as usize),
        };
        match extra.as_ref() {
            None if parameters.is_null() => (attributes, Vec::new()),
            None => (attributes, gather(signature, parameters)),
            Some(&[1, start, 2, size, 0]) => (
                attributes,
                slice::from_raw_parts(start as *const u8, *(size as *const usize)).to_vec(),
            ),
            Some(_) => return Err(INVALID_VALUE),
        }
    };
    let mut launch = Launch {
        shared_bytes: shared_bytes as usize,
        shared_opt_in: true,
        ..Launch::new(grid, block)
    };
    let completion = apply(driver, attributes, &mut launch)?;

    let context = driver.context()?;
    launch.stack_bytes = context.stack_bytes.unwrap_or(launch.stack_bytes);
    let (function, gpu) = (context.function(function)?, context.gpu.properties());
    let volume = |extents: [u32; 3]| extents.map(u128::from).iter().product::<u128>();
    require(
        bytes.len() == function.kernel.signature().parameter_bytes(),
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
        match gpu.launch(&kernel, &launch, &bytes) {
            Ok(_) => Ok(()),
            Err(LaunchError::Fault(fault)) => {
                eprintln!("stand-in driver: {fault}");
                Err(LAUNCH_FAILED)
            }
            Err(refusal) => violation(&format!("a launch was sent unchecked: {refusal}")),
        }
    });
    // The event does not mean that the kernel has ended, so here it fires before the kernel has run.
    completion.map_or(Ok(()), |event| context.record(event, stream))?;
    context.enqueue(stream, Work { needs, ..work })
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
        parameters: *const *const u8,
        extra: *const Extra,
    ) {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let config = Config { grid, block, shared_bytes, stream, attributes: std::ptr::null(), attribute_count: 0 };
        launch(driver, &config, function, parameters, extra)
    }

    fn cuLaunchKernelEx(driver, config: *const Config, function: Handle, parameters: *const *const u8, extra: *const Extra) {
        launch(driver, &*config, function, parameters, extra)
    }
}
