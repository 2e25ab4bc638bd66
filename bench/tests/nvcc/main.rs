//! Runs PTX that NVIDIA's tools made, and compares the simulator's idea of legal PTX with theirs.

mod baselines;
mod calls;
mod cub;
mod estimate;
mod hopper;
mod intrinsics;
mod language;
mod legality;
mod ptxas;
mod stacks;
mod staging;
mod sums;
mod textures;
mod versus;

use warpsmith_sim::Launch;

/// Three variants of a launch: unchanged, under the checker, and under the checker with a shuffled schedule.
fn variants(launch: &Launch) -> [Launch; 3] {
    let checked = Launch {
        check: true,
        ..launch.clone()
    };
    [
        launch.clone(),
        checked.clone(),
        Launch {
            seed: Some(7),
            ..checked
        },
    ]
}
