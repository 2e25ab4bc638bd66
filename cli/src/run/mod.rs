//! `cargo warpsmith run`: one launch of any PTX kernel.
//!
//! `argument` reads the command line's arguments, `array` the NumPy files that they name, and `output`
//! replaces those files once all has gone well.

mod argument;
mod array;
mod output;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use warpsmith::{Device, Error, Function, Grid, Parameters, Simulator};

use argument::{Argument, Bound};

/// Launches one kernel of a PTX file, on a GPU or on the simulator.
///
/// The exit status is 0 on success, 1 for a fault in the kernel or a refused launch, and 2 for wrong
/// usage. After a failure no file has changed.
#[derive(clap::Args)]
pub struct Options {
    /// The PTX, from any compiler
    #[arg(value_name = "FILE.ptx")]
    file: PathBuf,
    /// The name of the `.entry`
    kernel: String,
    /// One for each `.param`, in order: a scalar (`f32:2`, `u32:7`), `null`, or a NumPy file as a pointer
    /// (`in:F.npy`, `inout:F.npy`, `out:F.npy:f32:COUNT`) or by value (`value:F.npy`)
    #[arg(value_name = "ARG")]
    arguments: Vec<Argument>,
    /// `sim`, `sim:sm_XY` or `cuda:N` [default: the best one, or the simulator where an option needs it]
    #[arg(long)]
    device: Option<String>,
    /// The blocks along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents)]
    grid: [usize; 3],
    /// The threads of a block along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents)]
    block: [usize; 3],
    /// The dynamic shared memory of a block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: usize,
    /// The blocks of a cluster along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents)]
    cluster: Option<[usize; 3]>,
    /// Makes all blocks resident at once
    #[arg(long)]
    cooperative: bool,
    /// Looks for races, reads of unwritten memory and broken barriers, on the simulator
    #[arg(long)]
    check: bool,
    /// Turns off the checker's reports of reads of uninitialised memory
    #[arg(long, requires = "check")]
    allow_unwritten_reads: bool,
    /// Makes the checker treat volatile accesses as atomic
    #[arg(long, requires = "check")]
    allow_volatile_races: bool,
    /// Shuffles the order of blocks and warps, on the simulator
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Counts what the kernel does, on the simulator
    #[arg(long)]
    counters: bool,
    /// Ends stdout with one line of JSON
    #[arg(long)]
    json: bool,
}

/// Marks a mistake in the command line, or in a file that one of its arguments names.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Usage(#[from] anyhow::Error);

pub fn run(options: &Options) -> Result<()> {
    launch(options).map_err(|error| match error.downcast_ref() {
        // Report only the fault. That the device is now unusable does not matter, since the program is about to
        // exit.
        Some(Error::Lost(fault)) => anyhow::anyhow!("{fault}"),
        Some(
            Error::NoSuchKernel { .. }
            | Error::ParameterCount { .. }
            | Error::ParameterType { .. }
            | Error::UnknownArchitecture { .. }
            | Error::UnknownDevice(_),
        ) => Usage(error).into(),
        _ => error,
    })
}

fn launch(options: &Options) -> Result<()> {
    let ptx = read_ptx(&options.file).map_err(Usage)?;
    let outputs = options.arguments.iter().filter_map(Argument::output);
    output::check(outputs).map_err(Usage)?;
    let device = options.device()?;
    let module = (device.load_ptx(&ptx)).with_context(|| options.file.display().to_string())?;
    let function = module.function(&options.kernel)?;
    let bound = options
        .arguments
        .iter()
        .map(|argument| argument.bind(&device));
    let bound = bound.collect::<Result<Vec<Bound>>>()?;
    let parameters = Parameters::from_values(bound.iter().map(|bound| bound.value.clone()))?;

    // SAFETY: the user is responsible for the kernel. A kernel that goes out of bounds can corrupt only the
    // device's memory and context, since this program maps none of its own memory into the device.
    let time =
        device.time(|| unsafe { function.launch(&device, options.launch(), &parameters) })?;

    let results = bound.into_iter().filter_map(Bound::result);
    let drafts = output::draft(results.collect::<Result<_>>()?).map_err(Usage)?;
    // What the kernel printed need not end in a newline.
    let gap = if ptx.contains("vprintf") { "\n" } else { "" };
    if let Some(report) = options.report(&device, &function, time)? {
        match writeln!(io::stdout(), "{gap}{}", report.trim_end()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                bail!("cannot print the report: {error}")
            }
            _ => {}
        }
    }
    Ok(drafts.commit().map_err(Usage)?)
}

