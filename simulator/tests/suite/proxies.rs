//! When bulk copies move their data, and the waits and fences that the checker asks of them.

use crate::rig::{self, checked, module, shape, table};
use warpsmith_sim::AccessKind::{Read, Write};
use warpsmith_sim::{FaultKind, Finding, Launch, LaunchError};

const SHARED: &str = ".shared .align 16 .b32 s[128]; .shared .b64 full; .shared .b64 empty;";
/// `%r1` is the address of the thread's word of `s`, and `%p1` holds in thread 0.
const START: &str = "mov.u32 %r1, s; mad.lo.u32 %r1, t, 4, %r1; setp.eq.u32 %p1, t, 0;
    @%p1 mbarrier.init.shared.b64 [full], 1; @%p1 mbarrier.init.shared.b64 [empty], 2;
    barrier.cluster.arrive; barrier.cluster.wait;";
const TO_SHARED: &str = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
const EXPECT: &str = "@%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;";
const STORE: &str = "@%p1 cp.async.bulk.global.shared::cta.bulk_group [data], [s], 256; cp.async.bulk.commit_group;";
const FILL: &str = "st.shared.u32 [%r1], t; fence.proxy.async; bar.sync 0;";
const READ_WAIT: &str = "cp.async.bulk.wait_group.read 0; bar.sync 0;";
const WRITE_WAIT: &str = "cp.async.bulk.wait_group 0; bar.sync 0;";

fn wait(barrier: &str, parity: &str) -> String {
    format!(
        "{{ wait: mbarrier.try_wait.parity.shared.b64 %p2, [{barrier}], {parity}; @!%p2 bra wait; }}"
    )
}

/// Starts to load words 64 to 127.
fn load() -> String {
    format!("{EXPECT} @%p1 {TO_SHARED} [s], [data+256], 256, [full];")
}

/// Runs on 512 words that count up from 1000.
fn run(body: &str, launch: &Launch) -> Result<Vec<u32>, Finding> {
    match rig::launch(
        &module(SHARED, &format!("{START} {body}")),
        launch,
        &table(512, |i| 1000 + i),
    ) {
        Ok((words, _)) => Ok(words),
        Err(LaunchError::Fault(fault)) => match fault.kind {
            FaultKind::Finding(finding) => Err(*finding),
            _ => panic!("{fault}"),
        },
        Err(error) => panic!("{error}"),
    }
}

/// The first 64 words after one block of two warps has run, with or without the checker.
fn results(body: &str, check: bool) -> Result<Vec<u32>, Finding> {
    run(
        body,
        &Launch {
            check,
            ..shape(1, 64)
        },
    )
    .map(|words| words[..64].to_vec())
}

#[test]
fn a_load_lands_at_the_wait_for_its_barrier() {
    let (load, wait, read) = (
        load(),
        wait("full", "0"),
        "bar.sync 0; ld.shared.u32 %r2, [%r1]; bar.sync 0;",
    );
    let early = format!("{FILL} {load} {read} {wait} st.u32 [own], %r2;");
    assert_eq!(results(&early, false), Ok(table(64, |t| t)));
    let finding = results(&early, true).unwrap_err();
    assert!(
        matches!(
            finding,
            Finding::MissingWait {
                access: Read,
                earlier_access: Write,
                ..
            }
        ),
        "{finding}"
    );
    let mended = format!("{FILL} {load} {wait} {read} st.u32 [own], %r2;");
    assert_eq!(results(&mended, true), Ok(table(64, |t| 1064 + t)));
}

#[test]
fn each_reader_must_wait_or_follow_one_that_did() {
    // The second warp waits, and tells the first with no ordering.
    let body = |meeting: &str| {
        format!(
            "{} setp.lt.u32 %p3, t, 32; @%p3 bra on; {} on: {meeting}
        ld.shared.u32 %r2, [%r1]; st.u32 [own], %r2;",
            load(),
            wait("full", "0")
        )
    };
    let finding = results(
        &body("barrier.cluster.arrive.relaxed; barrier.cluster.wait;"),
        true,
    );
    assert!(
        matches!(finding, Err(Finding::MissingWait { .. })),
        "{finding:?}"
    );
    assert_eq!(
        results(&body("bar.sync 0;"), true),
        Ok(table(64, |t| 1064 + t))
    );
}

