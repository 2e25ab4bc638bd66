//! The table of a program's kernels, as an object file for the host's linker.
//!
//! Linking a large program twice would slow every edit. So the first link includes the previous build's table, and the
//! new table is written over it in the executable if the two have the same size. Tables are padded to make that likely.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use warpsmith_abi::Image;
use warpsmith_abi::embedding::SerBin;
use warpsmith_abi::inferred::{Inferred, Table};

use super::format::Format;
use super::kernels::Compiled;
use super::tickets::find;
use crate::error::{At, Result, run};
use crate::toolchain::Toolchain;

/// The table's symbol. Nothing refers to it, so a linker for Windows drops it unless an option names it.
const SYMBOL: &str = "warpsmith_table";

const SOURCE: &str = r#"#![no_std]
#[used]
#[unsafe(link_section = "SECTION")]
EXPORT
static TABLE: [u8; include_bytes!("table").len()] = *include_bytes!("table");
"#;

/// An object file, and the table in it.
pub struct Object {
    pub file: PathBuf,
    table: Vec<u8>,
}

impl Object {
    /// The one that was last written in `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        let file = Some(folder.join("table.o")).filter(|file| file.exists())?;
        let table = fs::read(folder.join("table")).ok()?;
        Some(Self { file, table })
    }

    /// Writes one in `folder`, for the host's `triple`, which has this `format`.
    pub fn write(
        table: Vec<u8>,
        toolchain: &Toolchain,
        triple: &str,
        format: Format,
        folder: &Path,
    ) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        let [bytes, source, draft, file] =
            ["table", "table.rs", "draft.o", "table.o"].map(|name| folder.join(name));
        let _ = fs::remove_file(&file);
        fs::write(&bytes, &table).at(&bytes)?;
        let export = match format {
            Format::Coff => format!("#[unsafe(export_name = \"{SYMBOL}\")]"),
            Format::Elf | Format::MachO => String::new(),
        };
        let text = SOURCE.replace("SECTION", format.section());
        fs::write(&source, text.replace("EXPORT", &export)).at(&source)?;
        let mut rustc = toolchain.command(&toolchain.rustc);
        rustc.args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=obj",
            "--target",
            triple,
        ]);
        run(rustc
            .arg(source)
            .arg("-o")
            .arg(&draft)
            .env_remove("CARGO_MAKEFLAGS"))?;
        fs::rename(draft, &file).at(&file)?;
        Ok(Self { file, table })
    }

    /// What the linker needs to put the table in a program.
    pub fn arguments(&self, format: Format) -> Vec<OsString> {
        let kept = (format == Format::Coff).then(|| format!("--undefined={SYMBOL}").into());
        kept.into_iter().chain([self.file.clone().into()]).collect()
    }

    /// Overwrites this table with `table` in the file `program`, whose contents are `bytes`. Returns whether that was
    /// possible.
    pub fn overwrite(&self, program: &Path, bytes: &[u8], table: &[u8]) -> Result<bool> {
        let Some(start) = find(bytes, &self.table).filter(|_| table.len() == self.table.len())
        else {
            return Ok(false);
        };
        let mut file = File::options().write(true).open(program).at(program)?;
        file.seek(SeekFrom::Start(start as u64)).at(program)?;
        file.write_all(table).at(program)?;
        Ok(true)
    }
}

/// The bytes of the table, with at most an eighth of padding.
pub fn encode(
    Compiled {
        bundle, identities, ..
    }: &Compiled,
) -> Vec<u8> {
    let kernels = bundle.kernels.iter().filter_map(|kernel| {
        let renumbered = |image: &Image| Image {
            parts: image.parts.iter().map(|&part| kernel.texts[part]).collect(),
            ..image.clone()
        };
        Some(Inferred {
            identity: identities.get(&kernel.images[0].description.path)?.clone(),
            images: kernel.images.iter().map(renumbered).collect(),
        })
    });
    let table = Table {
        kernels: kernels.collect(),
        texts: (bundle.texts.iter().map(|text| text.text.to_string())).collect(),
    };
    let mut bytes = table.serialize_bin();
    let step = bytes.len().next_power_of_two().div_ceil(16);
    bytes.resize(bytes.len().next_multiple_of(step), 0);
    bytes
}
