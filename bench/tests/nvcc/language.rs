//! The kernels of `cuda/language.cu`.

use std::ffi::CStr;
use std::sync::LazyLock;
use warpsmith_bench::arguments::Arguments;
use warpsmith_bench::toolkit::{self, Build};
use warpsmith_sim::{Fault, FaultKind, Finding, Gpu, Launch, LaunchError, Report};

static BUILD: LazyLock<Build> = LazyLock::new(|| {
    toolkit::build("language.cu", &["-gencode=arch=compute_90,code=compute_90"]).unwrap()
});

fn shape(blocks: u32, threads: u32) -> Launch {
    Launch {
        capture_output: true,
        ..Launch::new([blocks, 1, 1], [threads, 1, 1])
    }
}

fn run(name: &str, launch: &Launch) -> Result<(Vec<u32>, Report), LaunchError> {
    let gpu = Gpu::new();
    let kernel = gpu
        .load(BUILD.ptx.as_ref().unwrap())
        .unwrap()
        .kernel(name)
        .unwrap();
    let arguments =
        Arguments::new(&gpu).buffer(&vec![0u32; (launch.grid[0] * launch.block[0]) as usize]);
    gpu.launch(&kernel, launch, arguments.bytes())
        .map(|report| (arguments.result(), report))
}

#[track_caller]
fn expect(name: &str, launch: &Launch, word: impl Fn(u32) -> u32) {
    let expected: Vec<u32> = (0..launch.grid[0] * launch.block[0]).map(word).collect();
    for launch in crate::variants(launch) {
        assert_eq!(
            run(name, &launch)
                .unwrap_or_else(|error| panic!("{error}"))
                .0,
            expected,
            "{name}"
        );
    }
}

#[track_caller]
fn fault(name: &str, launch: &Launch) -> Fault {
    match run(name, launch) {
        Err(LaunchError::Fault(fault)) => fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

#[test]
fn calls_and_variables() {
    let launch = shape(4, 128);
    expect("virtual_calls", &launch, |g| {
        if g % 3 == 0 { 3 * g } else { g * g }
    });
    expect("recursion", &launch, |g| {
        (0..g % 10).fold(1, |choices, k| choices * (9 - k) / (k + 1))
    });
    expect("globals", &launch, |g| {
        [2, 3, 5, 7, 11][g as usize % 5] * 1000
            + u32::from(["warp", "smith"][g as usize % 2].as_bytes()[g as usize % 4])
    });
    expect("local_array", &launch, |g| (g % 40).pow(2) + g);
    assert!(matches!(
        fault("use_after_free", &launch).kind,
        FaultKind::IllegalAddress { .. }
    ));
}

#[test]
fn cooperative_groups() {
    let launch = shape(4, 128);
    expect("tiles", &launch, |g| {
        (g / 8 * 64 + 28) * 100 + (0..g % 8).sum::<u32>()
    });
    let thirds = |range: std::ops::Range<u32>| range.filter(|g| g % 3 == 0).count() as u32;
    expect("coalesced", &launch, |g| {
        if g % 3 == 0 {
            thirds(g / 32 * 32..g / 32 * 32 + 32) * 100 + thirds(g / 32 * 32..g)
        } else {
            0
        }
    });
    expect("cluster_exchange", &launch, |g| {
        (g ^ 128) * 1000 + if g & 128 == 0 { 256 } else { 0 }
    });
    expect(
        "grid_barrier",
        &Launch {
            cooperative: true,
            ..shape(40, 128)
        },
        |g| (g + 300) % (40 * 128),
    );
    assert_eq!(fault("grid_barrier", &launch).kind, FaultKind::Trap);
}

#[test]
fn locks_and_fences() {
    expect("locked_counter", &shape(4, 128), |g| {
        if g == 0 { 512 } else { 0 }
    });
    expect("last_block", &shape(50, 64), |g| {
        if g == 0 { 50 * 51 / 2 } else { 0 }
    });
}

#[test]
fn asynchronous_copies() {
    for name in ["group_copy", "barrier_copy", "pipelined_copy"] {
        expect(name, &shape(3, 128), |g| g ^ 127);
    }
}

#[test]
fn matrix_fragments() {
    for (name, n) in [
        ("wmma_half", 16),
        ("wmma_single", 8),
        ("wmma_bfloat", 32),
        ("wmma_bytes", 16),
    ] {
        expect(name, &shape(1, 256), |g| {
            1 + (0..16)
                .map(|p| (g / n + 2 * p) % 7 * ((3 * p + g % n) % 5))
                .sum::<u32>()
        });
    }
}

#[test]
fn printf_agrees_with_the_c_library() {
    let mut text = [0u8; 1000];
    // SAFETY: this is the signature in language.cu, and the text has that size.
    unsafe {
        BUILD
            .host
            .get::<extern "C" fn(*mut u8, usize)>(b"printing_on_host")
            .unwrap()(text.as_mut_ptr(), text.len())
    };
    assert_eq!(
        run("printing", &shape(1, 1)).unwrap().1.output,
        CStr::from_bytes_until_nul(&text).unwrap().to_str().unwrap()
    );
}

#[test]
fn reports_give_lines_of_the_cuda_source() {
    let line = |text| {
        include_str!("../../cuda/language.cu")
            .lines()
            .position(|line| line.contains(text))
            .unwrap()
            + 1
    };
    let failed = fault("asserting", &shape(2, 64)).to_string();
    let place = format!(
        "language.cu:{}, block [1, 0, 0], thread [6, 0, 0]: assertion failed: `G != 70`",
        line("assert(G")
    );
    assert!(failed.contains(&place), "{failed}");
    let race = fault(
        "racing",
        &Launch {
            check: true,
            ..shape(1, 32)
        },
    );
    let FaultKind::Finding(finding) = race.kind else {
        panic!("{race}")
    };
    let Finding::Race { earlier, .. } = *finding else {
        panic!("{finding}")
    };
    for site in [*race.site, earlier] {
        assert!(
            site.location
                .to_string()
                .ends_with(&format!("language.cu:{}", line("// the race"))),
            "{site}"
        );
    }
}
