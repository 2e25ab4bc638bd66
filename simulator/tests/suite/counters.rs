//! Counts of kernels that were worked out on paper.

use crate::rig::{self, module, shape};
use warpsmith_sim::{Counters, Counts, Gpu, Launch};

/// The harness runs six instructions before the body.
const PROLOGUE: u64 = 6;

fn counting(blocks: u32, threads: u32) -> Launch {
    Launch {
        counters: true,
        ..shape(blocks, threads)
    }
}

fn count(body: &str, launch: &Launch) -> Counters {
    let ptx = module(".file 1 \"k.cu\"\n.shared .align 16 .b8 s[8192];", body);
    rig::launch(&ptx, launch, &[0; 4096])
        .unwrap()
        .1
        .counters
        .unwrap()
}

fn one_warp(body: &str) -> Counts {
    count(body, &counting(1, 32)).total
}

const SAXPY: &str = "\n.loc 1 1 0\n setp.ge.u32 %p1, g, 1000; @%p1 bra end;
    \n.loc 1 2 0\n ld.global.b32 %r1, [own]; ld.global.b32 %r2, [own+4096]; fma.rn.f32 %r2, %r1, 0f40000000, %r2;
    st.global.b32 [own+4096], %r2;\n.loc 1 3 0\n end: ret;";

#[test]
fn saxpy_of_a_thousand_elements() {
    let Counters {
        launches,
        threads,
        total,
        lines,
        ..
    } = count(SAXPY, &counting(5, 256));
    assert_eq!((launches, threads), (1, 1280));
    // All 40 warps run the test and the return. 32 of them run the body, the last with 8 lanes.
    assert_eq!(total.instructions, 40 * (PROLOGUE + 3) + 32 * 4);
    assert_eq!(
        total.thread_instructions,
        1280 * (PROLOGUE + 2) + 280 + 1000 * 4
    );
    assert_eq!(
        (
            total.flops,
            total.global.bytes_read,
            total.global.bytes_written
        ),
        (2000, 8000, 4000)
    );
    assert_eq!(total.arithmetic_intensity(), Some(1.0 / 6.0));
    assert_eq!((total.global_requests, total.sectors), (3 * 32, 3 * 125));
    assert_eq!((total.branches, total.divergent_branches), (40, 1));
    let body = lines
        .iter()
        .find(|line| line.location.to_string() == "k.cu:2")
        .unwrap();
    assert_eq!((body.counts.instructions, body.counts.flops), (128, 2000));
}

#[test]
fn sectors_follow_the_stride() {
    for (stride, offset, sectors) in [
        (0, 0, 1),
        (4, 0, 4),
        (4, 4, 5),
        (8, 0, 8),
        (32, 0, 32),
        (400, 0, 32),
    ] {
        let counts = one_warp(&format!(
            "mad.wide.u32 %d1, t, {stride}, data; ld.global.u32 %r1, [%d1+{offset}];"
        ));
        assert_eq!(
            counts.sectors_per_request(),
            Some(sectors.into()),
            "stride {stride}"
        );
    }
}

#[test]
fn bank_conflicts_follow_the_stride() {
    let (word, pair, quad) = ("u32 %r2", "u64 %d1", "v4.u32 {%r2, %r3, %r4, %r5}");
    for (load, stride, conflicts) in [
        (word, 0, 0),
        (word, 4, 0),
        (word, 8, 1),
        (word, 128, 31),
        (word, 132, 0),
        ("u8 %r2", 1, 0),
        (pair, 8, 0),
        (pair, 16, 2),
        (quad, 16, 0),
        (quad, 128, 28),
    ] {
        let counts = one_warp(&format!(
            "mov.u32 %r1, s; mad.lo.u32 %r1, t, {stride}, %r1; ld.shared.{load}, [%r1];"
        ));
        assert_eq!(
            (counts.shared_requests, counts.bank_conflicts),
            (1, conflicts),
            "{load} at stride {stride}"
        );
    }
}

#[test]
fn a_divergent_loop_runs_as_long_as_its_longest_lane() {
    let counts = one_warp(
        "mov.u32 %r1, t; again: sub.s32 %r1, %r1, 1; setp.ge.s32 %p1, %r1, 0; @%p1 bra again; ret;",
    );
    assert_eq!(counts.instructions, PROLOGUE + 2 + 3 * 32);
    assert_eq!((counts.branches, counts.divergent_branches), (32, 31));
}

#[test]
fn flops_count_each_element_and_no_integer_or_move() {
    for (body, flops) in [
        (
            "add.f64 %d1, %d1, %d1; sqrt.rn.f32 %r1, %r1; div.rn.f32 %r1, %r1, %r1;",
            3,
        ),
        ("fma.rn.f16x2 %r1, %r1, %r1, %r1;", 4),
        ("red.add.f32 [own], %r1;", 1),
        (
            "mad.lo.u32 %r1, t, t, t; neg.f32 %r1, %r1; cvt.rn.f32.u32 %r1, t;",
            0,
        ),
    ] {
        assert_eq!(one_warp(body).flops, 32 * flops, "{body}");
    }
}

#[test]
fn an_atomic_reads_and_writes() {
    let counts = one_warp(".local .u64 l; red.shared.add.u32 [s], 1; st.local.u64 [l], own;");
    assert_eq!(
        (
            counts.shared.bytes_read,
            counts.shared.bytes_written,
            counts.local.bytes_written
        ),
        (128, 128, 256)
    );
}