#[test]
fn a_store_reads_at_the_first_wait_and_writes_at_the_second() {
    let spoil = "st.shared.u32 [%r1], 7; bar.sync 0;";
    let early =
        format!("{FILL} {STORE} cp.async.bulk.wait_group.read 1; bar.sync 0; {spoil} {READ_WAIT}");
    assert_eq!(results(&early, false), Ok(vec![7; 64]));
    assert!(matches!(
        results(&early, true),
        Err(Finding::MissingWait {
            access: Write,
            earlier_access: Read,
            ..
        })
    ));
    assert_eq!(
        results(&format!("{FILL} {STORE} {READ_WAIT} {spoil}"), true),
        Ok(table(64, |t| t))
    );

    let look = |wait: &str, check| {
        let body = format!("{FILL} {STORE} {wait} ld.u32 %r2, [own]; st.u32 [own+256], %r2;");
        run(
            &body,
            &Launch {
                check,
                ..shape(1, 64)
            },
        )
        .map(|words| words[64..128].to_vec())
    };
    assert_eq!(look(READ_WAIT, false), Ok(table(64, |t| 1000 + t)));
    assert!(matches!(
        look(READ_WAIT, true),
        Err(Finding::MissingWait {
            access: Read,
            earlier_access: Write,
            ..
        })
    ));
    assert_eq!(look(WRITE_WAIT, true), Ok(table(64, |t| t)));
}

#[test]
fn an_ordinary_write_needs_a_proxy_fence_before_a_copy_reads_it() {
    for (between, is_right) in [
        ("fence.proxy.async; bar.sync 0;", true),
        ("bar.sync 0; @%p1 fence.proxy.async.shared::cta;", true),
        ("bar.sync 0;", false),
        ("fence.acq_rel.gpu; bar.sync 0;", false),
        ("@%p1 fence.proxy.async; bar.sync 0;", false),
        ("fence.proxy.async.global; bar.sync 0;", false),
        (
            "fence.proxy.async; st.shared.u32 [%r1], t; bar.sync 0;",
            false,
        ),
    ] {
        match results(
            &format!("st.shared.u32 [%r1], t; {between} {STORE} {READ_WAIT}"),
            true,
        ) {
            Ok(words) => assert!(is_right && words == table(64, |t| t), "{between}"),
            Err(finding) => assert!(
                !is_right && matches!(finding, Finding::MissingProxyFence { .. }),
                "{finding}"
            ),
        }
    }
    let through_global = |fence| {
        results(
            &format!(
                "st.u32 [own+256], t; {fence} bar.sync 0; {} {}",
                load(),
                wait("full", "0")
            ),
            true,
        )
    };
    assert!(through_global("fence.proxy.async.global;").is_ok());
    assert!(matches!(
        through_global("fence.proxy.async.shared::cta;"),
        Err(Finding::MissingProxyFence { .. })
    ));
    let copied = |end: &str| {
        let copy = "cp.async.ca.shared.global [%r1], [own+256], 4;";
        results(
            &format!("{copy} {end} bar.sync 0; {STORE} {READ_WAIT}"),
            true,
        )
    };
    assert!(matches!(
        copied("cp.async.wait_all;"),
        Err(Finding::MissingProxyFence { .. })
    ));
    assert_eq!(
        copied("cp.async.wait_all; fence.proxy.async;"),
        Ok(table(64, |t| 1064 + t))
    );
    let reported = format!(
        "cp.async.mbarrier.arrive.shared.b64 [full]; bar.sync 0;
        @%p1 mbarrier.arrive.shared.b64 _, [full]; {}",
        wait("full", "0")
    );
    assert_eq!(copied(&reported), Ok(table(64, |t| 1064 + t)));
}

#[test]
fn a_block_must_not_exit_while_a_copy_uses_its_memory() {
    let pending = |access| {
        Err(Finding::PendingAtExit {
            block: [0; 3],
            access,
        })
    };
    assert_eq!(results(&load(), true), pending(Write));
    assert_eq!(results(&format!("{FILL} {STORE}"), true), pending(Read));
    assert_eq!(
        results(&format!("{FILL} {STORE}"), false),
        Ok(table(64, |t| t))
    );

    let send = |end: &str| {
        let body = format!("{FILL} setp.eq.u32 %p3, b, 1; @%p3 bra receive;
            mov.u32 %r2, s; mapa.shared::cluster.u32 %r2, %r2, 1; mov.u32 %r3, full; mapa.shared::cluster.u32 %r3, %r3, 1;
            barrier.cluster.arrive; barrier.cluster.wait;
            @%p1 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r2], [s], 256, [%r3]; {end} ret;
            receive: barrier.cluster.arrive; barrier.cluster.wait; {EXPECT} {} {end}", wait("full", "0"));
        run(
            &body,
            &Launch {
                cluster: Some([2, 1, 1]),
                ..checked(2, 64)
            },
        )
    };
    assert_eq!(send(""), pending(Read));
    assert!(send("barrier.cluster.arrive; barrier.cluster.wait;").is_ok());
}