impl Options {
    fn device(&self) -> Result<Device> {
        let flags = [
            (self.check, "--check"),
            (self.counters, "--counters"),
            (self.seed.is_some(), "--seed"),
        ];
        let needed_by = flags
            .into_iter()
            .find_map(|(is_set, flag)| is_set.then_some(flag));
        let mut simulator = Simulator::new().count(self.counters);
        // With no flag that needs the simulator, `Device::best` reads the variable itself.
        let variable = needed_by.and_then(|_| std::env::var("WARPSMITH_DEVICE").ok());
        let name = self
            .device
            .clone()
            .or(variable.filter(|name| !name.is_empty()));
        match (name.as_deref(), needed_by) {
            (None, None) => return Ok(Device::best()?),
            (None | Some("sim"), _) => {}
            (Some(name), _) if let Some(architecture) = name.strip_prefix("sim:") => {
                simulator = simulator.architecture(architecture);
            }
            (Some(name), _) => {
                let index = name
                    .strip_prefix("cuda:")
                    .and_then(|index| index.parse().ok());
                let problem = match (index, needed_by) {
                    (Some(index), None) => return Ok(Device::cuda(index)?),
                    (Some(_), Some(flag)) => format!("{flag} needs `--device sim`"),
                    (None, _) => format!(
                        "--device is `{name}`, but it must be `sim`, `sim:sm_XY` or `cuda:N`"
                    ),
                };
                bail!(Usage(anyhow::Error::msg(problem)));
            }
        }
        if self.check {
            simulator = simulator.check(true);
        }
        if self.allow_volatile_races {
            simulator = simulator.allow_volatile_races();
        }
        if self.allow_unwritten_reads {
            simulator = simulator.allow_unwritten_reads();
        }
        Ok(self
            .seed
            .into_iter()
            .fold(simulator, Simulator::seed)
            .open()?)
    }

    fn launch(&self) -> Grid {
        let grid = Grid::blocks(self.grid)
            .block(self.block)
            .shared_bytes(self.shared);
        let grid = self.cluster.into_iter().fold(grid, Grid::cluster);
        if self.cooperative {
            grid.cooperative()
        } else {
            grid
        }
    }

    /// What goes to stdout, if anything was asked for.
    fn report(
        &self,
        device: &Device,
        function: &Function,
        time: Duration,
    ) -> Result<Option<String>> {
        let counters = if self.counters {
            device.counters()?.pop()
        } else {
            None
        };
        if !self.json {
            return Ok(counters.map(|counters| counters.to_string()));
        }
        let mut report = counters.map_or(json!({}), |counters| counters.to_json());
        report["kernel"] = json!(function.name());
        report["device"] = json!(device.to_string());
        report["grid"] = json!(self.grid);
        report["block"] = json!(self.block);
        report["checked"] = json!(device.is_checked());
        report["seconds"] = json!(time.as_secs_f64());
        Ok(Some(report.to_string()))
    }
}

fn extents(text: &str) -> Result<[usize; 3]> {
    let mut extents = [1; 3];
    let parts: Vec<_> = text.split(',').collect();
    ensure!(parts.len() <= 3, "there are at most three axes");
    for (extent, part) in extents.iter_mut().zip(parts) {
        *extent =
            (part.trim().parse()).with_context(|| format!("`{part}` is not a whole number"))?;
    }
    Ok(extents)
}

fn read_ptx(path: &Path) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), warpsmith_ptx::MAX_TEXT_BYTES);
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() <= limit,
        "{} is larger than the limit of {limit} bytes",
        path.display()
    );
    // A comment can be in any encoding, and some editors start a file with a byte order mark.
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned())
}
