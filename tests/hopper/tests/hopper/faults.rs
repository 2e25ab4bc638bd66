//! Whatever goes wrong between the roles, the launch ends with an error that says so.

use half::f16;
use warpsmith::{Device, Grid, Result};
use warpsmith_hopper_tests::faults::*;

use crate::{Matrix, device, grid};

const NEVER: usize = usize::MAX;
const RIGHT: Plan = Plan {
    fills: 6,
    takes: 6,
    early: NEVER,
    absent: NEVER,
    waiting: NEVER,
    storing: NEVER,
    producer: NEVER,
    consumer: NEVER,
    pass: NEVER,
    leaked: NEVER,
    column: 0,
};

fn run_on(device: &Device, grid: Grid, plan: Plan) -> Result<f32> {
    let a = Matrix::random(8, 64, 16).upload(device, f16::from_f32)?;
    let mut totals = device.empty(512)?;
    planned::launch(
        device,
        grid,
        plan,
        (&a, [16, 64]),
        &mut totals,
        (&mut device.empty(64 * 128)?, [64, 128]),
    )?;
    Ok(totals.download()?.into_iter().sum())
}

fn run(device: &Device, plan: Plan) -> Result<f32> {
    run_on(device, grid(2, Groups::THREADS, Groups::SHARED_BYTES), plan)
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(expected), "`{expected}` is not in: {error}");
}

#[test]
fn a_panic_in_any_role_and_at_any_time_is_reported_and_leaves_the_device_usable() -> Result<()> {
    let device = device();
    for early in [0, 77, 256, 383, 384] {
        assert_says(run(&device, Plan { early, ..RIGHT }), "early");
    }
    for pass in [0, 1, 3, 5] {
        for producer in [0, 1] {
            assert_says(
                run(
                    &device,
                    Plan {
                        producer,
                        pass,
                        ..RIGHT
                    },
                ),
                "producer",
            );
        }
        for consumer in [0, 33, 255, 384 + 128] {
            assert_says(
                run(
                    &device,
                    Plan {
                        consumer,
                        pass,
                        ..RIGHT
                    },
                ),
                "consumer",
            );
        }
    }
    for lane in [5, 384 + 200] {
        assert_says(
            run(
                &device,
                Plan {
                    waiting: lane,
                    pass: 1,
                    ..RIGHT
                },
            ),
            "waiting",
        );
        assert_says(
            run(
                &device,
                Plan {
                    storing: lane,
                    ..RIGHT
                },
            ),
            "storing",
        );
    }
    for absent in [0, 1] {
        assert_says(run(&device, Plan { absent, ..RIGHT }), "so must all blocks");
    }
    let a = Matrix::random(8, 64, 16);
    let once: f32 = a.times(&a.transposed()).values.into_iter().sum();
    assert_eq!(run(&device, RIGHT)?, once * 24.0);
    Ok(())
}

#[test]
fn a_warp_that_has_lost_a_lane_does_not_multiply() -> Result<()> {
    let device = device();
    let run = |loading, multiplying| {
        let mut totals = device.empty(32)?;
        one_warp::launch(&device, Grid::linear(32), loading, multiplying, &mut totals)?;
        totals.download()
    };
    assert_says(run(3, NEVER), "loading");
    assert_says(run(NEVER, 31), "multiplying");
    assert_eq!(run(NEVER, NEVER)?, [16.0; 32]);
    Ok(())
}

/// Plans that stall the pipeline: too few stages are filled, too few are consumed, or one is never released.
const STALLING: [Plan; 3] = [
    Plan { fills: 5, ..RIGHT },
    Plan { takes: 3, ..RIGHT },
    Plan { leaked: 1, ..RIGHT },
];

#[test]
fn the_simulator_proves_that_a_stage_never_comes() -> Result<()> {
    for plan in STALLING {
        assert_says(run(&Device::simulator()?, plan), "deadlock");
    }
    Ok(())
}

#[test]
#[ignore = "it needs a Hopper GPU, and waits for a minute"]
fn a_gpu_stops_waiting_for_a_stage_that_never_comes() {
    let device = device();
    for plan in STALLING {
        assert_says(run(&device, plan), "waited 20 seconds");
    }
    run(&device, RIGHT).unwrap();
}

#[test]
fn a_launch_or_a_tile_that_does_not_fit_is_named() {
    let device = device();
    let small = grid(2, Groups::THREADS, Groups::SHARED_BYTES - 1);
    assert_says(run_on(&device, small, RIGHT), "`SHARED_BYTES`");
    assert_says(
        run(&device, Plan { column: 4, ..RIGHT }),
        "multiple of 16 bytes",
    );
    let launched = wrong_cluster::launch(&device, grid(4, Groups::THREADS, Groups::SHARED_BYTES));
    assert_says(
        launched.and_then(|()| device.synchronize()),
        "as many blocks as",
    );
}
