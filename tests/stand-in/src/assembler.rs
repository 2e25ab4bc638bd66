//! What NVIDIA's assembler would make of a module, where that differs from how the simulator takes it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{env, fs, thread};

use warpsmith_abi::Suffix;
use warpsmith_build::{Arch, ptxas};
use warpsmith_sim::{Properties, Signature};

/// The oldest GPU, the one that we tune for, and the newest.
const TARGETS: [Arch; 3] = [Arch::Sm75, Arch::Sm90, Arch::Sm120];

/// How many registers each kernel has, by its name.
type Registers = BTreeMap<String, u32>;

/// The registers of each kernel. With `STAND_IN_PTXAS` it is the most on any of [`TARGETS`] that the module
/// runs on, so a launch that fits here fits on them all. An error is the assembler's.
pub fn registers(ptx: &str) -> Result<Registers, String> {
    /// Each test loads its modules anew, so most texts come many times.
    static KNOWN: Mutex<BTreeMap<String, Result<Registers, String>>> = Mutex::new(BTreeMap::new());

    let Some(ptxas) = env::var_os("STAND_IN_PTXAS") else {
        return Ok(limits(ptx));
    };
    let mut known = KNOWN.lock().expect("`assemble` does not panic");
    let entry = known.entry(ptx.to_owned());
    entry
        .or_insert_with(|| assemble(ptxas.as_ref(), ptx))
        .clone()
}

fn assemble(ptxas: &Path, ptx: &str) -> Result<Registers, String> {
    let file = tempfile::NamedTempFile::new().expect("there is room for a file");
    fs::write(&file, ptx).expect("there is room for a file");
    let mut words = ptx.split_whitespace().skip_while(|word| *word != ".target");
    let own = words.nth(1).unwrap_or_default().trim_end_matches(',');
    // A target that is not among ours is older than them all.
    let lowest = own.parse().unwrap_or(Arch::Sm75);
    let file = file.path();
    let assembled: Vec<_> = thread::scope(|scope| {
        let targets = match lowest.suffix() {
            Suffix::None => Vec::from_iter(TARGETS.into_iter().filter(|&it| it >= lowest)),
            Suffix::Exact => vec![lowest],
        };
        let running: Vec<_> = (targets.into_iter())
            .map(|target| scope.spawn(move || ptxas::resources(ptxas, file, target)))
            .collect();
        running.into_iter().map(|each| each.join()).collect()
    });
    let mut most = BTreeMap::new();
    for kernels in assembled {
        let kernels = kernels.expect("it does not panic");
        for (name, resources) in kernels.map_err(|error| error.to_string())? {
            let registers = most.entry(name).or_default();
            *registers = resources.registers.max(*registers);
        }
    }
    Ok(most)
}

/// The most that each kernel with a `.maxnreg` may get.
fn limits(ptx: &str) -> Registers {
    let limit = |entry: &str| {
        let (name, header) = entry.split('{').next()?.split_once('(')?;
        let limit = header.split_once(".maxnreg")?.1.split_whitespace().next()?;
        Some((name.trim().to_owned(), limit.parse().ok()?))
    };
    ptx.split(".entry").skip(1).filter_map(limit).collect()
}

/// Where each parameter starts for the driver. They follow its own data in a constant bank, and it is the
/// address there that is aligned.
pub fn offsets(signature: &Signature, gpu: &Properties) -> Vec<usize> {
    let first = match gpu.compute_capability {
        (..9, _) => 0x160,
        (9, _) => 0x210,
        _ => 0x380,
    };
    let mut end: usize = first;
    let offsets = signature.parameters.iter().map(|parameter| {
        let start = end.next_multiple_of(parameter.align);
        end = start + parameter.size;
        start - first
    });
    offsets.collect()
}
