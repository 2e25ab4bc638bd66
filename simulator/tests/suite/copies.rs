//! Asynchronous copies, and the barriers in shared memory that they report to.

use crate::rig::{self, checked, fault, finding, module, shape, table};
use warpsmith_sim::{FaultKind, Finding, Launch};

const SHARED: &str = ".shared .align 16 .b32 s[256]; .shared .b64 full;";
/// `%r1` is the address of the thread's word of `s`, and `%p1` holds in thread 0.
const START: &str = "mov.u32 %r1, s; mad.lo.u32 %r1, t, 4, %r1; setp.eq.u32 %p1, t, 0;";
const WAIT: &str = "wait: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; @!%p2 bra wait;";

/// Runs on 128 words that count up from 1000.
fn run(body: &str, launch: &Launch) -> Vec<u32> {
    let result = rig::launch(
        &module(SHARED, &format!("{START} {body}")),
        launch,
        &table(128, |i| 1000 + i),
    );
    result.unwrap_or_else(|error| panic!("{error}")).0
}

#[test]
fn a_copy_lands_only_when_its_group_is_waited_for() {
    let sum_after = |wait: &str| {
        run(&format!("st.shared.u32 [%r1], 0; st.shared.u32 [%r1+512], 0;
            cp.async.ca.shared.global [%r1], [own], 4; cp.async.commit_group;
            cp.async.ca.shared.global [%r1+512], [own], 4; cp.async.commit_group; {wait}
            ld.shared.u32 %r2, [%r1]; ld.shared.u32 %r3, [%r1+512]; add.u32 %r2, %r2, %r3; st.u32 [own], %r2;"), &checked(1, 128))
    };
    for (wait, landed) in [
        ("", 0),
        ("cp.async.wait_group 1;", 1),
        ("cp.async.wait_group 0;", 2),
        ("cp.async.wait_all;", 2),
    ] {
        assert_eq!(
            sum_after(wait),
            table(128, |i| landed * (1000 + i)),
            "{wait}"
        );
    }
}

#[test]
fn a_short_source_is_filled_with_zeros_and_read_no_further() {
    let body = "cp.async.cg.shared.global [s], [data+496], 16, 6; cp.async.cg.shared.global [s+16], [data+512], 16, 0;
        cp.async.wait_all; ld.shared.v4.u32 {%r2, %r3, %r4, %r5}, [s]; ld.shared.u32 %r5, [s+20]; st.v4.u32 [data], {%r2, %r3, %r4, %r5};";
    assert_eq!(run(body, &shape(1, 1))[..4], [1124, 1125, 0, 0]);
}

#[test]
fn a_barrier_in_memory_orders_one_phase_after_another() {
    let body = "@%p1 mbarrier.init.shared.b64 [full], 128; bar.sync 0; xor.b32 %r2, t, 127; mov.u32 %r3, s;
        mad.lo.u32 %r2, %r2, 4, %r3; mov.u32 %r4, t; mov.u32 %r5, 0;
        again: st.shared.u32 [%r1], %r4; mbarrier.arrive.shared.b64 %d1, [full];
        first: mbarrier.test_wait.shared.b64 %p2, [full], %d1; @!%p2 bra first;
        ld.shared.u32 %r4, [%r2]; add.u32 %r4, %r4, 1; mbarrier.arrive.shared.b64 %d1, [full];
        second: mbarrier.test_wait.shared.b64 %p2, [full], %d1; @!%p2 bra second;
        add.u32 %r5, %r5, 1; setp.lt.u32 %p2, %r5, 3; @%p2 bra again; st.u32 [own], %r4;";
    assert_eq!(
        run(
            body,
            &Launch {
                seed: Some(1),
                ..checked(1, 128)
            }
        ),
        table(128, |t| 130 - t)
    );
}

fn bulk_load(announced: u32, wait: &str) -> String {
    format!("@%p1 mbarrier.init.shared.b64 [full], 1; fence.proxy.async; bar.sync 0;
        @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], {announced};
        @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [data], 512, [full];
        {wait} ld.shared.u32 %r2, [%r1];")
}

#[test]
fn bulk_copies_go_both_ways_and_reduce() {
    let back = "add.u32 %r2, %r2, t; st.shared.u32 [%r1], %r2; fence.proxy.async; bar.sync 0;
        @%p1 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [data], [s], 256;
        @%p1 cp.async.bulk.global.shared::cta.bulk_group [data+256], [s+256], 256;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
    let expected = table(128, |i| 1000 + 2 * i + if i < 64 { 1000 + i } else { 0 });
    assert_eq!(
        run(&(bulk_load(512, WAIT) + back), &checked(1, 128)),
        expected
    );
}

#[test]
fn a_bulk_copy_needs_its_wait_and_the_right_count() {
    assert!(matches!(
        finding(
            SHARED,
            &format!("{START} {}", bulk_load(512, "")),
            &checked(1, 128)
        ),
        Finding::MissingWait { .. }
    ));
    for (announced, reason) in [(528, "expects more bytes"), (496, "expects fewer bytes")] {
        let body = format!("{START} {}", bulk_load(announced, WAIT));
        let kind = fault(SHARED, &body, &shape(1, 128)).kind;
        assert!(
            matches!(kind, FaultKind::Deadlock(_)) && kind.to_string().contains(reason),
            "{kind}"
        );
    }
    assert!(matches!(
        fault(SHARED, WAIT, &shape(1, 1)).kind,
        FaultKind::IllegalInstruction(_)
    ));
}

#[test]
fn a_block_stores_into_its_neighbour_and_tells_its_barrier() {
    let body = format!("@%p1 mbarrier.init.shared.b64 [full], 1; barrier.cluster.arrive; barrier.cluster.wait;
        @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 256; xor.b32 %r2, b, 1; mov.u32 %r3, full;
        mapa.shared::cluster.u32 %r4, %r1, %r2; mapa.shared::cluster.u32 %r3, %r3, %r2;
        st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%r4], g, [%r3];
        {WAIT} ld.shared.u32 %r2, [%r1]; st.u32 [own], %r2;");
    assert_eq!(
        run(
            &body,
            &Launch {
                cluster: Some([2, 1, 1]),
                ..checked(2, 64)
            }
        ),
        table(128, |g| g ^ 64)
    );
}
