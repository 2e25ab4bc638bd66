//! Replaces a kernel's source lines by numbers that stay the same when the code moves, so that a move does not
//! invalidate the cache.
//!
//! A *site* is one line of one function. A function's sites are numbered in the order in which its instructions first
//! mention them, and a kernel's sites in the order of its functions, from 1. The optimiser and the backend carry a
//! site's number in the place of a line number. Moving the code changes only which line each site stands for.
//!
//! PTX has one line for each instruction. For code that was inlined from `core`, `warpsmith-device` or a dependency,
//! that is the line of the user's call, which is what a profiler or the checker should show. A dependency that itself
//! depends on `warpsmith` can hold kernels, so it keeps its own lines.

use std::collections::BTreeMap;
use std::iter;
use std::path::{Path, PathBuf};

use warpsmith_abi::MATH_COLUMN;

use crate::llvm::{File, Frame, Hasher, Value};

/// Where the device library has its math functions.
const MATH_FOLDER: &str = "src/float";

pub struct SourceFile {
    pub path: PathBuf,
    /// Whether its lines are of no interest to the user.
    is_library: bool,
    /// Whether it holds math functions of the device library.
    is_math: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    /// An index into the program's files.
    pub file: usize,
    pub line: u32,
}

/// The folder of one of the build's packages.
pub struct PackageFolder {
    pub path: PathBuf,
    /// Whether it is the package that is being built, or depends on `warpsmith`.
    pub may_have_kernels: bool,
}

/// The files that a module's lines are in.
pub struct SourceFiles<'a> {
    libraries: &'a [PathBuf],
    packages: &'a [PackageFolder],
    pub all: Vec<SourceFile>,
    indices: BTreeMap<File, usize>,
}

/// The lines of one function.
#[derive(Default)]
pub struct FunctionLines {
    /// Where each of its sites is.
    places: Vec<Place>,
    /// For each instruction: its site within the function, or zero; and its column.
    marks: Vec<[u32; 2]>,
}

/// The sites of one kernel.
pub struct Sites<'a> {
    files: &'a [SourceFile],
    places: Vec<Place>,
}

impl<'a> SourceFiles<'a> {
    pub fn new(libraries: &'a [PathBuf], packages: &'a [PackageFolder]) -> Self {
        Self {
            libraries,
            packages,
            all: Vec::new(),
            indices: BTreeMap::new(),
        }
    }

    /// The lines of a symbol. Only a function with a body has any.
    pub fn read(&mut self, symbol: Value) -> FunctionLines {
        let mut lines = FunctionLines::default();
        if !symbol.is_function() {
            return lines;
        }
        let (mut sites, mut last) = (BTreeMap::new(), (None, [0; 2]));
        for instruction in symbol.instructions() {
            let innermost = instruction.frame();
            if innermost != last.0 {
                let mark = innermost.map_or([0; 2], |innermost| {
                    let (Place { file, line }, column) = self.users_place(innermost, symbol);
                    let site = sites
                        .entry((file as u64) << 32 | u64::from(line))
                        .or_insert_with(|| {
                            lines.places.push(Place { file, line });
                            lines.places.len() as u32
                        });
                    [*site, column]
                });
                last = (innermost, mark);
            }
            lines.marks.push(last.1);
        }
        lines
    }

    /// The innermost inlined frame that is in the user's code, or else `innermost` itself, with its column. Inside a
    /// math function the column is [`MATH_COLUMN`].
    fn users_place(&mut self, innermost: Frame, function: Value) -> (Place, u32) {
        let frames = iter::successors(Some(innermost), |frame| frame.caller());
        let places = frames.map(|frame| (frame.file(), frame.line(), frame.column()));
        // For a call that a macro wrote, the nvvm backend gives only the macro's own line.
        let start = iter::once_with(|| function.first_line())
            .flatten()
            .map(|(file, line)| (file, line, 0));
        let mut math = None;
        for (file, line, column) in places.chain(start) {
            let file = self.index(file);
            if !self.all[file].is_library {
                return (Place { file, line }, math.unwrap_or(column));
            }
            math = math.or(self.all[file].is_math.then_some(MATH_COLUMN));
        }
        let (file, line) = (self.index(innermost.file()), innermost.line());
        (Place { file, line }, math.unwrap_or(innermost.column()))
    }

