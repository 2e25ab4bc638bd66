//! `cargo warpsmith inspect`.

mod listing;
mod occupancy;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpsmith::Grid;
use warpsmith_build::ptxas::{self, Resources};
use warpsmith_build::{Arch, setup};
use warpsmith_ptx::{Function, Module};
use warpsmith_sim::Properties;

use crate::package::Selection;
use occupancy::Occupancy;

/// Shows each kernel's registers, spills, shared memory and occupancy; or one kernel's PTX by Rust line
#[derive(clap::Args)]
pub struct Options {
    /// Shows only this kernel, with its PTX
    kernel: Option<String>,
    /// The GPU
    #[arg(long, default_value = "sm_90", value_name = "sm_XX")]
    arch: Arch,
    /// The threads of a block, for kernels that do not fix it
    #[arg(long, default_value_t = Grid::DEFAULT_BLOCK[0] as u32, value_name = "THREADS")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=Grid::MAX_BLOCK[0] as i64))]
    block: u32,
    /// The dynamic shared memory of a block
    #[arg(long, default_value_t = 0, value_name = "BYTES")]
    shared: u32,
    #[command(flatten)]
    package: Selection,
}

/// A module as it is embedded.
struct Image {
    text: String,
    module: Module,
    /// Those of its kernels, once it has been assembled.
    resources: OnceCell<BTreeMap<String, Resources>>,
}

pub fn run(options: &Options) -> Result<()> {
    let assembler = setup::find_ptxas()?;
    let package = options.package.build()?;
    let images = package.kernels.modules(options.arch)?.into_iter();
    let images: Vec<_> = images.map(Image::read).collect::<Result<_>>()?;
    let mut kernels: BTreeMap<_, _> = (images.iter())
        .flat_map(|image| image.module.functions.iter().map(move |f| (image, f)))
        .filter(|(_, function)| function.is_kernel)
        .map(|(image, kernel)| (kernel.name.as_str(), (image, kernel)))
        .collect();
    ensure!(!kernels.is_empty(), "`{}` has no kernels", package.name);
    if let Some(name) = &options.kernel {
        let names = kernels.keys().copied().collect::<Vec<_>>().join(", ");
        // With any further entries of that kernel, whose names have a suffix.
        kernels.retain(|entry, _| entry == name || entry.split('$').next() == Some(name));
        let package = &package.name;
        ensure!(
            !kernels.is_empty(),
            "`{package}` has no kernel `{name}`; it has {names}"
        );
    }

    let mut out = io::stdout().lock();
    let title = format!("kernel, on {}", options.arch);
    let width = kernels
        .keys()
        .map(|name| name.len())
        .fold(title.len(), usize::max);
    let headings = "registers  spilled  stack  shared  block  occupancy  limited by";
    writeln!(out, "{title:width$}  {headings}")?;
    for (name, (image, kernel)) in &kernels {
        writeln!(
            out,
            "{name:width$}  {}",
            row(&assembler, image, kernel, options)?
        )?;
    }
    for (image, kernel) in kernels.values().filter(|_| options.kernel.is_some()) {
        listing::write(
            &mut out,
            &image.text,
            &image.module,
            kernel,
            &package.folder,
        )?;
    }
    Ok(())
}

impl Image {
    fn read(text: String) -> Result<Self> {
        let module = warpsmith_ptx::parse(&text).context("cannot read a kernel's PTX")?;
        Ok(Self {
            text,
            module,
            resources: OnceCell::new(),
        })
    }

    fn resources(&self, assembler: &Path, arch: Arch, kernel: &str) -> Result<Resources> {
        if self.resources.get().is_none() {
            let file = tempfile::NamedTempFile::new()?;
            fs::write(&file, &self.text)?;
            let _ = self
                .resources
                .set(ptxas::resources(assembler, file.path(), arch)?);
        }
        (self
            .resources
            .get()
            .and_then(|all| all.get(kernel).copied()))
        .with_context(|| format!("ptxas says nothing of `{kernel}`"))
    }
}

fn row(assembler: &Path, image: &Image, kernel: &Function, options: &Options) -> Result<String> {
    let arch = options.arch;
    let suffix = String::from_iter(image.module.target_suffix);
    let target: Arch = format!("sm_{}{suffix}", image.module.target).parse()?;
    if !target.runs_on(arch.version()) {
        return Ok(format!("needs {target}"));
    }
    let Resources {
        registers,
        local_bytes,
        spill_bytes,
        shared_bytes,
        ..
    } = image.resources(assembler, arch.max(target), &kernel.name)?;
    let gpu = Properties::of_architecture(&format!("sm_{}", arch.version()))
        .with_context(|| format!("the limits of {arch} are not known"))?;
    let block =
        (kernel.tuning.required_block).map_or(options.block, |block| block.iter().product());
    let shared = shared_bytes as usize + options.shared as usize;
    let Occupancy { percent, limit } = Occupancy::of(&gpu, block, registers, shared);
    let row = format!(
        "{registers:9}  {spill_bytes:7}  {local_bytes:5}  {shared:6}  {block:5}  {percent:8}%  {limit}"
    );
    Ok(row.trim_end().to_owned())
}
