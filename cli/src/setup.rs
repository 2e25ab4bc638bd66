//! `cargo warpsmith setup`.

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use warpsmith_build::{Error, Toolchain, setup};

/// Provides what a GPU build needs and the toolchain lacks
#[derive(clap::Args, Default)]
pub struct Options {
    /// Also installs NVIDIA's assembler and disassembler, and prints the assembler's path on stdout
    #[arg(long)]
    ptxas: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let toolchain = Toolchain::current()?;
    note!(
        "rustc     {} in {}",
        toolchain.version,
        toolchain.sysroot.display()
    );
    toolchain.check_version()?;
    note!("rust-src  {}", setup::rust_source(&toolchain)?.display());
    let with_caveat = |error: Error| match toolchain.caveat() {
        Some(caveat) => anyhow!("{error}\n{caveat}"),
        None => error.into(),
    };
    let llvm = setup::provide_llvm(&toolchain).map_err(with_caveat)?;
    note!("libLLVM   {}", llvm.display());
    setup::prepare(&toolchain).map_err(with_caveat)?;
    note!(
        "core      built for the GPU, in {}",
        setup::check_cache()?.display()
    );
    // A `no_std` library builds without it, and so offline.
    match setup::prepare_std(&toolchain) {
        Ok(()) => note!("std       built for the GPU"),
        Err(error) => note!(
            "std       not built, so only the kernels of `no_std` libraries will build: {error}"
        ),
    }
    if options.ptxas {
        let ptxas = setup::ptxas()?;
        note!("nvdisasm  {}", setup::nvdisasm()?.display());
        writeln!(io::stdout(), "{}", ptxas.display())?;
    }
    Ok(())
}
