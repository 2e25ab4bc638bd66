//! What happens between the start of a `wgmma` and its wait, and what the checker finds there.

use crate::rig::{self, checked, shape};
use warpsmith_sim::{AccessKind, FaultKind, Finding, Launch, LaunchError};

/// Fills `s` with halves that are 1. `%d1` describes it, `%r9` points at the thread's 16 bytes of it, and the sums in
/// `c` and `e` and the factor in `a` are ready.
const FILL: &str = ".reg .b32 a<4>, c<4>, e<4>; .shared .align 128 .b8 s[2048]; .shared .b64 barrier;
    mov.u32 %r8, s; mad.lo.u32 %r9, t, 16, %r8; bfe.u32 %r1, %r8, 4, 14; cvt.u64.u32 %d1, %r1; or.b64 %d1, %d1, 0x1000080000;
    mov.b32 a0, 0x3c003c00; mov.b32 a1, a0; mov.b32 a2, a0; mov.b32 a3, a0; st.shared.v4.b32 [%r9], {a0, a1, a2, a3};
    mov.v4.b32 {c0, c1, c2, c3}, {0, 0, 0, 0}; mov.v4.b32 {e0, e1, e2, e3}, {c0, c1, c2, c3};
    setp.eq.u32 %p1, t, 0; setp.lt.u32 %p2, t, 32; @%p1 mbarrier.init.shared.b64 [barrier], 1;";

/// Each product adds 16 to its sums.
const WORDS: [(&str, &str); 9] = [
    ("READY", "fence.proxy.async; bar.sync 0; FENCE"),
    (
        "INTO_C",
        "PRODUCT {c0, c1, c2, c3}, %d1, %d1, 1, 1, 1, 0, 0;",
    ),
    (
        "INTO_E",
        "PRODUCT {e0, e1, e2, e3}, %d1, %d1, 1, 1, 1, 0, 0;",
    ),
    (
        "FROM_A",
        "PRODUCT {c0, c1, c2, c3}, {a0, a1, a2, a3}, %d1, 1, 1, 1, 0;",
    ),
    (
        "PRODUCT",
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16",
    ),
    ("FENCE", "wgmma.fence.sync.aligned;"),
    ("COMMIT", "wgmma.commit_group.sync.aligned;"),
    ("WAIT", "wgmma.wait_group.sync.aligned"),
    ("CLEAR", "st.shared.v4.b32 [%r9], {0, 0, 0, 0};"),
];

/// What `c0` ends as in each thread.
fn outcome(body: &str, launch: &Launch) -> Result<Vec<f32>, FaultKind> {
    let expand = |text: String, (word, meaning): (&str, &str)| text.replace(word, meaning);
    let body = WORDS.into_iter().fold(
        format!("{FILL} {body} st.b32 [own], c0; COMMIT WAIT 0;"),
        expand,
    );
    match rig::launch(
        &rig::module("", &body).replace("sm_90", "sm_90a"),
        launch,
        &[0; 128],
    ) {
        Ok((words, _)) => Ok(words.into_iter().map(f32::from_bits).collect()),
        Err(LaunchError::Fault(fault)) => Err(fault.kind),
        Err(other) => panic!("{other}"),
    }
}

#[track_caller]
fn gives(body: &str, sum: f32) {
    for seed in [None, Some(1), Some(2)] {
        let launch = Launch {
            seed,
            ..checked(1, 128)
        };
        assert_eq!(outcome(body, &launch), Ok(vec![sum; 128]), "{body}");
    }
    unchecked_gives(body, sum);
}

#[track_caller]
fn unchecked_gives(body: &str, sum: f32) {
    assert_eq!(outcome(body, &shape(1, 128)), Ok(vec![sum; 128]), "{body}");
}

#[track_caller]
fn finding(body: &str) -> Finding {
    match outcome(body, &checked(1, 128)) {
        Err(FaultKind::Finding(finding)) => *finding,
        other => panic!("expected a finding, got {other:?} from {body}"),
    }
}

