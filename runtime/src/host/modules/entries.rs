//! The entries of a loaded kernel, and the choice among them for each launch. See `warpsmith_abi::entry`.

use std::mem::replace;
use std::prelude::rust_2024::*;
use std::sync::{Arc, OnceLock};

use warpsmith_abi::entry::{self, Kind};
use warpsmith_ptx::Parameter;

use super::chooser::{Chooser, Values};
use super::loaded::Loaded;
use crate::host::backend::config::{Config, Shape};
use crate::host::backend::function::Function;
use crate::host::context::Draft;

pub struct Entries {
    pub general: Arc<dyn Function>,
    /// The entry of each [`Kind`].
    faster: [Option<Faster>; Kind::ALL.len()],
    chooser: Chooser,
    /// The index of this kernel's [`Last`] in the draft of its context.
    last: OnceLock<usize>,
}

struct Faster {
    function: Arc<dyn Function>,
    max_threads: u32,
}

/// The choice in a kernel's previous launch. It is cached because most launches resemble the one before. It is kept
/// in the context, whose lock a launch holds anyway.
pub struct Last {
    values: Values,
    /// The launch's shape, its dynamic shared bytes, and whether the shape may be changed.
    config: Option<(Shape, usize, bool)>,
    chosen: Option<Kind>,
}

impl Entries {
    /// `faster` has the function of each entry of `plan`.
    pub fn new(
        general: Arc<dyn Function>,
        faster: Vec<Arc<dyn Function>>,
        plan: &entry::Entries,
        parameters: &[Parameter],
    ) -> Self {
        let mut by_kind = [const { None }; _];
        for (entry, function) in plan.all.iter().zip(faster) {
            let max_threads = function.attributes().max_threads;
            by_kind[entry.kind as usize] = Some(Faster {
                function,
                max_threads,
            });
        }
        Self {
            general,
            faster: by_kind,
            chooser: Chooser::new(plan, |index| parameters[index].offset),
            last: OnceLock::new(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Function>> {
        let faster = self.faster.iter().flatten().map(|entry| &entry.function);
        [&self.general].into_iter().chain(faster)
    }

    fn of(&self, kind: Kind) -> Option<&Faster> {
        self.faster[kind as usize].as_ref()
    }

    /// The entry with the most registers, among those that run with the user's grid. A grid that can be resident
    /// with this entry can be resident with any of them.
    pub fn heaviest(&self) -> &Arc<dyn Function> {
        let kept = [Kind::Specialised, Kind::Cautious, Kind::Narrow]
            .into_iter()
            .filter_map(|kind| self.of(kind));
        let all = kept.map(|entry| &entry.function).chain([&self.general]);
        all.max_by_key(|function| function.attributes().registers)
            .unwrap_or(&self.general)
    }

    /// Chooses the entry for a validated launch, whose draft already ends with the hidden parameters. The draft must
    /// be that of the kernel's own context. Appends the chosen entry's extra arguments, and may change the launch's
    /// shape. `is_resident` says whether all the launch's blocks can be resident at once with a given function.
    pub fn choose(
        &self,
        config: &mut Config,
        kernel: &Loaded,
        draft: &mut Draft,
        is_resident: impl Fn(&dyn Function) -> bool,
    ) -> &Arc<dyn Function> {
        if self.faster.iter().all(Option::is_none) {
            return &self.general;
        }
        let (chooser, all) = (&self.chooser, &mut draft.last_choices);
        let index = *self.last.get_or_init(|| {
            all.push(Last {
                values: chooser.values(),
                config: None,
                chosen: None,
            });
            all.len() - 1
        });
        let last = &mut all[index];
        let (shape, shared_bytes) = (&config.shape, config.shared_bytes);
        let may_reshape = !config.cooperative && config.cluster.is_none();
        // Never cache the choice for a cooperative launch, because residency depends on more than these values.
        let now = (!config.cooperative).then_some((*shape, shared_bytes, may_reshape));
        let has_new_config = replace(&mut last.config, now) != now || now.is_none();
        let values = &mut last.values;
        if chooser.read(values, &draft.bytes, &draft.accesses) || has_new_config {
            let fits = |kind, shape: &Shape| match kind {
                Kind::Wide => may_reshape,
                Kind::Narrow | Kind::Cautious | Kind::Specialised => {
                    self.of(kind).is_some_and(|entry| {
                        shape.threads_per_block() <= entry.max_threads.into()
                            && (!config.cooperative || is_resident(&*entry.function))
                    })
                }
            };
            last.chosen = None;
            if may_reshape
                && let Some(count) = chooser.indices(values, shape, shared_bytes)
                && let Some(better) = thread_for_each(count, shape, kernel.needs.block.is_some())
            {
                // The other entries have checks, and a panic must name a thread of the user's grid.
                let fits =
                    |kind| matches!(kind, Kind::Specialised | Kind::Wide) && fits(kind, &better);
                last.chosen = chooser.best(values, &better, shared_bytes, fits);
            }
            if last.chosen.is_none() {
                last.chosen = chooser.best(values, shape, shared_bytes, |kind| fits(kind, shape));
            }
        }
        let Some((kind, entry)) = last.chosen.and_then(|kind| Some((kind, self.of(kind)?))) else {
            return &self.general;
        };
        config.shape = chooser.finish(values, kind, &mut draft.bytes);
        &entry.function
    }
}

/// A 1-D shape with one thread for each of `count` indices, which lets the faster entries run. Returns `None` if
/// `shape` is already such a shape.
#[inline]
fn thread_for_each(count: u32, shape: &Shape, has_fixed_block: bool) -> Option<Shape> {
    const BLOCK: [u32; 3] = [256, 1, 1];
    let along_x = u64::from(shape.grid[0]) * u64::from(shape.block[0]);
    (count > 0 && (along_x < count.into() || along_x != shape.threads())).then(|| {
        let block = if has_fixed_block { shape.block } else { BLOCK };
        Shape {
            grid: [count.div_ceil(block.iter().product()), 1, 1],
            block,
        }
    })
}
