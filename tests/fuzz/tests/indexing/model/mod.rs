//! Runs a kernel's own text on the host, one thread after another.
//!
//! `place`, `memory` and `out` stand in for the device library. They follow its manual, and share no code
//! with it.

mod memory;
mod out;
mod place;

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, catch_unwind, resume_unwind};

use warpsmith::Grid;

use crate::arguments::Arguments;
use crate::kernel::{Grids, Kernel};
pub use memory::Memory;
pub use out::Out;
use place::Place;

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
pub mod models {
    use super::memory::{Cells, Slice, Tensor};
    use super::out::{Chunks, EvenRows, Interior, Out};
    use super::place::{Shared, block, grid, thread, warp};
    use super::tick;

    macro_rules! shared {
        (u64; 64) => {
            Shared
        };
    }

    include!(concat!(env!("OUT_DIR"), "/indexing_models.rs"));
}

/// The most passes of inner loops in one launch.
const FUEL: usize = 10_000;
/// Unwinding is slow, so a kernel that cannot hang is given up after this many threads have panicked.
const MOST_FAILURES: usize = 6;

thread_local! {
    static FUEL_LEFT: Cell<usize> = const { Cell::new(0) };
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    static FAILURES: RefCell<Vec<Failure>> = const { RefCell::new(Vec::new()) };
}

/// The parts of a panic that are compared between the device and the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The line of the panic, or `None` if the panic is in a library.
    line: Option<u32>,
    /// The message of a bad index, with its numbers. Others need not be worded as on the host.
    message: Option<String>,
}

impl Failure {
    pub fn new(file: &str, line: u32, message: &str) -> Self {
        let is_own = file.ends_with("indexing_kernels.rs") || file.ends_with("indexing_models.rs");
        Self {
            line: is_own.then_some(line),
            message: message
                .starts_with("index out of bounds")
                .then(|| message.to_owned()),
        }
    }
}

pub enum Outcome {
    /// No thread panicked, and these are the buffers afterwards.
    Ends(Vec<Memory>),
    /// The panic of each thread that had one, or `None` if there are too many to list.
    Panics(Option<Vec<Failure>>),
    /// Some loop may never end.
    TooLong,
}

/// Keeps the panics of models for `run`, and prints all others as usual.
pub fn catch_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| match info.location() {
        Some(place) if IS_RUNNING.get() => {
            let message = info.payload_as_str().unwrap_or_default();
            let failure = Failure::new(place.file(), place.line(), message);
            FAILURES.with_borrow_mut(|failures| failures.push(failure));
        }
        _ => usual(info),
    }));
}

fn tick() {
    match FUEL_LEFT.get() {
        0 => resume_unwind(Box::new(())),
        left => FUEL_LEFT.set(left - 1),
    }
}

pub fn run(kernel: &Kernel, arguments: &Arguments, grid: Grid) -> Outcome {
    let shape = grid
        .shape()
        .expect("these grids do not depend on the device");
    let (mut buffers, mut panics, mut is_complete) = (arguments.buffers.clone(), 0, true);
    buffers.iter_mut().for_each(Memory::forget_accesses);
    let passes = if kernel.grids == Grids::Exchange {
        place::PASSES
    } else {
        1
    };
    FUEL_LEFT.set(FUEL);
    (kernel.model)(&arguments.scalars, &mut buffers, &mut |thread| {
        IS_RUNNING.set(true);
        is_complete = Place::for_each(shape.grid, shape.block, passes, || {
            panics += usize::from(catch_unwind(AssertUnwindSafe(&mut *thread)).is_err());
            FUEL_LEFT.get() > 0 && (kernel.has_loops || panics < MOST_FAILURES)
        });
        IS_RUNNING.set(false);
    });
    let failures = FAILURES.take();
    match (FUEL_LEFT.get(), panics) {
        (0, _) => Outcome::TooLong,
        (_, 0) => Outcome::Ends(buffers),
        _ => Outcome::Panics(is_complete.then_some(failures)),
    }
}
