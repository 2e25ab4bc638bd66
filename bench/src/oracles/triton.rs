//! Has Triton compile the products of `python/products.py`.

use std::fs;

use warpsmith::tensor_map::{Element, Swizzle};

use super::{cached, installed, python, run};
use crate::toolkit::Error;

const SCRIPT: &str = include_str!("../../python/products.py");

/// How a kernel gets its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// The kernel's threads copy the tiles, with `cp.async`.
    Pointers,
    /// Through tensor maps that are its parameters.
    HostMaps,
    /// Through tensor maps that each block makes in its scratch memory.
    DeviceMaps,
}

/// One configuration of a kernel. The result is always `f32`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The name of the case's files.
    pub name: &'static str,
    /// How the kernel loads its tiles, which selects the kernel.
    pub copies: Copies,
    /// The type of the factors, as Triton names it.
    pub factor: &'static str,
    /// The m, n and k of a tile.
    pub tile: [usize; 3],
    /// Whether A, and B, is stored by columns.
    pub transposed: [bool; 2],
    /// The warps that Triton is asked for.
    pub warps: u32,
    /// The stages of the pipeline.
    pub stages: u32,
    /// The blocks of a cluster, which share a tile.
    pub blocks: u32,
    /// Whether A passes through registers.
    pub in_registers: bool,
    /// Whether it has producer and consumer warps.
    pub specialised: bool,
}

/// A case as Triton compiled it.
pub struct Compiled {
    /// A module with one entry.
    pub ptx: String,
    /// The threads of a block.
    pub threads: u32,
    /// The dynamic shared memory of a block.
    pub shared_bytes: usize,
    /// The global memory that each block needs for itself.
    pub scratch_bytes: usize,
    /// What each tensor map among the parameters must be encoded with.
    pub boxes: Vec<MapBox>,
}

/// The part of a tensor map that the kernel's code depends on.
#[derive(Clone, Copy)]
pub struct MapBox {
    /// The type of the elements.
    pub element: Element,
    /// The layout in shared memory.
    pub swizzle: Swizzle,
    /// The columns and the rows of the box.
    pub extents: [u32; 2],
}

impl Case {
    fn json(&self) -> String {
        let Self {
            name,
            factor,
            tile,
            transposed,
            warps,
            stages,
            blocks,
            in_registers,
            specialised,
            ..
        } = self;
        let kernel = match self.copies {
            Copies::Pointers => "pointers",
            Copies::HostMaps => "host_maps",
            Copies::DeviceMaps => "device_maps",
        };
        format!(
            r#"{{"name": "{name}", "kernel": "{kernel}", "factor": "{factor}", "tile": {tile:?},
            "transposed": {transposed:?}, "warps": {warps}, "stages": {stages}, "blocks": {blocks},
            "in_registers": {in_registers}, "specialised": {specialised}}}"#
        )
    }
}

impl Compiled {
    /// `launch` is what the script's `write` describes.
    fn read(ptx: String, launch: &str) -> Option<Self> {
        let numbers = |line: &str| -> Option<Vec<u32>> {
            line.split(' ').map(|word| word.parse().ok()).collect()
        };
        let mut lines = launch.lines().map(numbers);
        let [threads, shared_bytes, scratch_bytes] = lines.next()??.try_into().ok()?;
        let boxes = lines.map(|line| {
            let [element, swizzle, rows, columns] = line?.try_into().ok()?;
            Some(MapBox {
                element: Element::from_code(element)?,
                swizzle: Swizzle::from_code(swizzle)?,
                extents: [columns, rows],
            })
        });
        Some(Self {
            ptx,
            threads,
            shared_bytes: shared_bytes as usize,
            scratch_bytes: scratch_bytes as usize,
            boxes: boxes.collect::<Option<_>>()?,
        })
    }
}

/// Compiles all the cases in one process.
pub fn compile(cases: &[Case]) -> Result<Vec<Compiled>, Error> {
    let arguments: Vec<_> = cases.iter().map(Case::json).collect();
    let inputs = (SCRIPT, installed("triton")?.0, &arguments);
    let folder = cached("triton", inputs, |folder| {
        // Triton reads a kernel's source from its file.
        let (script, own_cache) = (folder.join("products.py"), tempfile::tempdir()?);
        fs::write(&script, SCRIPT)?;
        let mut python = python();
        python.env("TRITON_CACHE_DIR", own_cache.path());
        run(python.arg(script).arg(folder).args(&arguments)).map(drop)
    })?;
    let read = |case: &Case| {
        let text = |extension| fs::read_to_string(folder.join(case.name).with_extension(extension));
        let launch = text("launch")?;
        Compiled::read(text("ptx")?, &launch)
            .ok_or_else(|| Error::Python(format!("it described a launch as `{launch}`")))
    };
    cases.iter().map(read).collect()
}
