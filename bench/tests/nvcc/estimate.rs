//! The estimate of machine instructions, against counts made by following the code of `cuda/estimate.cu`.
//!
//! Each expected count is a sum of the lengths of the basic blocks that a warp goes through, in their order. The
//! lengths are those that `nvdisasm` lists for CUDA 13.0, so another release needs them counted again.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use warpsmith_bench::arguments::Arguments;
use warpsmith_bench::estimate::Estimate;
use warpsmith_bench::toolkit;
use warpsmith_build::machine_code::{self, Instruction, Kernel};
use warpsmith_build::{Arch, ptxas};
use warpsmith_sim::{Gpu, Launch};

static PTX: LazyLock<String> =
    LazyLock::new(|| toolkit::ptx("estimate.cu", &["-arch=sm_90"]).unwrap());
static CODE: LazyLock<BTreeMap<String, Kernel>> =
    LazyLock::new(|| toolkit::machine_code(&PTX).unwrap());

/// The estimate for one block of `threads` threads, whose input is all ones.
fn estimate(kernel: &str, threads: u32, n: i32) -> Estimate {
    let gpu = Gpu::new();
    let module = gpu.load(&PTX).unwrap();
    let arguments = Arguments::new(&gpu)
        .buffer(&[1.0f32; 256])
        .buffer(&[0.0f32; 256])
        .value(n);
    let launch = Launch {
        counters: true,
        ..Launch::new([1, 1, 1], [threads, 1, 1])
    };
    let report = gpu.launch(&module.kernel(kernel).unwrap(), &launch, arguments.bytes());
    let profile = &report.unwrap().counters.unwrap().profiles[0];
    let estimate = Estimate::of(&CODE[kernel].instructions, profile).unwrap();
    assert_eq!(estimate.unexplained, 0.0);
    estimate
}

fn count(kernel: &str, threads: u32, n: i32) -> u64 {
    estimate(kernel, threads, n).instructions()
}

#[test]
fn warps_that_exit_early_and_the_padding_are_left_out() {
    assert_eq!(count("straight", 128, 70), 4 * 8 + 3 * 11);
}

#[test]
fn each_version_of_an_unrolled_loop_gets_its_own_trips() {
    // The three blocks before the versions, the test before each of the three, and the two blocks after them.
    let around = (6 + 6 + 8) + (3 + 2 + 2) + (2 + 5);
    let sixteens = |passes: u64| 1 + passes * 38;
    let (eight, four) = (22, 16);
    let ones = |passes: u64| 2 + passes * 9;
    for (trips, instructions) in [
        (0, 6 + 5),
        (3, 6 + 6 + 2 + ones(3) + 5),
        (4, around + four),
        (8, around + eight),
        (14, around + eight + four + ones(2)),
        (16, around + sixteens(1)),
        (32, around + sixteens(2)),
        (61, around + sixteens(3) + eight + four + ones(1)),
    ] {
        assert_eq!(
            count("unrolled", 64, trips),
            2 * instructions,
            "{trips} trips"
        );
    }
}

/// With 4 to 35 trips, some lane needs each unrolled version, and the warp runs each for as long as any lane
/// does.
#[test]
fn lanes_with_different_trip_counts_run_every_version() {
    let sixteens = 4 + 1 + 2 * 38 + 1;
    let (eight, four) = (3 + 23 + 1, 3 + 1 + 16 + 1);
    let ones = 2 + 2 + 3 * 9 + 1;
    assert_eq!(
        count("ragged", 32, 4),
        9 + 7 + 9 + sixteens + eight + four + ones + 5
    );
}

#[test]
fn predicated_instructions_count_whether_or_not_they_are_wanted() {
    for lanes in [0, 40, 64] {
        assert_eq!(count("predicated", 64, lanes), 2 * 15);
    }
}

#[test]
fn a_diverged_warp_runs_both_arms_and_the_rest_once() {
    let (rest, then, otherwise) = (2 * (10 + 1 + 5), 12, 22);
    assert_eq!(count("diverging", 64, 64), rest + 2 * then);
    assert_eq!(count("diverging", 64, 0), rest + 2 * otherwise);
    assert_eq!(count("diverging", 64, 40), rest + 2 * then + otherwise);
}

#[test]
fn the_slow_paths_of_division_and_root_are_not_taken() {
    assert_eq!(count("quotient", 32, 3), 17 + 1 + 5 + 4 + 1 + 4);
}

#[test]
fn a_routine_counts_when_the_ptx_leads_to_it() {
    let (rest, short, long) = (12 + 1 + 6, 19, 2 + 65 + 3);
    assert_eq!(count("long_quotient", 32, 0), rest + short);
    assert_eq!(count("long_quotient", 32, 28), rest + short + long);
    assert_eq!(count("long_quotient", 32, 40), rest + long);
}

#[test]
fn a_function_counts_for_each_call() {
    assert_eq!(
        count("calling", 32, 8),
        8 + (2 + 3 * 3 + 4) + 6 + (2 + 5 * 3 + 4) + 6
    );
}

#[test]
fn loads_in_flight_are_those_of_the_version_that_runs() {
    let loads = |kernel, n| estimate(kernel, 32, n).loads.loads;
    assert_eq!(loads("straight", 32), 2);
    assert_eq!([3, 8, 64].map(|trips| loads("unrolled", trips)), [1, 8, 16]);
    assert_eq!(loads("chasing", 64), 1);
    assert_eq!(loads("long_quotient", 0), 0);
}

/// The estimate needs line information, which a normal build lacks, so asking for it must not change the
/// code.
#[test]
fn asking_for_lines_does_not_change_the_code() {
    let folder = tempfile::tempdir().unwrap();
    let (file, cubin) = (
        folder.path().join("in.ptx"),
        folder.path().join("out.cubin"),
    );
    let tools = toolkit::tools();
    // Labels are numbered through a whole listing.
    let text = |code: &[Instruction]| {
        let each = code
            .iter()
            .map(|i| i.to_string().split('`').next().map(str::to_owned));
        each.collect::<Vec<_>>()
    };
    let theirs = toolkit::ptx("untuned.cu", &["-arch=sm_90"]).unwrap();
    for ptx in [&theirs, warpsmith_twins::PTX] {
        std::fs::write(&file, ptx).unwrap();
        ptxas::assemble(&tools.ptxas, &file, Arch::Sm90, &[], &cubin).unwrap();
        let plain = machine_code::disassemble(&tools.nvdisasm, &cubin).unwrap();
        assert!(plain.len() >= 8);
        for (name, kernel) in toolkit::machine_code(ptx).unwrap() {
            assert!(kernel.instructions[0].ptx_line.is_some());
            assert_eq!(text(&kernel.instructions), text(&plain[&name]), "{name}");
        }
    }
}
