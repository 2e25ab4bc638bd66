//! The uses of an mbarrier must lie between its `init` and its `inval`.

use crate::rig::{self, checked, shape};
use warpsmith_sim::{FaultKind, Finding, Launch};

const SHARED: &str = ".shared .align 16 .b32 s[64]; .shared .b64 full;";
/// `%p1` holds in thread 0, and `%p2` in thread 32.
const ROLES: &str = "setp.eq.u32 %p1, t, 0; setp.eq.u32 %p2, t, 32;";
const INIT: &str = "mbarrier.init.shared.b64 [full], 1;";
const INVAL: &str = "mbarrier.inval.shared.b64 [full];";
const EXPECT: &str = "mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;";
const COPY: &str = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
const WAIT: &str = "{ wait: mbarrier.try_wait.parity.shared.b64 %p3, [full], 0; @!%p3 bra wait; }";

/// The kernel races with nothing in the place of `MEET`, and does not with `meeting` there.
#[track_caller]
fn needs(meeting: &str, body: &str, launch: &Launch) {
    let with = |meeting| format!("{ROLES} {}", body.replace("MEET", meeting));
    let finding = rig::finding(SHARED, &with(""), launch);
    assert!(matches!(finding, Finding::Race { .. }), "{finding}");
    rig::run(SHARED, &with(meeting), launch);
}

#[test]
fn a_use_comes_after_the_init() {
    let load = format!("{EXPECT} {COPY} [s], [data], 256, [full]; {WAIT}");
    let test = "mbarrier.test_wait.parity.shared.b64 %p3, [full], 0;";
    for (init, usage) in [("@%p1", &*load), ("@%p1", test), ("@%p4", test)] {
        let body = format!("setp.lt.u32 %p4, t, 32; {init} {INIT} MEET @!%p2 exit; {usage}");
        needs("bar.sync 0;", &body, &checked(1, 64));
    }
}

#[test]
fn a_multicast_comes_after_the_init_in_each_block() {
    let body = format!(
        "@%p1 {INIT} bar.sync 0; MEET @%p1 {EXPECT} setp.eq.and.u32 %p4, b, 1, %p1;
        @%p4 {COPY}.multicast::cluster [s], [data], 256, [full], 3; {WAIT}
        barrier.cluster.arrive; barrier.cluster.wait;"
    );
    let launch = Launch {
        cluster: Some([2, 1, 1]),
        ..checked(2, 32)
    };
    for meeting in [
        "barrier.cluster.arrive; barrier.cluster.wait;",
        "fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;",
    ] {
        needs(meeting, &body, &launch);
    }
}

#[test]
fn a_second_init_comes_after_every_wait() {
    let body = format!(
        "@%p1 {INIT} @%p1 mbarrier.arrive.shared.b64 _, [full]; bar.sync 0; {WAIT} MEET @%p2 {INVAL} @%p2 {INIT}"
    );
    needs("bar.sync 0;", &body, &checked(1, 64));
}

#[test]
fn a_barrier_outlives_the_copies_that_report_to_it() {
    let load = format!("{ROLES} @!%p1 exit; {INIT} {EXPECT} {COPY} [s], [data], 256, [full];");
    for end in [INIT, INVAL] {
        let fault = rig::fault(SHARED, &format!("{load} {end}"), &shape(1, 64));
        assert!(
            matches!(fault.kind, FaultKind::IllegalInstruction(_)),
            "{fault}"
        );
        assert!(fault.to_string().contains("still in flight"), "{fault}");
        rig::run(SHARED, &format!("{load} {WAIT} {end}"), &checked(1, 64));
    }
}
