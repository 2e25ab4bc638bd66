//! Chooses the launches of one kernel, and compares each with the model.

use std::error::Error;

use fastrand::Rng;
use warpsmith::{Device, Grid};

use crate::arguments::Arguments;
use crate::grids::{self, Kind, UNUSUAL};
use crate::kernel::Kernel;
use crate::launch::{self, Launched};
use crate::model::{self, Memory, Outcome};
use crate::tally::Tally;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// How many sets of small arguments that pass are looked for, and in how many draws.
const SMALL_TRIALS: usize = 4;
const DRAWS: usize = 24;
/// How many of the draws that fail are launched.
const FAILING_DRAWS: usize = 4;
/// Enough for a whole block of threads that each take many elements, and for a tail.
const MOST_ELEMENTS: usize = 20_000;
/// From this many indices on, launches are few, and the model runs as one thread where it can.
const LARGE: usize = 1000;

struct Trials<'a> {
    device: Device,
    kernel: &'a Kernel,
    rng: Rng,
    tally: Tally,
    failing_draws: usize,
    /// Says which unusual grid is next.
    turn: usize,
}

/// Fails at the first launch that differs from the model.
pub fn run(kernel: &Kernel) -> Result<Tally> {
    // Use a new device, because an illegal address leaves a device unusable.
    let mut device = Device::best()?;
    if device.properties().is_simulator {
        device = Device::counted()?;
    }
    let mut trials = Trials {
        device,
        kernel,
        rng: Rng::with_seed(kernel.seed),
        tally: Tally::default(),
        failing_draws: 0,
        turn: 0,
    };
    trials.all()?;
    Ok(trials.tally.of_one_kernel())
}

