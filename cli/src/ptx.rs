//! `cargo warpsmith ptx`.

use std::fs;
use std::io::{self, Write};

use anyhow::Result;

use crate::package::Selection;

/// Prints all of a package's kernels as one PTX module
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    package: Selection,
}

pub fn run(options: &Options) -> Result<()> {
    let module = fs::read(options.package.build()?.kernels.whole())?;
    Ok(io::stdout().write_all(&module)?)
}
