//! Wraps a few lines of PTX in a kernel, and runs it.

use warpsmith_sim::{Fault, FaultKind, Finding, Gpu, Launch, LaunchError, Report};

pub const HEADER: &str = ".version 8.7\n.target sm_90\n.address_size 64\n";

/// A module whose kernel `test` has `body` after `items`. The body finds its thread's index in
/// the block in `t` and in the grid in `g`, the block's in `b`, the buffer in `data`, and the
/// address of word `g` of the buffer in `own`.
pub fn module(items: &str, body: &str) -> String {
    format!(
        "{HEADER}{items}
        .visible .entry test(.param .u64 buffer) {{
            .reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<20>, t, g, b; .reg .b64 %d<9>, data, own;
            ld.param.u64 data, [buffer];
            mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 g, %ntid.x; mad.lo.u32 g, b, g, t;
            mad.wide.u32 own, g, 4, data;
            {body}
        }}"
    )
}

pub fn shape(blocks: u32, threads: u32) -> Launch {
    Launch {
        capture_output: true,
        ..Launch::new([blocks, 1, 1], [threads, 1, 1])
    }
}

pub fn checked(blocks: u32, threads: u32) -> Launch {
    Launch {
        check: true,
        ..shape(blocks, threads)
    }
}

/// Runs `test` on a buffer that starts as `words`, and returns the buffer.
pub fn launch(
    ptx: &str,
    launch: &Launch,
    words: &[u32],
) -> Result<(Vec<u32>, Report), LaunchError> {
    let gpu = Gpu::new();
    let module = gpu
        .load(ptx)
        .unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let buffer = gpu.allocate(bytes.len()).unwrap();
    gpu.write(buffer, &bytes).unwrap();
    let report = gpu.launch(
        &module.kernel("test").unwrap(),
        launch,
        &buffer.to_le_bytes(),
    )?;
    gpu.read(buffer, &mut bytes).unwrap();
    Ok((
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect(),
        report,
    ))
}

fn zeros(shape: &Launch) -> Vec<u32> {
    vec![0; (shape.grid[0] * shape.block[0]) as usize]
}

/// Runs a kernel on one zeroed word for each thread.
#[track_caller]
pub fn run(items: &str, body: &str, shape: &Launch) -> Vec<u32> {
    match launch(&module(items, body), shape, &zeros(shape)) {
        Ok((words, _)) => words,
        Err(error) => panic!("{error}"),
    }
}

/// The same for a kernel that must fail.
#[track_caller]
pub fn fault(items: &str, body: &str, shape: &Launch) -> Fault {
    match launch(&module(items, body), shape, &zeros(shape)) {
        Err(LaunchError::Fault(fault)) => fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

#[track_caller]
pub fn finding(items: &str, body: &str, shape: &Launch) -> Finding {
    match fault(items, body, shape).kind {
        FaultKind::Finding(finding) => *finding,
        other => panic!("expected a finding, got {other}"),
    }
}

/// `value` of 0, 1, 2 and so on.
pub fn table(count: u32, value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..count).map(value).collect()
}