impl Trials<'_> {
    fn all(&mut self) -> Result {
        let mut passed = 0;
        for _ in 0..DRAWS {
            let shape = self.small_shape();
            passed += usize::from(self.trial(shape)?);
            if passed == SMALL_TRIALS {
                break;
            }
        }
        if self.kernel.is_elementwise && passed > 0 {
            self.failing_draws = FAILING_DRAWS - 1;
            for _ in 0..4 {
                let shape = self.large_shape();
                if self.trial(shape)? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn small_shape(&mut self) -> [usize; 3] {
        let rng = &mut self.rng;
        match (self.kernel.axes, rng.u8(..20)) {
            (axes, 0) => [0, 1 + usize::from(axes > 1), 1],
            // Enough to wrap a `u8`.
            (1, 1) => [rng.usize(250..300), 1, 1],
            (1, 2..9) => [rng.usize(9..70), 1, 1],
            (1, _) => [rng.usize(1..9), 1, 1],
            (2, _) => [rng.usize(1..12), rng.usize(1..7), 1],
            _ => [rng.usize(1..7), rng.usize(1..5), rng.usize(1..5)],
        }
    }

    fn large_shape(&mut self) -> [usize; 3] {
        let elements = match self.rng.u8(..8) {
            0 => 4096 * self.rng.usize(1..=4) + self.rng.usize(..3) - 1,
            1..4 => self.rng.usize(16_384..=MOST_ELEMENTS),
            _ => self.rng.usize(LARGE..16_384),
        };
        [elements / self.kernel.chunk, 1, 1]
    }

    /// Draws arguments, and says whether they pass. If so, it tries the launches around the shortest
    /// buffers that still do.
    fn trial(&mut self, shape: [usize; 3]) -> Result<bool> {
        let roomy = Arguments::random(&mut self.rng, self.kernel, shape);
        let grid = self.grid(Kind::Covering, shape);
        let outcome = self.expected(&roomy, grid);
        let Outcome::Ends(after) = &outcome else {
            if self.failing_draws < FAILING_DRAWS && matches!(outcome, Outcome::Panics(_)) {
                self.failing_draws += 1;
                self.compare(&roomy, grid, &outcome)?;
            }
            return Ok(false);
        };
        self.compare(&roomy, grid, &outcome)?;

        let tight = self.tightened(roomy, after, grid);
        let usual_and_not = [grid, self.unusual_grid(shape), self.unusual_grid(shape)];
        self.try_on(&tight, &usual_and_not)?;
        let mut neighbours = tight.neighbours(&mut self.rng, self.kernel);
        if shape[0] >= LARGE {
            self.rng.shuffle(&mut neighbours);
            neighbours.truncate(2);
        }
        for neighbour in neighbours {
            let grid = if self.rng.u8(..3) == 0 {
                self.unusual_grid(shape)
            } else {
                grid
            };
            self.try_on(&neighbour, &[grid])?;
        }
        Ok(true)
    }

    fn grid(&mut self, kind: Kind, shape: [usize; 3]) -> Grid {
        grids::random(&mut self.rng, self.kernel, kind, shape)
    }

    fn unusual_grid(&mut self, shape: [usize; 3]) -> Grid {
        self.turn += 1;
        let turn = self.turn + self.kernel.seed as usize % UNUSUAL.len();
        self.grid(UNUSUAL[turn % UNUSUAL.len()], shape)
    }

    /// Cuts each buffer down to what the run that left `after` needed.
    fn tightened(&self, mut arguments: Arguments, after: &[Memory], grid: Grid) -> Arguments {
        for (k, slot) in self.kernel.buffers.iter().enumerate() {
            if !slot.has_any_length() {
                continue;
            }
            let (mut least, mut most) = after[k].needed().into_inner();
            while least < most {
                let middle = least.midpoint(most);
                match self.expected(&arguments.shortened(k, middle), grid) {
                    Outcome::Ends(_) => most = middle,
                    Outcome::Panics(_) | Outcome::TooLong => least = middle + 1,
                }
            }
            arguments.buffers[k].truncate(most);
        }
        arguments
    }

    fn expected(&self, arguments: &Arguments, grid: Grid) -> Outcome {
        let shape = arguments.scalars.shape;
        let grid = match self.kernel.sees_grid {
            true => grid,
            false if self.kernel.is_elementwise => grids::exact([1; 3]),
            // A thread that panics would hide an endless loop in its later elements.
            false => self.thread_for_each_index(arguments, shape),
        };
        model::run(self.kernel, arguments, grid)
    }

    /// A walk can also go as far as a parameter or a buffer does.
    fn thread_for_each_index(&self, arguments: &Arguments, shape: [usize; 3]) -> Grid {
        let lengths = arguments.buffers.iter().map(Memory::len);
        match self.kernel.walks_a_length {
            true => grids::exact([lengths.fold(0, usize::max), 1, 1]),
            false => grids::exact([arguments.scalars.n, shape[1], shape[2]]),
        }
    }

    fn try_on(&mut self, arguments: &Arguments, grids: &[Grid]) -> Result {
        let mut outcome = None;
        for &grid in grids {
            let known = outcome.filter(|_| !self.kernel.sees_grid);
            let expected = known.unwrap_or_else(|| self.expected(arguments, grid));
            self.compare(arguments, grid, &expected)?;
            outcome = Some(expected);
        }
        Ok(())
    }

    fn compare(&mut self, arguments: &Arguments, grid: Grid, expected: &Outcome) -> Result {
        if let Outcome::TooLong = expected {
            return Ok(());
        }
        let offsets = launch::random_offsets(&mut self.rng, self.kernel);
        let launched = launch::run(&self.device, self.kernel, arguments, grid, &offsets);
        let checked = launched.and_then(|got| {
            self.tally.count(&self.device, expected)?;
            self.agree(arguments, &got, expected)
        });
        checked.map_err(|error| {
            let buffers = self
                .kernel
                .buffers
                .iter()
                .zip(&arguments.buffers)
                .zip(offsets);
            let buffers = buffers.map(|((slot, memory), offset)| {
                format!(
                    "`{}` has {} elements from byte {offset}",
                    slot.name,
                    memory.len()
                )
            });
            let (scalars, buffers) = (&arguments.scalars, Vec::from_iter(buffers).join(", "));
            format!("{error}\n{grid:?}\n{scalars:?}\n{buffers}").into()
        })
    }

    fn agree(&self, arguments: &Arguments, got: &Launched, expected: &Outcome) -> Result {
        match (got, expected) {
            (Ok(outputs), Outcome::Ends(buffers)) => {
                let slots = self.kernel.buffers.iter().zip(buffers);
                for ((slot, expected), got) in
                    slots.filter(|(slot, _)| slot.is_output()).zip(outputs)
                {
                    if got != expected.bytes() {
                        let pairs = got
                            .chunks(slot.size)
                            .zip(expected.bytes().chunks(slot.size));
                        let (i, (got, expected)) =
                            pairs.enumerate().find(|(_, (a, b))| a != b).unwrap();
                        let name = slot.name;
                        return Err(format!(
                            "{name}[{i}] has the bytes {got:?}, and {expected:?} on the host"
                        )
                        .into());
                    }
                }
                Ok(())
            }
            (Ok(_), Outcome::Panics(failures)) => {
                Err(format!("only the host panicked: {failures:?}").into())
            }
            (Err(failure), Outcome::Ends(_)) => {
                Err(format!("only the device panicked: {failure:?}").into())
            }
            (Err(failure), Outcome::Panics(Some(failures))) if !failures.contains(failure) => {
                // With a different grid, the device may first reach an element that the model's threads
                // panicked before reaching.
                let grid = self.thread_for_each_index(arguments, arguments.scalars.shape);
                match (self.kernel.is_elementwise || self.kernel.sees_grid)
                    .then(|| model::run(self.kernel, arguments, grid))
                {
                    Some(Outcome::Panics(None)) => Ok(()),
                    Some(Outcome::Panics(Some(others))) if others.contains(failure) => Ok(()),
                    _ => {
                        Err(format!("the device had {failure:?}, but the host {failures:?}").into())
                    }
                }
            }
            (Err(_), Outcome::Panics(_)) | (_, Outcome::TooLong) => Ok(()),
        }
    }
}
