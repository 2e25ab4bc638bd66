//! Checks a launch against the limits of the device and the kernel, before anything reaches the driver.

use super::grid::{Block, Grid};
use crate::host::backend::config::{ClusterPolicy, Config, Shape, volume};
use crate::host::backend::function::Function;
use crate::host::error::{Error, Result};
use crate::host::modules::loaded::Loaded;
use crate::host::properties::Properties;

const BLOCK_AXES: [&str; 3] = ["the block's x", "the block's y", "the block's z"];
const GRID_AXES: [&str; 3] = ["the grid's x", "the grid's y", "the grid's z"];
const CLUSTER_AXES: [&str; 3] = ["the cluster's x", "the cluster's y", "the cluster's z"];

/// The limits that a kernel and its device put on a launch.
pub struct Limits<'a> {
    kernel: &'a Loaded,
    device: &'a Properties,
}

impl<'a> Limits<'a> {
    pub fn new(kernel: &'a Loaded, device: &'a Properties) -> Self {
        Self { kernel, device }
    }

    /// Checks `grid`, and returns the launch's configuration without its programmatic event. Returns `None` if the
    /// grid has no elements.
    pub fn validate(&self, grid: &Grid) -> Result<Option<Config>> {
        let (attributes, shared_bytes) = (&grid.attributes, grid.shared_bytes);
        let cooperative = attributes.cooperative || self.kernel.needs.cooperative;
        if grid.has_attributes() || cooperative {
            self.check_features(grid, cooperative)?;
        }
        self.check_shared(shared_bytes)?;
        let block = self.block(grid)?;
        let cluster = self.cluster(grid)?;
        if grid.has_no_elements() {
            return Ok(None);
        }
        let widen = |extents: [u32; 3]| extents.map(|n| n as usize);
        let unit = widen(cluster.unwrap_or([1; 3]));
        let entries = &self.kernel.entries;
        let blocks = match grid.cover(widen(block), unit) {
            Some(blocks) => blocks,
            None => {
                let each = unit.iter().product::<usize>();
                let useful = grid.useful_threads().div_ceil(volume(block) as usize);
                let resident = self.resident(&**entries.heaviest(), block, shared_bytes)?;
                let clusters = (resident as usize / each).min(useful.div_ceil(each));
                [clusters.max(1) * unit[0], unit[1], unit[2]]
            }
        };
        let shape = Shape {
            grid: self.axes(GRID_AXES, blocks, self.device.max_grid)?,
            block,
        };
        // The grid-stride loop of `Out` adds the number of threads to an index, and the sum must not wrap.
        let threads = u128::from(shape.blocks()) * u128::from(shape.threads_per_block());
        self.within("the number of threads", threads, i64::MAX as u64)?;
        if cluster.is_some() && (0..3).any(|axis| !blocks[axis].is_multiple_of(unit[axis])) {
            return Err(Error::Indivisible {
                kernel: self.kernel.name.clone(),
                grid: blocks,
                cluster: unit,
            });
        }
        if cooperative {
            let (blocks, limit) = (
                shape.blocks(),
                self.resident(&*entries.general, block, shared_bytes)?,
            );
            if blocks > limit {
                return Err(Error::NotResident {
                    kernel: self.kernel.name.clone(),
                    blocks,
                    limit,
                });
            }
        }
        Ok(Some(Config {
            shape,
            shared_bytes,
            cooperative,
            cluster,
            cluster_policy: attributes.cluster_policy,
            programmatic: attributes.programmatic,
            completion: None,
            domain: attributes.domain,
        }))
    }

    /// How many blocks of an entry can be resident on the device at once.
    pub fn resident(
        &self,
        entry: &dyn Function,
        block: [u32; 3],
        shared_bytes: usize,
    ) -> Result<u64> {
        let each = entry.occupancy(volume(block) as u32, shared_bytes)?;
        Ok(u64::from(each) * u64::from(self.device.multiprocessors))
    }

