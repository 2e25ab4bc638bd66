//! One function on the device and on the host. The tests run on `Device::best()`.

/// Runs the function at this path on the device, for each input. A device may be given as the first argument.
macro_rules! run {
    ($($function:ident)::+, $inputs:expr) => {
        run!(crate::device(); $($function)::+, $inputs)
    };
    ($device:expr; $($function:ident)::+, $inputs:expr) => {{
        let (device, inputs) = ($device.clone(), &$inputs[..]);
        let (grid, mut outputs) = (warpsmith::Grid::linear(inputs.len()), device.zeros(inputs.len()).unwrap());
        $($function)::+::each::launch(&device, grid, &device.upload(inputs).unwrap(), &mut outputs).unwrap();
        outputs.download().unwrap()
    }};
}

/// Asserts that the device and the host give equal results, or results that satisfy an optional third
/// argument.
macro_rules! compare {
    ($function:ident, $inputs:expr) => {
        compare!($function, $inputs, |a, b| a == b)
    };
    ($function:ident, $inputs:expr, $agree:expr) => {{
        let inputs = $inputs;
        for (&input, got) in inputs.iter().zip(run!($function, inputs)) {
            let expected = $function(input);
            assert!(
                crate::holds($agree, got, expected),
                "{input:?}: {got:?}, not {expected:?}"
            );
        }
    }};
}

mod algebra;
mod halves;
mod language;
mod text;

use fastrand::Rng;
use warpsmith::Device;

fn device() -> Device {
    Device::best().unwrap()
}

/// Calls `relation`. Going through this function lets a closure's parameter types be inferred.
fn holds<T>(relation: impl Fn(T, T) -> bool, a: T, b: T) -> bool {
    relation(a, b)
}

fn seeded<T>(count: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(1);
    (0..count).map(|_| make(&mut rng)).collect()
}

/// The PTX of the kernel whose path ends so, for the lowest target.
fn ptx(path: &str) -> &'static str {
    const MODULE: &str = include_str!(concat!(env!("WARPSMITH_KERNELS"), "/module.ptx"));
    let entries = MODULE
        .split(".entry ")
        .skip(1)
        .map(|rest| rest.split("\n}\n").next().unwrap());
    let end = format!("__{}", path.replace("::", "__"));
    let is_it = |entry: &&str| format!("__{}", entry.split('(').next().unwrap()).ends_with(&end);
    { entries }.find(is_it).unwrap()
}

/// The kernel's PTX without the panic paths at its end.
fn working(path: &str) -> &'static str {
    ptx(path).split("membar.cta; // to a panic").next().unwrap()
}

/// How many bytes each load or store of global memory moves.
fn access_sizes(kernel: &str, start: &str) -> Vec<usize> {
    let words = kernel
        .split_whitespace()
        .filter(|word| word.starts_with(start));
    let number = |part: &str| part[1..].parse::<usize>().ok();
    words
        .map(|word| word.split('.').filter_map(number).product::<usize>() / 8)
        .collect()
}