/// Two blocks of two warps. The first warp of each multicasts half of the stage in each of four steps, and the second
/// sums the steps' words and releases the stage to both blocks.
fn pipeline(before_copy: &str, before_read: &str, after_read: &str) -> String {
    format!("mov.u32 %r4, 0; mov.u32 %r5, 0; setp.lt.u32 %p3, t, 32; @!%p3 bra consume; @!%p1 bra end;
        produce: and.b32 %r6, %r4, 1; xor.b32 %r6, %r6, 1; {before_copy} {EXPECT}
        mov.u32 %r7, s; mad.lo.u32 %r7, b, 128, %r7; mad.wide.u32 %d1, b, 128, data; mad.wide.u32 %d1, %r4, 256, %d1;
        {TO_SHARED}.multicast::cluster [%r7], [%d1+1024], 128, [full], 3;
        add.u32 %r4, %r4, 1; setp.lt.u32 %p3, %r4, 4; @%p3 bra produce; bra end;
        consume: and.b32 %r6, %r4, 1; {} {before_read}
        ld.shared.u32 %r7, [%r1+-128]; ld.shared.u32 %r8, [%r1]; add.u32 %r5, %r5, %r7; add.u32 %r5, %r5, %r8; {after_read}
        add.u32 %r4, %r4, 1; setp.lt.u32 %p3, %r4, 4; @%p3 bra consume; st.u32 [own], %r5;
        end: barrier.cluster.arrive; barrier.cluster.wait;", wait("full", "%r6"))
}

#[test]
fn a_stage_is_loaded_again_only_after_its_readers_have_released_it() {
    let release = "bar.warp.sync -1; sub.u32 %r9, t, 32; setp.lt.u32 %p4, %r9, 2; mov.u32 %r10, empty;
        @%p4 mapa.shared::cluster.u32 %r10, %r10, %r9; @%p4 mbarrier.arrive.shared::cluster.b64 _, [%r10];";
    let acquire = wait("empty", "%r6");
    for seed in 0..8 {
        let launch = Launch {
            cluster: Some([2, 1, 1]),
            seed: Some(seed),
            ..checked(2, 64)
        };
        let words = run(&pipeline(&acquire, "", release), &launch).unwrap();
        let sums = table(32, |lane| (0..8).map(|part| 1256 + 32 * part + lane).sum());
        assert_eq!([&words[32..64], &words[96..128]], [&sums; 2]);
        let finding = run(&pipeline(&acquire, release, ""), &launch).unwrap_err();
        assert!(
            matches!(
                finding,
                Finding::Race {
                    access: Write,
                    earlier_access: Read,
                    ..
                }
            ),
            "{finding}"
        );
    }
}

#[test]
fn late_copies_never_hang_a_kernel_that_polls() {
    // The first block waits for a flag and its own load in one loop; the second raises the flag.
    let both = format!("setp.eq.u32 %p3, b, 1; @%p3 st.release.gpu.u32 [data+1024], 0; @%p3 ret; {}
        poll: mbarrier.test_wait.parity.shared.b64 %p2, [full], 0; ld.acquire.gpu.u32 %r2, [data+1024];
        setp.eq.and.u32 %p2, %r2, 0, %p2; @!%p2 bra poll; ld.shared.u32 %r2, [%r1]; st.u32 [own], %r2;", load());
    assert_eq!(
        run(&both, &shape(2, 64)).unwrap()[..64],
        table(64, |t| 1064 + t)
    );
    // A block polls for the data of its own store, and counts so that it never repeats a state.
    for count in [0, 1] {
        let own = format!("{FILL} {STORE} {READ_WAIT} mov.u32 %r3, 0;
            poll: add.u32 %r3, %r3, {count}; ld.volatile.u32 %r2, [own]; setp.ne.u32 %p2, %r2, t; @%p2 bra poll;");
        assert_eq!(results(&own, false), Ok(table(64, |t| t)));
    }
}