    fn check_features(&self, grid: &Grid, cooperative: bool) -> Result<()> {
        let (attributes, is_older) = (&grid.attributes, self.device.compute_capability < (9, 0));
        let has_policy = attributes.cluster_policy != ClusterPolicy::Default;
        let lacking = [
            (
                cooperative && !self.device.cooperative_launch,
                "cooperative launch",
            ),
            (
                has_policy && self.device.max_cluster_blocks == 0,
                "a cluster policy, from compute capability 9.0",
            ),
            (
                attributes.programmatic && is_older,
                "programmatic dependent launch, from compute capability 9.0",
            ),
            (
                attributes.completion.is_some() && is_older,
                "a programmatic event, from compute capability 9.0",
            ),
        ];
        if let Some((_, feature)) = lacking.into_iter().find(|(lacks, _)| *lacks) {
            return Err(self.unsupported(feature));
        }
        if attributes.programmatic && self.kernel.needs.never_waits {
            return Err(Error::DoesNotWait {
                kernel: self.kernel.name.clone(),
            });
        }
        Ok(())
    }

    pub fn check_shared(&self, dynamic: usize) -> Result<()> {
        let (fixed, limit) = (
            self.kernel.entries.general.attributes().shared_bytes,
            self.device.shared_per_block_opt_in,
        );
        match fixed.saturating_add(dynamic) <= limit {
            true => Ok(()),
            false => Err(Error::SharedMemory {
                kernel: self.kernel.name.clone(),
                fixed,
                dynamic,
                limit,
            }),
        }
    }

    pub fn block(&self, grid: &Grid) -> Result<[u32; 3]> {
        let max_threads = self.kernel.entries.general.attributes().max_threads;
        let block = match (grid.block, self.kernel.needs.block) {
            (Block::Exactly(asked), Some(required)) if asked != required => {
                return Err(Error::BlockSize {
                    kernel: self.kernel.name.clone(),
                    asked,
                    required,
                });
            }
            (Block::Exactly(block), _) | (_, Some(block)) => block,
            (Block::Best, None) => [
                self.kernel.entries.general.best_block(grid.shared_bytes)? as usize,
                1,
                1,
            ],
            (Block::Default, None) => shrink(grid.default_block(), max_threads as usize),
        };
        let block = self.axes(BLOCK_AXES, block, self.device.max_block)?;
        self.within(
            "the number of threads in a block",
            volume(block).into(),
            max_threads.into(),
        )?;
        Ok(block)
    }

    fn cluster(&self, grid: &Grid) -> Result<Option<[u32; 3]>> {
        let cluster = match (grid.attributes.cluster, self.kernel.needs.cluster) {
            (Some(asked), Some(required)) if asked != required => {
                return Err(Error::ClusterSize {
                    kernel: self.kernel.name.clone(),
                    asked,
                    required,
                });
            }
            (Some(cluster), _) | (_, Some(cluster)) => cluster,
            _ if self.kernel.needs.any_cluster => {
                return Err(Error::NoCluster {
                    kernel: self.kernel.name.clone(),
                });
            }
            _ => return Ok(None),
        };
        if self.device.max_cluster_blocks == 0 {
            return Err(self.unsupported("clusters, from compute capability 9.0"));
        }
        let limit = (self.device.max_cluster_blocks)
            .min(self.kernel.needs.max_cluster_blocks.unwrap_or(u32::MAX));
        let cluster = self.axes(CLUSTER_AXES, cluster, [limit; 3])?;
        self.within(
            "the number of blocks in a cluster",
            volume(cluster).into(),
            limit.into(),
        )?;
        Ok(Some(cluster))
    }

    #[inline]
    fn axes(
        &self,
        names: [&'static str; 3],
        values: [usize; 3],
        limits: [u32; 3],
    ) -> Result<[u32; 3]> {
        for axis in 0..3 {
            self.within(names[axis], values[axis] as u128, limits[axis].into())?;
        }
        Ok(values.map(|value| value as u32))
    }

    #[inline]
    fn within(&self, what: &'static str, value: u128, limit: u64) -> Result<()> {
        match (1..=limit.into()).contains(&value) {
            true => Ok(()),
            false => Err(Error::Limit {
                kernel: self.kernel.name.clone(),
                what,
                value,
                limit,
            }),
        }
    }

    fn unsupported(&self, feature: &'static str) -> Error {
        Error::Unsupported {
            kernel: self.kernel.name.clone(),
            feature,
            capability: self.device.compute_capability,
        }
    }
}

/// Shrinks a default block to fit a kernel's launch bounds, starting with its last axis.
fn shrink(mut block: [usize; 3], max_threads: usize) -> [usize; 3] {
    if block.iter().product::<usize>() > max_threads {
        let mut room = max_threads;
        for extent in &mut block {
            *extent = room.min(*extent).max(1);
            room /= *extent;
        }
    }
    block
}
