//! Junk from unwritten global memory, NaNs and infinities are reported where they have an effect, and only there.

use crate::rig::{checked, fault, module, run, shape};
use warpsmith_sim::{FaultKind, Finding, Gpu, Launch, LaunchError};

const SHARED: &str = ".shared .align 16 .u32 s[8]; .shared .align 8 .b64 gate;";

/// The offset of the finding, if one thread runs `body` on 64 bytes of which the first 8 are written.
fn unwritten(body: &str) -> Option<i64> {
    let gpu = Gpu::new();
    let buffer = gpu.allocate(64).unwrap();
    gpu.fill(buffer, 0, 8).unwrap();
    unwritten_in(&gpu, buffer, body, &checked(1, 1))
}

fn unwritten_in(gpu: &Gpu, buffer: u64, body: &str, launch: &Launch) -> Option<i64> {
    let kernel = gpu.load(&module(SHARED, body)).unwrap().kernel("test");
    match gpu.launch(&kernel.unwrap(), launch, &buffer.to_le_bytes()) {
        Ok(_) => None,
        Err(LaunchError::Fault(ref fault))
            if let FaultKind::Finding(finding) = &fault.kind
                && let Finding::UnwrittenGlobalRead { target } = &**finding =>
        {
            Some(target.offset)
        }
        Err(other) => panic!("{body}: {other}"),
    }
}

#[test]
fn junk_is_found_when_it_has_an_effect() {
    let junk = "ld.global.u32 %r1, [data+12]; add.u32 %r2, %r1, 1; setp.eq.u32 %p1, %r2, 0; setp.eq.u32 %p2, t, 0;";
    for (effect, expected) in [
        ("", None),
        ("st.global.u32 [data], %r2;", Some(12)),
        ("st.shared.u32 [s], %r2;", Some(12)),
        ("@%p1 bra end; end:", Some(12)),
        (
            "and.b32 %r3, %r1, 4; mad.wide.u32 %d1, %r3, 1, data; ld.u32 %r4, [%d1];",
            Some(12),
        ),
        ("shfl.sync.idx.b32 %r3, %r2, 0, 31, 1;", Some(12)),
        ("selp.u32 %r3, %r2, 5, %p2; st.u32 [data], %r3;", Some(12)),
        ("selp.u32 %r3, 5, %r2, %p2; st.u32 [data], %r3;", None),
        ("selp.u32 %r3, 5, 6, %p1; st.u32 [data], %r3;", Some(12)),
        ("or.pred %p3, %p1, %p2; @%p3 bra end; end:", None),
        ("and.pred %p3, %p1, %p2; @%p3 bra end; end:", Some(12)),
        ("and.b32 %r3, %r2, t; st.u32 [data], %r3;", None),
        ("mov.u32 %r2, 3; st.u32 [data], %r2;", None),
        ("@!%p2 mov.u32 %r2, 3; st.u32 [data], %r2;", Some(12)),
        ("ld.global.u32 %r2, [data]; st.u32 [data], %r2;", None),
    ] {
        assert_eq!(unwritten(&format!("{junk} {effect}")), expected, "{effect}");
    }
}

#[test]
fn each_kind_of_access_reads_or_writes() {
    let bulk = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
    let then_read = "ld.u32 %r9, [data+16]; st.u32 [data], %r9;";
    for (body, expected) in [
        (
            "ld.v4.u32 {%r1, %r2, %r3, %r4}, [data]; st.v2.u32 [data], {%r2, %r1};",
            None,
        ),
        (
            "ld.v4.u32 {%r1, _, %r3, %r4}, [data]; st.v2.u32 [data], {%r1, %r4};",
            Some(12),
        ),
        ("red.add.u32 [data+16], 1;", Some(16)),
        ("atom.cas.b32 %r1, [data+16], 0, 1;", Some(16)),
        (
            "atom.exch.b32 %r1, [data+16], 1; st.u32 [data], %r1;",
            Some(16),
        ),
        (
            &format!("atom.exch.b32 %r1, [data+16], 1; {then_read}"),
            None,
        ),
        (&format!("st.u32 [data+16], 1; {then_read}"), None),
        (&format!("st.u32 [data+20], 1; {then_read}"), Some(16)),
        (
            "cp.async.ca.shared.global [s], [data], 8; cp.async.wait_all;",
            None,
        ),
        (
            "cp.async.ca.shared.global [s], [data+8], 8; cp.async.wait_all;",
            Some(8),
        ),
        (
            "cp.async.ca.shared.global [s], [data+8], 8, 0; cp.async.wait_all;",
            None,
        ),
        (
            &format!("mbarrier.init.shared.b64 [gate], 1; {bulk} [s], [data], 32, [gate];"),
            Some(16),
        ),
        (
            &format!(
                "st.shared.v4.u32 [s], {{t, t, t, t}};
                 fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [data+16], [s], 16;
                 cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; {then_read}"
            ),
            None,
        ),
    ] {
        assert_eq!(unwritten(body), expected, "{body}");
    }
}