#[test]
fn a_wait_covers_all_but_the_latest_groups() {
    gives("READY INTO_C INTO_C COMMIT INTO_E COMMIT WAIT 1;", 32.0);
    gives("READY INTO_C COMMIT COMMIT WAIT 1;", 16.0);
    gives(
        "READY FROM_A COMMIT FROM_A COMMIT WAIT 1; INTO_C COMMIT WAIT 0;",
        48.0,
    );
    for early in [
        "READY INTO_C COMMIT",
        "READY INTO_C COMMIT WAIT 1;",
        "READY INTO_C WAIT 0;",
    ] {
        unchecked_gives(early, 0.0);
        assert!(matches!(
            finding(early),
            Finding::RegisterInFlight {
                access: AccessKind::Read,
                ..
            }
        ));
    }
}

#[test]
fn a_mov_hands_on_the_sum_to_come() {
    let there = "mov.b32 e0, c0; mov.b32 e1, c1; mov.b64 %d2, {c2, c3}; mov.b64 {e2, e3}, %d2;";
    gives(
        &format!("READY INTO_C {there} INTO_E COMMIT mov.b32 c0, e3; WAIT 0;"),
        32.0,
    );
    gives(
        "READY INTO_C COMMIT mov.b64 %d2, {t, c1}; WAIT 0; mov.b64 {%r1, c0}, %d2;",
        16.0,
    );
    gives(
        "READY FROM_A COMMIT mov.b32 %r2, a0; mov.b32 a1, %r2; WAIT 0;",
        16.0,
    );
    // The old name is free afterwards, and lanes can take different ways to the new one.
    gives(
        "READY INTO_C COMMIT mov.b32 e0, c0; add.f32 c0, 1.0, 2.0; WAIT 0; add.f32 c0, c0, e0;",
        19.0,
    );
    let parted = "setp.lt.u32 %p3, t, 7; @%p3 mov.b32 %r2, c1; @!%p3 mov.b32 %r2, e1;";
    gives(
        &format!("READY INTO_C INTO_E COMMIT {parted} WAIT 0; mov.b32 c0, %r2;"),
        16.0,
    );
    let again = "add.u32 %r3, %r3, 1; setp.lt.u32 %p3, %r3, 5; @%p3 bra AGAIN;";
    let back = "mov.v4.b32 {c0, c1, c2, c3}, {e0, e1, e2, e3};";
    gives(
        &format!(
            "READY mov.u32 %r3, 0; AGAIN: FENCE {there} INTO_E COMMIT {back} WAIT 1; {again} WAIT 0;"
        ),
        80.0,
    );
}

#[test]
fn registers_in_flight() {
    for (touch, expected) in [
        ("add.f32 e0, c3, 1.0;", AccessKind::Read),
        ("mov.b32 e0, c3; add.f32 e0, e0, 1.0;", AccessKind::Read),
        ("add.f32 c3, e0, 1.0;", AccessKind::Write),
        ("mov.b32 c3, 0;", AccessKind::Write),
        ("add.u32 e0, a2, 1;", AccessKind::Read),
        ("mov.b32 a2, t;", AccessKind::Write),
        ("ld.b32 a2, [own];", AccessKind::Write),
        (
            "FENCE PRODUCT {e0, e1, e2, e3}, {c0, c1, c2, c3}, %d1, 1, 1, 1, 0;",
            AccessKind::Read,
        ),
    ] {
        let found = finding(&format!("READY FROM_A COMMIT {touch} WAIT 0;"));
        assert!(
            matches!(found, Finding::RegisterInFlight { access, .. } if access == expected),
            "{touch}: {found}"
        );
    }
}

#[test]
fn a_missing_fence() {
    let unfenced = finding("fence.proxy.async; bar.sync 0; INTO_C COMMIT WAIT 0;");
    assert_eq!(unfenced, Finding::UnfencedProduct { write: None });
    for (write, sum) in [
        ("add.f32 c0, c0, 1.0;", 17.0),
        ("add.f32 e0, c0, 1.0; mov.b32 c0, e0;", 17.0),
        ("or.b32 a1, a0, a0;", 16.0),
    ] {
        let found = finding(&format!("READY {write} FROM_A COMMIT WAIT 0;"));
        assert!(
            matches!(found, Finding::UnfencedProduct { write: Some(_) }),
            "{write}"
        );
        gives(&format!("READY {write} FENCE FROM_A COMMIT WAIT 0;"), sum);
    }
    let wider = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {c0, c1, c2, c3, e0, e1, e2, e3}, %d1, %d1, 1, 1, 1, 0, 0;";
    let found = finding(&format!("READY INTO_C {wider} COMMIT WAIT 0;"));
    assert!(matches!(found, Finding::UnfencedProduct { write: Some(_) }));
}

