//! Checks that a closure's captures have the same layout in both builds.
//!
//! One compiler lays the closure out from the same source, and the launch compares its size. So the layouts can differ
//! unnoticed only through a type that depends on the architecture. `glam`'s `Vec4` is an example: `move || v.w`
//! captures the whole vector on the host, where that is a SIMD register, but only one field on the GPU.
//!
//! Only debug information reveals the layout, and getting that takes another run of rustc for each build. So the check
//! is made only for a closure that is aligned like a SIMD type, or for any closure in a program whose own source tests
//! the architecture.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_abi::inferred::without_modules;

use super::conditions::asks_about_architecture;
use super::host::Host;
use super::unit::Unit;
use crate::error::{At, Error, Result, run};
use crate::launches::Launch;

const SIMD_BYTES: u64 = 16;
/// The flags that make rustc emit debug information for every type, and run no optimisation. From `opt-level=2` up, no
/// crate reuses another crate's instance of a generic function.
const DESCRIBE: [&str; 5] = [
    "-Cdebuginfo=2",
    "-Copt-level=2",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Cstrip=none",
];

/// `program` is the unit of the program's own crate, `sources` are the user's, and `folder` is for scratch files.
pub fn compare(
    launches: &[&Launch],
    host: &Host,
    program: &Unit,
    sources: &[PathBuf],
    folder: &Path,
) -> Result<()> {
    let mut doubtful = launches.to_vec();
    doubtful.retain(|launch| launch.captures_align > 0);
    if !doubtful.is_empty() && !sources.iter().any(asks_about_architecture) {
        doubtful.retain(|launch| launch.captures_align >= SIMD_BYTES);
    }
    if let Some(launch) = doubtful.iter().find(|launch| !launch.is_in_program) {
        return Err(Error::refusal(format!(
            "{}: what this closure captures may depend on the architecture, and that can be checked only in the \
             program's own crate\n  = help: mark the library's function `#[inline]`",
            launch.identity.places[0]
        )));
    } else if doubtful.is_empty() {
        return Ok(());
    }
    let on_host = closures(host.rustc(), folder)?;
    for (name, on_gpu) in closures(program.rustc(), folder)? {
        // A type among its generic arguments can be in another module on the GPU.
        let has_twin = on_host.iter().any(|(other, _)| *other == name);
        let is_namesake = |other: &str| match has_twin {
            true => other == name,
            false => without_modules(other) == without_modules(&name),
        };
        let mut namesakes = on_host.iter().filter(|(other, _)| is_namesake(other));
        if on_gpu.bits > 0 && !namesakes.any(|(_, on_host)| on_host.is_like(&on_gpu)) {
            return Err(Error::refusal(format!(
                "`{name}` captures `{}`, which is laid out differently on the host and on the GPU\n  = help: {}",
                on_gpu.captured().join("`, `"),
                crate::launches::SAME_LAYOUT
            )));
        }
    }
    Ok(())
}

/// A type, or a member of one.
struct Node {
    /// Empty for a composite type, whose name includes module paths that can differ between the builds.
    name: String,
    offset: u64,
    bits: u64,
    align: u64,
    parts: Vec<Node>,
}

impl Node {
    /// Whether the host's layout, `self`, matches the GPU's. A SIMD register on the host matches a struct of the same
    /// size on the GPU.
    fn is_like(&self, other: &Self) -> bool {
        let is_register = self.name.is_empty()
            && self.parts.len() == 1
            && other.parts.len() > 1
            && self.bits == self.align
            && self.align >= 8 * SIMD_BYTES
            && self.parts[0].name == "__0";
        let are_parts_alike = self.parts.len() == other.parts.len()
            && (self.parts.iter().zip(&other.parts)).all(|(own, other)| own.is_like(other));
        (&self.name, self.offset, self.bits) == (&other.name, other.offset, other.bits)
            && (is_register || are_parts_alike)
    }

    /// The names of the outermost members that have any. rustc writes `v.x` as `v__x`.
    fn captured(&self) -> Vec<String> {
        match self.name.is_empty() || self.name.starts_with("__") {
            true => self.parts.iter().flat_map(Self::captured).collect(),
            false => vec![self.name.replace("__", ".")],
        }
    }
}

/// Each `Closure<F>` in the crate that `rustc` compiles, by the name of `F`.
fn closures(mut rustc: Command, folder: &Path) -> Result<Vec<(String, Node)>> {
    let file = folder.join("types.ll");
    rustc.args(DESCRIBE).arg("--out-dir").arg(folder);
    run(rustc.arg(format!("--emit=llvm-ir={}", file.display())))?;
    let text = fs::read_to_string(&file).at(&file)?;
    let lines = text.lines().rev().map_while(|line| line.split_once(" = "));
    let metadata: HashMap<_, _> = lines.collect();
    let is_ours = |line: &str| {
        let scope = |line| metadata.get(field(line, "scope")?).copied();
        let root = std::iter::successors(scope(line), |line| scope(line)).last();
        root.and_then(|root| field(root, "name")) == Some("warpsmith_device")
    };
    let named = metadata.values().filter_map(|line| {
        let rest =
            line.strip_prefix("!DICompositeType(tag: DW_TAG_structure_type, name: \"Closure<")?;
        let name = rest.split_once(">\"")?.0;
        is_ours(line).then(|| (name.to_owned(), node(line, &metadata)))
    });
    let mut named = Vec::from_iter(named);
    named.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(named)
}

/// The value of a field in a line of LLVM's metadata.
fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let start = [" ", "("]
        .iter()
        .find_map(|before| line.split_once(&format!("{before}{key}: ")));
    match start?.1.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => start?.1.split([',', ')']).next(),
    }
}

fn node(line: &str, metadata: &HashMap<&str, &str>) -> Node {
    let number = |key| {
        field(line, key)
            .and_then(|text| text.parse().ok())
            .unwrap_or(0)
    };
    let list = field(line, "elements").and_then(|list| metadata.get(list));
    let elements = list
        .into_iter()
        .flat_map(|list| list.trim_matches(['!', '{', '}']).split(", "));
    let elements = elements.map(|id| format!("!{}", id.trim_start_matches('!')));
    let base =
        field(line, "baseType").filter(|_| field(line, "tag") != Some("DW_TAG_pointer_type"));
    let parts = (elements.chain(base.map(str::to_owned))).filter_map(|id| metadata.get(&*id));
    let name = field(line, "name").filter(|_| !line.contains("DICompositeType("));
    Node {
        name: name.unwrap_or_default().to_owned(),
        offset: number("offset"),
        bits: number("size"),
        align: number("align"),
        parts: parts.map(|part| node(part, metadata)).collect(),
    }
}