/// Reads each byte in turn, and so compares the whole record with a flag for each byte.
#[test]
fn fills_and_copies_agree_with_a_flag_for_each_byte() {
    const LEN: usize = 200;
    let gpu = Gpu::new();
    let read = module("", "ld.u8 %r1, [data]; st.u8 [data], %r1;");
    let kernel = gpu.load(&read).unwrap().kernel("test").unwrap();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (buffer, mut flags) = (gpu.allocate(LEN).unwrap(), [false; LEN]);
        for _ in 0..8 {
            let len = random.usize(..100);
            let [to, from] =
                [(); 2].map(|()| random.usize(..=LEN - len) * random.usize(..4).min(1));
            if random.bool() {
                gpu.fill(buffer + to as u64, 1, len).unwrap();
                flags[to..][..len].fill(true);
            } else {
                gpu.copy(buffer + to as u64, buffer + from as u64, len)
                    .unwrap();
                flags.copy_within(from..from + len, to);
            }
        }
        let is_silent = |i| gpu.launch(&kernel, &checked(1, 1), &(buffer + i as u64).to_le_bytes());
        assert_eq!(
            std::array::from_fn(|i| is_silent(i).is_ok()),
            flags,
            "seed {seed}"
        );
    }
}

#[test]
fn padding_and_unchecked_launches_excuse_a_read() {
    let gpu = Gpu::new();
    let read = |offset| format!("ld.u32 %r1, [data+{offset}]; st.u32 [data], %r1;");
    let find = |buffer, offset| unwritten_in(&gpu, buffer, &read(offset), &checked(1, 1));
    let buffer = gpu.allocate(64).unwrap();
    let element = [false, true, true, true, true, true, true, true];
    gpu.declare_padding(buffer, 64, &element).unwrap();
    assert_eq!([8, 12].map(|offset| find(buffer, offset)), [Some(8), None]);

    // A launch without the checker keeps no record of what it writes.
    unwritten_in(&gpu, buffer, "st.u32 [data+8], 1;", &shape(1, 1));
    assert_eq!(find(buffer, 8), None);
    assert_eq!(find(gpu.allocate(64).unwrap(), 8), Some(8));
}

#[test]
fn a_float_that_is_not_finite_is_blamed_on_the_first_instruction() {
    let stopping = Launch {
        stop_at_nan: true,
        ..shape(1, 32)
    };
    let mma = "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r4}, {%r2, %r2}, {%r2}, {%r3, %r3};";
    for (body, expected) in [
        (
            "rcp.rn.f32 %r2, 0.0; rcp.rn.f32 %r1, %r2;",
            "`rcp` made an infinity from 0.0",
        ),
        (
            "mov.f32 %r1, -4.0; sqrt.rn.ftz.f32 %r1, %r1;",
            "`sqrt` made a NaN from -4.0",
        ),
        (
            "mul.f32 %r1, 0f7F800000, 0.0;",
            "`mul` made a NaN from inf, 0.0",
        ),
        (
            "mul.f64 %d1, 1e300, 1e300; cvt.rzi.s32.f64 %r1, %d1;",
            "`mul` made an infinity from 1e300, 1e300",
        ),
        (
            "cvt.rn.f16x2.f32 %r1, 7e4, 1.0;",
            "`cvt` made an infinity from 70000.0, 1.0",
        ),
        (
            &format!("mov.b32 %r2, 0x5c005c00; mov.b32 %r3, 0; {mma}"),
            "`mma` made an infinity",
        ),
    ] {
        let fault = fault("", &format!("{body} st.u32 [own], %r1;"), &stopping);
        assert_eq!(fault.kind.to_string(), expected);
    }
    for (body, expected) in [
        ("max.f32 %r1, 0fFF800000, 2.0;", 2f32),
        ("add.f32 %r1, 0fFF800000, 2.0;", f32::NEG_INFINITY),
        (
            "rcp.rn.f32 %r2, 0.0; setp.lt.u32 %p1, t, 32; selp.f32 %r1, 3.0, %r2, %p1;",
            3.0,
        ),
    ] {
        let words = run("", &format!("{body} st.u32 [own], %r1;"), &stopping);
        assert_eq!(words, [expected.to_bits(); 32], "{body}");
    }
}
