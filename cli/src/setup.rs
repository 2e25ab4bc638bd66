//! `cargo warpsmith setup`.

use anyhow::Result;
use warpsmith_build::{Toolchain, setup};

/// Provides what a GPU build needs and the toolchain lacks
#[derive(clap::Args)]
pub struct Options {
    /// Also installs NVIDIA's assembler, and prints its path on stdout
    #[arg(long)]
    ptxas: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let toolchain = Toolchain::current()?;
    eprintln!(
        "rustc     {} in {}",
        toolchain.version,
        toolchain.sysroot.display()
    );
    eprintln!("rust-src  {}", setup::rust_source(&toolchain)?.display());
    setup::prepare(&toolchain)?;
    eprintln!(
        "core      built for the GPU, in {}",
        setup::cache()?.display()
    );
    if options.ptxas {
        println!("{}", setup::ptxas()?.display());
    }
    Ok(())
}
