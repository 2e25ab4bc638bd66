//! Autotuning on the simulator, which times nothing.

mod stand_in;

use std::cell::RefCell;

use warpsmith::{Autotune, Buffer, Device, Grid, Result};
use warpsmith_integration_tests::{add, add_on_hopper};

use crate::refused;

fn grid(len: usize, threads: usize) -> Grid {
    Grid::linear(len).block([threads, 1, 1])
}

/// Adds 1 to each value, and gives the threads of the block that did it.
fn add_one(tuner: &'static Autotune<usize>, values: &mut Buffer<u32>) -> Result<usize> {
    let (device, len) = (values.device().clone(), values.len());
    tuner.launch(&device, [len], |&threads| {
        add::launch(&device, grid(len, threads), 1, values).map(|()| threads)
    })
}

#[test]
fn the_simulator_runs_the_first_that_it_accepts_once() -> Result<()> {
    static THREADS: Autotune<usize> = Autotune::new(&[2048, 0, 64, 32]);
    let device = Device::counted()?;
    let mut values = device.zeros(100)?;
    assert_eq!(add_one(&THREADS, &mut values)?, 64);
    assert_eq!(values.download()?, [1; 100]);
    assert_eq!(device.counters()?.len(), 1);
    assert_eq!(add_one(&THREADS, &mut device.zeros(0)?)?, 64);
    Ok(())
}

#[test]
fn each_device_skips_what_it_cannot_load() -> Result<()> {
    static HOPPER: Autotune<bool> = Autotune::new(&[true, false]);
    for (name, expected) in [("sim:sm_90", 9), ("sim:sm_80", 8), ("sim:sm_90", 9)] {
        let device = Device::named(name)?;
        let mut values = device.zeros(1)?;
        HOPPER.launch(&device, [], |&hopper| match hopper {
            true => add_on_hopper::launch(&device, Grid::linear(1), 9, &mut values),
            false => add::launch(&device, Grid::linear(1), 8, &mut values),
        })?;
        assert_eq!(values.download()?, [expected]);
    }
    Ok(())
}

#[test]
fn sizes_share_a_winner_up_to_the_next_power_of_two() -> Result<()> {
    static TWO: Autotune<u8> = Autotune::new(&[0, 1]);
    let device = Device::simulator()?;
    let is_new = |sizes: [usize; 2]| {
        let mut calls = 0;
        let count = |_: &u8| {
            calls += 1;
            Ok(())
        };
        TWO.launch(&device, sizes, count).unwrap();
        calls > 1
    };
    let sizes = [0, 1, 2, 3, 4, 5, 8, 9, 1 << 63, (1 << 63) + 1, usize::MAX];
    let new = Vec::from_iter(sizes.into_iter().filter(|&size| is_new([size, 1])));
    assert_eq!(new, [0, 1, 2, 3, 5, 9, 1 << 63, (1 << 63) + 1]);
    assert!(is_new([1, 2]) && !is_new([2, 1]));
    Ok(())
}

#[test]
fn a_winner_that_is_refused_at_another_size_gives_way_unless_it_has_begun() -> Result<()> {
    static SCALES: Autotune<usize> = Autotune::new(&[10, 1]);
    let device = Device::simulator()?;
    for begins in [false, true] {
        let values = RefCell::new(device.zeros(1)?);
        let run = |size: usize| {
            SCALES.launch(&device, [size, begins.into()], |scale| {
                let values = &mut *values.borrow_mut();
                if begins {
                    add::launch(&device, Grid::linear(1), 10, values)?;
                }
                add::launch(&device, grid(1, scale * size), 1, values).map(|()| *scale)
            })
        };
        assert_eq!(run(100)?, 10);
        match begins {
            true => refused(run(120), "is 1200"),
            false => assert_eq!(run(120)?, 1),
        }
        assert_eq!(values.borrow().download()?, [if begins { 21 } else { 2 }]);
    }
    Ok(())
}

#[test]
fn tuned_work_stays_out_of_the_graphs_of_another_device() -> Result<()> {
    static THREADS: Autotune<usize> = Autotune::new(&[32, 64]);
    let (device, other) = (Device::simulator()?, Device::simulator()?);
    let mut values = other.zeros(1)?;
    let mut stray = || add::launch(&other, Grid::linear(1), 1, &mut values);
    let mut graph = other.graph(&mut stray)?;
    let records = THREADS.launch(&device, [], |_| other.graph(&mut stray).map(drop));
    let replays = THREADS.launch(&device, [], |_| graph.replay());
    let around = other.graph(|| {
        refused(THREADS.launch(&device, [], |_| stray()), "being tuned");
        let fills = THREADS.launch(&device, [], |_| other.zeros::<u32>(1).map(drop));
        refused(fills, "being tuned");
        Ok(())
    })?;
    refused(records, "being tuned");
    refused(replays, "being tuned");
    assert_eq!((around.steps(), values.download()?), (0, vec![0]));
    Ok(())
}

#[test]
fn mistakes_name_the_configuration_and_run_nothing() -> Result<()> {
    static THREADS: Autotune<usize> = Autotune::new(&[2048, 4096]);
    let (device, other) = (Device::simulator()?, Device::simulator()?);
    let (mut values, mut foreign) = (device.zeros(1)?, other.zeros(1)?);
    refused(
        add_one(&THREADS, &mut values),
        "configuration 2048: cannot launch",
    );
    let downloads = THREADS.launch(&device, [], |_| values.download());
    refused(
        downloads,
        "configuration 2048: cannot copy to or from the host",
    );
    let strays = THREADS.launch(&device, [], |_| {
        add::launch(&other, Grid::linear(1), 1, &mut foreign)
    });
    refused(
        strays,
        "the work that is being tuned belongs to another device",
    );

    let panics = || THREADS.launch(&device, [], |_| -> Result<()> { panic!("on the host") });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    add::launch(&device, Grid::linear(1), 5, &mut values)?;
    assert_eq!([values.download()?, foreign.download()?], [[5], [0]]);
    Ok(())
}
