//! Finds the line of the user's own source for each instruction.
//!
//! Inlined code has a chain of lines, from deep in a library out to the function that holds it.
//! The user's is the innermost one that is in the same project as the outermost.

use crate::Location;
use std::collections::{BTreeMap, HashMap};
use warpsmith_ptx::{self as ptx, Position};

/// Chains longer than this lose their inner links, which keeps a hostile one cheap.
const LONGEST_CHAIN: usize = 256;

/// The distinct locations of a module.
#[derive(Default)]
pub struct Lines {
    indices: HashMap<(Option<u32>, u32), u32>,
    locations: Vec<Location>,
}

/// The `src` folder that a file is under, or else the folder that it is in.
fn home(path: &str) -> &str {
    let mut folder = path;
    let mut nearest = None;
    while let Some((parent, _)) = folder.rsplit_once(['/', '\\']) {
        if parent.rsplit(['/', '\\']).next() == Some("src") {
            return parent;
        }
        folder = parent;
        nearest = nearest.or(Some(parent));
    }
    nearest.unwrap_or("")
}

fn home_of(module: &ptx::Module, position: Position) -> Option<&str> {
    module.files.get(&position.file).map(|path| home(path))
}

/// The project that a function belongs to: that of most of its lines, since a macro may have
/// written the first few.
pub fn function_home(module: &ptx::Module, body: &ptx::Body) -> Option<String> {
    let mut counts = BTreeMap::new();
    for line in body
        .source_lines
        .iter()
        .filter(|line| line.inlined_at.is_none())
    {
        *counts.entry(line.position.file).or_insert(0) += 1;
    }
    let (file, _) = counts.into_iter().max_by_key(|&(_, count)| count)?;
    module.files.get(&file).map(|path| home(path).to_owned())
}

/// The user's position for each `.loc` of a function.
pub fn positions(module: &ptx::Module, body: &ptx::Body) -> Vec<Option<Position>> {
    let homes: Vec<_> = body
        .source_lines
        .iter()
        .map(|line| home_of(module, line.position))
        .collect();
    let mut outermost: Vec<usize> = Vec::new();
    let mut positions: Vec<Option<Position>> = Vec::new();
    for (index, line) in body.source_lines.iter().enumerate() {
        outermost.push(line.inlined_at.map_or(index, |call| outermost[call]));
        let own = homes[outermost[index]];
        let found = std::iter::successors(Some(index), |&link| body.source_lines[link].inlined_at)
            .take(LONGEST_CHAIN)
            .chain([outermost[index]])
            .find(|&link| {
                own.is_some() && homes[link] == own && body.source_lines[link].position.line != 0
            });
        // Line 0 marks code that the optimiser merged or moved. The line before is the best guess.
        let position = found.map(|link| body.source_lines[link].position);
        positions.push(position.or(positions.last().copied().flatten()));
    }
    positions
}

impl Lines {
    pub fn index(
        &mut self,
        module: &ptx::Module,
        position: Option<Position>,
        ptx_line: u32,
    ) -> u32 {
        let (file, line) = position.map_or((None, ptx_line), |p| (Some(p.file), p.line));
        *self.indices.entry((file, line)).or_insert_with(|| {
            let file = file.and_then(|file| module.files.get(&file).cloned());
            self.locations.push(Location { file, line });
            self.locations.len() as u32 - 1
        })
    }

    pub fn into_locations(self) -> Vec<Location> {
        self.locations
    }
}
