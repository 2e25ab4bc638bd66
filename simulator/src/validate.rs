//! Checks a launch against the limits of the device and the kernel.

use crate::launch::{Shape, volume};
use crate::{Kernel, Launch, Properties, Refusal};

pub fn validate(
    launch: &Launch,
    kernel: &Kernel,
    parameters: &[u8],
    device: &Properties,
) -> Result<Shape, Refusal> {
    let signature = kernel.signature();
    for (what, asked, limit) in [
        ("grid", launch.grid, device.max_grid),
        ("block", launch.block, device.max_block),
    ] {
        if (0..3).any(|axis| !(1..=limit[axis]).contains(&asked[axis])) {
            return Err(Refusal::Extent { what, asked, limit });
        }
    }
    if let Some(required) = signature
        .required_block
        .filter(|&shape| shape != launch.block)
    {
        return Err(Refusal::RequiredBlock {
            asked: launch.block,
            required,
        });
    }
    let threads = volume(launch.block);
    let limit = device
        .max_threads_per_block
        .min(signature.max_threads.unwrap_or(u32::MAX));
    if threads > limit.into() {
        return Err(Refusal::Threads {
            asked: threads,
            limit,
        });
    }
    let shared = kernel
        .static_shared_bytes()
        .saturating_add(launch.shared_bytes);
    let limit = if launch.shared_opt_in {
        device.shared_per_block_opt_in
    } else {
        device.shared_per_block
    };
    if shared > limit {
        return Err(Refusal::SharedMemory {
            asked: shared,
            limit,
        });
    }
    if launch.stack_bytes > device.local_per_thread {
        return Err(Refusal::Stack {
            asked: launch.stack_bytes,
            limit: device.local_per_thread,
        });
    }
    let expected = signature.parameter_bytes();
    if parameters.len() != expected {
        return Err(Refusal::Parameters {
            given: parameters.len(),
            expected,
        });
    }
    let asked = launch.cluster.or(signature.required_cluster);
    let cluster = asked.unwrap_or([1; 3]);
    if let Some(reason) = cluster_objection(asked, launch, kernel, device) {
        return Err(Refusal::Cluster {
            asked: cluster,
            reason,
        });
    }
    let limit =
        u64::from(device.occupancy(threads as u32, shared)) * u64::from(device.multiprocessors);
    if launch.cooperative && volume(launch.grid) > limit {
        return Err(Refusal::Cooperative {
            asked: volume(launch.grid),
            limit,
        });
    }
    Ok(Shape {
        cluster,
        explicit_cluster: asked.is_some(),
        clusters: [0, 1, 2].map(|axis| launch.grid[axis] / cluster[axis]),
        resident: (limit / volume(cluster)).max(1),
    })
}

fn cluster_objection(
    asked: Option<[u32; 3]>,
    launch: &Launch,
    kernel: &Kernel,
    device: &Properties,
) -> Option<String> {
    let signature = kernel.signature();
    let Some(cluster) = asked else {
        return signature
            .explicit_cluster
            .then(|| "the kernel requires a cluster shape".into());
    };
    let limit = device
        .max_cluster_blocks
        .min(signature.max_cluster_blocks.unwrap_or(u32::MAX));
    if device.compute_capability < (9, 0) {
        Some("clusters need compute capability 9.0".into())
    } else if let Some(required) = signature.required_cluster.filter(|&shape| shape != cluster) {
        Some(format!("the kernel requires {required:?}"))
    } else if !(1..=limit.into()).contains(&volume(cluster)) {
        Some(format!("it must have from 1 to {limit} blocks"))
    } else if (0..3).any(|axis| !launch.grid[axis].is_multiple_of(cluster[axis])) {
        Some(format!("it must divide the grid {:?}", launch.grid))
    } else {
        None
    }
}