#[test]
fn a_write_to_the_operands_before_the_wait() {
    let early = "READY INTO_C COMMIT bar.sync 0; CLEAR bar.sync 0; WAIT 0;";
    unchecked_gives(early, 0.0);
    assert!(matches!(finding(early), Finding::MissingWait { .. }));
    let copy = "@%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [data], 16, [barrier];";
    let found = finding(&format!("READY INTO_C COMMIT bar.sync 0; {copy} WAIT 0;"));
    assert!(
        matches!(
            found,
            Finding::MissingWait {
                earlier_access: AccessKind::Read,
                ..
            }
        ),
        "{found}"
    );
}

#[test]
fn one_warps_wait_frees_the_operands_and_orders_nothing_else() {
    gives("READY INTO_C COMMIT WAIT 0; CLEAR", 16.0);
    let found = finding(
        "READY INTO_C COMMIT @%p1 st.shared.b32 [barrier], 0; WAIT 0; ld.shared.b32 %r1, [barrier];",
    );
    assert!(matches!(found, Finding::Race { .. }), "{found}");
}

#[test]
fn operands_must_be_written_and_fenced() {
    let product = "FENCE INTO_C COMMIT WAIT 0;";
    assert!(matches!(
        finding(&format!("bar.sync 0; {product}")),
        Finding::MissingProxyFence { .. }
    ));
    gives(
        &format!("bar.sync 0; fence.proxy.async.shared::cta; {product}"),
        16.0,
    );
    let found = finding(&format!("fence.proxy.async; {product}"));
    assert!(
        matches!(found, Finding::Race { .. } | Finding::UnwrittenRead { .. }),
        "{found}"
    );
    let beyond = outcome(
        "READY add.u64 %d1, %d1, 1; INTO_C COMMIT WAIT 0;",
        &shape(1, 128),
    );
    assert!(
        matches!(beyond, Err(FaultKind::IllegalAddress { .. })),
        "{beyond:?}"
    );
}

#[test]
fn the_whole_warp_group_takes_part() {
    for (body, threads) in [
        ("READY FROM_A COMMIT WAIT 0;", 96),
        ("READY @%p1 add.u64 %d1, %d1, 1; FROM_A COMMIT WAIT 0;", 128),
        ("READY @%p2 add.u64 %d1, %d1, 1; FROM_A COMMIT WAIT 0;", 128),
        (
            "READY PRODUCT {c0, c1, c2, c3}, %d1, %d1, %p2, 1, 1, 0, 0; COMMIT WAIT 0;",
            128,
        ),
        ("READY @%p2 INTO_E INTO_C COMMIT WAIT 0;", 128),
    ] {
        assert!(
            matches!(
                outcome(body, &shape(1, threads)),
                Err(FaultKind::IllegalInstruction(_))
            ),
            "{body}"
        );
    }
    let found = finding("READY @%p2 exit; INTO_C COMMIT WAIT 0;");
    assert!(matches!(found, Finding::Unreached { absent, .. } if absent == Vec::from_iter(0..32)));
}

#[test]
fn a_block_must_not_exit_with_a_product_in_flight() {
    for body in [
        "READY INTO_C exit;",
        "READY INTO_C COMMIT exit;",
        "READY INTO_C COMMIT INTO_E COMMIT WAIT 1; exit;",
        "READY @!%p2 exit; INTO_C COMMIT exit;",
    ] {
        let pending = Finding::PendingAtExit {
            block: [0; 3],
            access: AccessKind::Read,
        };
        assert_eq!(finding(body), pending, "{body}");
    }
}

#[test]
fn stopping_at_an_infinity_that_a_product_makes() {
    let launch = Launch {
        stop_at_nan: true,
        ..shape(1, 128)
    };
    let halves = "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {c0, c1}, {a0, a1, a2, a3}, %d1, 1, 1, 1, 0;";
    let with = |factor: &str| {
        outcome(
            &format!("mov.b32 a0, {factor}; READY {halves} {halves} COMMIT WAIT 0;"),
            &launch,
        )
    };
    let made = Finding::NotFinite {
        value: f64::INFINITY,
        opcode: Some("wgmma"),
        operands: Vec::new(),
    };
    assert_eq!(with("0x78007800"), Err(made.into()));
    assert!(with("0x7c007c00").is_ok());
}