    fn index(&mut self, file: File) -> usize {
        if let Some(&known) = self.indices.get(&file) {
            return known;
        }
        let path = file.path();
        // One package's folder can be inside another's.
        let package = (self.packages.iter())
            .filter(|package| path.starts_with(&package.path))
            .max_by_key(|package| (package.path.as_os_str().len(), package.may_have_kernels));
        let is_library = path.as_os_str().is_empty()
            || self.libraries.iter().any(|root| path.starts_with(root))
            || package.is_some_and(|package| !package.may_have_kernels);
        let is_math = (self.libraries.iter()).any(|root| path.starts_with(root.join(MATH_FOLDER)));
        self.indices.insert(file, self.all.len());
        self.all.push(SourceFile {
            path,
            is_library,
            is_math,
        });
        self.all.len() - 1
    }
}

impl FunctionLines {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn sites(&self) -> u32 {
        self.places.len() as u32
    }

    pub fn is_users(&self, files: &[SourceFile]) -> bool {
        self.places
            .iter()
            .any(|place| !files[place.file].is_library)
    }

    /// Hashes everything that the passes can see of these lines. That excludes the actual line numbers and files.
    pub fn hash(&self, files: &[SourceFile], hasher: &mut Hasher) {
        let is_library = self
            .places
            .iter()
            .map(|place| u8::from(files[place.file].is_library));
        hasher.add(&self.marks).add(&is_library.collect::<Vec<_>>());
    }

    /// Gives each instruction its site, in a kernel that has `before` sites in earlier functions.
    pub fn write(&self, function: Value, before: u32) {
        for (instruction, &[site, column]) in function.instructions().into_iter().zip(&self.marks) {
            if site != 0 {
                instruction.set_line(before + site, column);
            } else if instruction.callee().is_some() {
                instruction.ensure_location();
            }
        }
    }
}

impl<'a> Sites<'a> {
    pub fn new(
        files: &'a [SourceFile],
        functions: impl Iterator<Item = &'a FunctionLines>,
    ) -> Self {
        let mut places = Vec::new();
        functions.for_each(|lines| places.extend_from_slice(&lines.places));
        Self { files, places }
    }

    /// The file and line of a site. Site 0 stands for no line.
    pub fn place(&self, site: u32) -> Option<Place> {
        self.places.get(site.checked_sub(1)? as usize).copied()
    }

    pub fn file_and_line(&self, site: u32) -> Option<(&'a Path, u32)> {
        let Place { file, line } = self.place(site)?;
        Some((&self.files[file].path, line))
    }

    /// The innermost frame of an instruction that is in the user's code. Its line is a site, or zero where the
    /// optimiser has merged several.
    pub fn users_frame(&self, instruction: Value) -> Option<Frame> {
        let mut frames = std::iter::successors(instruction.frame(), |frame| frame.caller());
        frames.find(|frame| match self.place(frame.line()) {
            Some(place) => !self.files[place.file].is_library,
            None => frame.is_in_marked_scope(),
        })
    }

    /// The site of an instruction's [`users_frame`](Self::users_frame).
    pub fn users_site(&self, instruction: Value) -> u32 {
        self.users_frame(instruction).map_or(0, Frame::line)
    }

    /// The `file:line: ` prefix for an error about an instruction. Errors are not cached, so they may depend on real
    /// lines.
    pub fn heading(&self, instruction: Value) -> String {
        self.heading_of(self.users_site(instruction))
    }

    /// The `file:line: ` prefix for an error about a site.
    pub fn heading_of(&self, site: u32) -> String {
        let place = self.file_and_line(site);
        place.map_or(String::new(), |(file, line)| {
            format!("{}:{line}: ", file.display())
        })
    }
}
