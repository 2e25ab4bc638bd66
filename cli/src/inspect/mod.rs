//! `cargo warpsmith inspect`.
//!
//! This file makes the table. `checks` lists the checks that remain in an entry, and `machine_code` and `ptx` its
//! instructions, with the Rust lines that `source` finds.

mod checks;
mod machine_code;
mod ptx;
mod source;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpsmith::Grid;
use warpsmith_abi::entry::{Entry, WIDE_BLOCK};
use warpsmith_build::machine_code::{Kernel, Tools};
use warpsmith_build::ptxas::{self, Resources};
use warpsmith_build::{Arch, Embedded, setup};
use warpsmith_ptx::{Function, Module};
use warpsmith_sim::{Occupancy, Properties};

use crate::package::Selection;
use source::Source;

/// Shows each kernel's registers, spills, shared memory and occupancy; or one kernel's machine code by Rust line
#[derive(clap::Args)]
pub struct Options {
    /// Shows only this kernel, with the machine code of its entries
    kernel: Option<String>,
    /// Lists the kernel's PTX instead of its machine code
    #[arg(long, requires = "kernel")]
    ptx: bool,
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
    /// The resources that each of its kernels uses, once the module has been assembled.
    resources: OnceCell<BTreeMap<String, Resources>>,
    /// Each kernel's machine code, once the module has been disassembled.
    code: OnceCell<BTreeMap<String, Kernel>>,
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
        // Also keep the kernel's faster entries, whose names have a `$` suffix.
        kernels.retain(|entry, _| entry == name || entry.split('$').next() == Some(name));
        let package = &package.name;
        ensure!(
            !kernels.is_empty(),
            "`{package}` has no kernel `{name}`; it has {names}"
        );
    }

    let faster = faster_entries(&package.kernels, options.arch)?;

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
            row(&assembler, image, kernel, faster.get(*name), options)?
        )?;
    }
    if options.kernel.is_none() {
        return Ok(());
    }
    for (name, (image, _)) in &kernels {
        if let Some(entry) = faster.get(*name) {
            let source = Source::new(&image.module, &package.folder);
            checks::write(&mut out, name, &entry.checks, &source)?;
        }
    }
    let tools = if options.ptx {
        None
    } else {
        disassembler(&assembler)
    };
    for (image, kernel) in kernels.values() {
        let source = Source::new(&image.module, &package.folder);
        match &tools {
            Some(tools) => {
                let code = &image.code(tools, options.arch, &kernel.name)?.instructions;
                machine_code::write(&mut out, &kernel.name, code, &source)?;
            }
            None => ptx::write(&mut out, &image.text, kernel, &source)?,
        }
    }
    Ok(())
}

/// All entries but the general ones, by name.
fn faster_entries(kernels: &Embedded, arch: Arch) -> Result<BTreeMap<String, Entry>> {
    let entries = kernels.images(arch)?.into_iter().flat_map(|image| {
        let entries = image.faster.all.into_iter();
        entries.map(move |entry| (entry.kind.name(&image.entry), entry))
    });
    Ok(entries.collect())
}

/// Finds `nvdisasm`. Some installations have only `ptxas`; that is not an error, because the PTX can be listed
/// instead.
fn disassembler(assembler: &Path) -> Option<Tools> {
    let found = setup::find_nvdisasm().inspect_err(|why| note!("note: this lists PTX; {why}"));
    Some(Tools {
        ptxas: assembler.to_owned(),
        nvdisasm: found.ok()?,
    })
}

impl Image {
    fn read(text: String) -> Result<Self> {
        let module = warpsmith_ptx::parse(&text).context("cannot read a kernel's PTX")?;
        Ok(Self {
            text,
            module,
            resources: OnceCell::new(),
            code: OnceCell::new(),
        })
    }

    fn target(&self) -> Result<Arch> {
        let suffix = String::from_iter(self.module.target_suffix);
        Ok(format!("sm_{}{suffix}", self.module.target).parse()?)
    }

    fn code(&self, tools: &Tools, arch: Arch, kernel: &str) -> Result<&Kernel> {
        if self.code.get().is_none() {
            let (scratch, arch) = (tempfile::tempdir()?, arch.max(self.target()?));
            let _ = self
                .code
                .set(tools.compile(&self.text, arch, scratch.path())?);
        }
        (self.code.get().and_then(|all| all.get(kernel)))
            .with_context(|| format!("ptxas says nothing of `{kernel}`"))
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

fn row(
    assembler: &Path,
    image: &Image,
    kernel: &Function,
    faster: Option<&Entry>,
    options: &Options,
) -> Result<String> {
    let arch = options.arch;
    let target = image.target()?;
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
    let block = match kernel.tuning.required_block {
        _ if faster.is_some_and(|entry| entry.blocks.is_some()) => WIDE_BLOCK,
        Some(block) => block.iter().product(),
        None => options.block,
    };
    let shared = shared_bytes as usize + options.shared as usize;
    let Occupancy { percent, limit } = Occupancy::of(&gpu, block, registers, shared);
    let row = format!(
        "{registers:9}  {spill_bytes:7}  {local_bytes:5}  {shared:6}  {block:5}  {percent:8}%  {limit}"
    );
    Ok(row.trim_end().to_owned())
}