#[test]
fn launches_are_summed_for_each_kernel_until_a_reset() {
    let gpu = Gpu::new();
    let kernel = gpu
        .load(&module(".file 1 \"k.cu\"", SAXPY))
        .unwrap()
        .kernel("test")
        .unwrap();
    let buffer = gpu.allocate(8192).unwrap().to_le_bytes();
    for launch in [counting(4, 256), shape(4, 256), counting(1, 100)] {
        assert_eq!(
            gpu.launch(&kernel, &launch, &buffer)
                .unwrap()
                .counters
                .is_some(),
            launch.counters
        );
    }
    let [sum] = &gpu.counters()[..] else { panic!() };
    assert_eq!(
        (&sum.kernel[..], sum.launches, sum.threads, sum.total.flops),
        ("test", 2, 1124, 2200)
    );
    let table = sum.to_string();
    let row: Vec<_> = table
        .lines()
        .find(|row| row.starts_with("k.cu:2"))
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!(
        row,
        [
            "k.cu:2", "144", "30.56", "2200", "13200", "3.83", "0", "0", "0", "0"
        ]
    );
    #[cfg(feature = "json")]
    {
        let json = sum.to_json();
        let line = json["lines"]
            .as_array()
            .unwrap()
            .iter()
            .find(|line| line["file"] == "k.cu" && line["line"] == 2);
        assert!(json["launches"] == 2 && line.unwrap()["global_bytes_written"] == 4400);
    }
    gpu.reset_counters();
    assert!(gpu.counters().is_empty());
}

/// Thread `t` goes round `t / 16 + 1` times, and the odd threads then add once more.
const RAGGED_LOOP: &str = "
    shr.u32 %r1, t, 4;
    again: sub.s32 %r1, %r1, 1; setp.ge.s32 %p1, %r1, 0;
    @%p1 bra again;
    and.b32 %r2, t, 1; setp.eq.u32 %p2, %r2, 1;
    @%p2 add.u32 %r3, t, 1;";

#[test]
fn a_profile_has_each_line_of_ptx_and_each_lanes_trips() {
    let mut counters = count(RAGGED_LOOP, &counting(3, 40));
    let [profile] = &counters.profiles[..] else {
        panic!("{:?}", counters.profiles)
    };
    let line = |text| 1 + profile.ptx.lines().position(|l| l.contains(text)).unwrap() as u32;
    let executions = |text| {
        let executions = profile.lines[&line(text)];
        [
            executions.warps,
            executions.threads,
            executions.enabled_threads,
        ]
    };
    assert_eq!((&*profile.entry, profile.block_threads), ("test", 40));
    assert_eq!(
        executions("bra again"),
        [3 * (2 + 3), 3 * (16 + 32 + 24), 3 * (16 + 16)]
    );
    assert_eq!(executions("add.u32 %r3"), [3 * 2, 3 * 40, 3 * 20]);
    let visits = [(vec![(1, 16), (2, 16)], 3), (vec![(3, 8)], 3)];
    assert_eq!(profile.loops, [(line("bra again"), visits.into())].into());

    // Launches with the same block are summed, and another block has a profile of its own.
    let test = line("bra again");
    counters.add(&count(RAGGED_LOOP, &counting(1, 40)));
    counters.add(&count(RAGGED_LOOP, &counting(1, 16)));
    let warps = counters
        .profiles
        .iter()
        .map(|p| (p.lines[&test].warps, p.loops[&test].values().sum()));
    assert_eq!(Vec::from_iter(warps), [(4 * 5, 4 * 2u64), (1, 1)]);
}

#[test]
fn a_called_library_is_charged_to_the_users_line_with_its_local_memory() {
    let library = r#".file 1 "app/src/k.rs" .file 2 "library/src/lib.rs"
        .func spill() { .local .u32 slot; .reg .b32 r; .loc 2 50 1
            add.f32 r, 1.0, 2.0; st.local.u32 [slot], r; ret; }"#;
    let ptx = module(
        library,
        ".loc 1 3 1\n call spill;\n .loc 1 4 1\n call spill; call spill;",
    );
    let (_, report) = rig::launch(&ptx, &counting(1, 32), &[0; 32]).unwrap();
    let counters = report.counters.unwrap();
    let table = counters.to_string();
    let rows = table.lines().filter(|row| row.contains(".rs:"));
    let rows = rows.map(|row| Vec::from_iter(row.split_whitespace()));
    let lines = Vec::from_iter(rows.map(|row| [row[0], row[3], row[8]]));
    let expected = [
        ["app/src/k.rs:3", "32", "128"],
        ["app/src/k.rs:4", "64", "256"],
    ];
    assert_eq!(lines, expected, "{table}");
}

#[test]
fn instructions_with_no_source_line_share_a_row_if_others_have_one() {
    let table = count(".loc 1 3 1\n ret;", &counting(1, 32)).to_string();
    let row = table.lines().find_map(|row| row.strip_prefix("(no line)"));
    let instructions = row.and_then(|row| row.split_whitespace().next()?.parse().ok());
    assert_eq!(instructions, Some(PROLOGUE), "{table}");
    assert!(!table.contains("PTX line"), "{table}");

    let table = count("ret;", &counting(1, 32)).to_string();
    assert!(table.contains("PTX line"), "{table}");
    assert!(!table.contains("(no line)"), "{table}");
}
