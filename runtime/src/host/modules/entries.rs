//! The entries of a loaded kernel, and the choice among them for each launch. See `warpsmith_abi::entry`.

use std::mem::replace;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};

use warpsmith_abi::condition::Values;
use warpsmith_abi::entry::{self, Entry, Kind, WIDE_BLOCK};
use warpsmith_ptx::Parameter;

use super::loaded::Loaded;
use super::quantities::Quantities;
use crate::host::backend::config::{Config, Shape};
use crate::host::backend::function::Function;
use crate::host::context::Draft;
use crate::host::lock::lock;

pub struct Entries {
    pub general: Arc<dyn Function>,
    /// The function of each entry of `plan`.
    faster: Vec<Arc<dyn Function>>,
    plan: entry::Entries,
    last: Mutex<Last>,
}

/// The previous launch's choice. It is cached because most launches of a kernel resemble the one before.
#[derive(Default)]
struct Last {
    quantities: Quantities,
    /// The launch's shape, its dynamic shared bytes, and whether the shape may be changed.
    config: Option<(Shape, usize, bool)>,
    /// The index of the chosen faster entry, and the shape to launch it with.
    chosen: Option<(usize, Shape)>,
    arguments: Vec<u8>,
}

impl Entries {
    pub fn new(
        general: Arc<dyn Function>,
        faster: Vec<Arc<dyn Function>>,
        plan: entry::Entries,
        parameters: &[Parameter],
    ) -> Self {
        let last = Mutex::new(Last {
            quantities: Quantities::new(&plan.quantities, parameters),
            ..Last::default()
        });
        Self {
            general,
            faster,
            plan,
            last,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Function>> {
        [&self.general].into_iter().chain(&self.faster)
    }

    /// The entry with the most registers, among those that run with the user's grid. A grid that can be resident
    /// with this entry can be resident with any of them.
    pub fn heaviest(&self) -> &Arc<dyn Function> {
        let kept = self
            .faster
            .iter()
            .zip(&self.plan.all)
            .filter(|(_, entry)| entry.kind != Kind::Wide);
        let all = kept.map(|(function, _)| function).chain([&self.general]);
        all.max_by_key(|function| function.attributes().registers)
            .unwrap_or(&self.general)
    }

    /// Chooses the entry for a validated launch, whose draft already ends with the hidden parameters. Appends the
    /// chosen entry's extra arguments, and may change the launch's shape. `is_resident` says whether all the
    /// launch's blocks can be resident at once with a given function.
    pub fn choose(
        &self,
        config: &mut Config,
        kernel: &Loaded,
        draft: &mut Draft,
        is_resident: impl Fn(&dyn Function) -> bool,
    ) -> &Arc<dyn Function> {
        if self.faster.is_empty() {
            return &self.general;
        }
        let (shape, shared_bytes) = (config.shape, config.shared_bytes);
        let may_reshape = !config.cooperative && config.cluster.is_none();
        let last = &mut *lock(&self.last);
        // Never cache the choice for a cooperative launch, because residency depends on more than these values.
        let now = (!config.cooperative).then_some((shape, shared_bytes, may_reshape));
        let has_new_config = replace(&mut last.config, now) != now || now.is_none();
        if last.quantities.read(draft) || has_new_config {
            let fits = |i: usize, shape: Shape| match self.plan.all[i].kind {
                Kind::Wide => may_reshape,
                _ => {
                    shape.threads_per_block() <= self.faster[i].attributes().max_threads.into()
                        && (!config.cooperative || is_resident(&*self.faster[i]))
                }
            };
            let has_fixed_block = may_reshape.then_some(kernel.needs.block.is_some());
            let best = self.best(&mut last.quantities, config, has_fixed_block, fits);
            last.chosen = best.and_then(|(i, shape)| {
                let values = &last.quantities.values;
                Some((
                    i,
                    prepare(&self.plan.all[i], values, shape, &mut last.arguments)?,
                ))
            });
        }
        let Some((i, shape)) = last.chosen else {
            return &self.general;
        };
        config.shape = shape;
        draft.bytes.extend_from_slice(&last.arguments);
        &self.faster[i]
    }

    /// The best faster entry that `fits` accepts, and the shape to launch it with. On return, `quantities` holds
    /// the values for that shape. `has_fixed_block` is `None` if the launch's shape must be kept.
    fn best(
        &self,
        quantities: &mut Quantities,
        &Config {
            shape,
            shared_bytes,
            ..
        }: &Config,
        has_fixed_block: Option<bool>,
        fits: impl Fn(usize, Shape) -> bool,
    ) -> Option<(usize, Shape)> {
        let plan = &self.plan;
        let choose =
            |values: &Values, shape| Some((plan.choose(values, |i| fits(i, shape))?, shape));
        let mut values = quantities.complete(shape, shared_bytes)?;
        if let Some(better) = has_fixed_block.and_then(|it| self.thread_for_each(values, shape, it))
        {
            let chosen = quantities
                .complete(better, shared_bytes)
                .and_then(|it| choose(it, better));
            if chosen.is_some_and(|(i, _)| plan.all[i].kind != Kind::Narrow) {
                return chosen;
            }
            values = quantities.complete(shape, shared_bytes)?;
        }
        choose(values, shape)
    }

    /// A 1-D shape with one thread for each index, which lets the faster entries run. Returns `None` if the kernel
    /// can observe its grid, or if `shape` is already such a shape.
    #[inline]
    fn thread_for_each(
        &self,
        values: &Values,
        shape: Shape,
        has_fixed_block: bool,
    ) -> Option<Shape> {
        const BLOCK: [u32; 3] = [256, 1, 1];
        let count = u32::try_from(values.of(self.plan.indices.as_ref()?)?).ok()?;
        let along_x = u64::from(shape.grid[0]) * u64::from(shape.block[0]);
        (count > 0 && (along_x < count.into() || along_x != shape.threads())).then(|| {
            let block = if has_fixed_block { shape.block } else { BLOCK };
            Shape {
                grid: [count.div_ceil(block.iter().product()), 1, 1],
                block,
            }
        })
    }
}

/// Computes an entry's extra arguments into `arguments`, and returns the shape to launch the entry with.
fn prepare(entry: &Entry, values: &Values, shape: Shape, arguments: &mut Vec<u8>) -> Option<Shape> {
    arguments.clear();
    for argument in &entry.arguments {
        arguments.extend_from_slice(&values.low_bits(argument).to_le_bytes());
    }
    let Some(blocks) = &entry.blocks else {
        return Some(shape);
    };
    Some(Shape {
        grid: [values.of(blocks)?.try_into().ok()?, 1, 1],
        block: [WIDE_BLOCK, 1, 1],
    })
}
