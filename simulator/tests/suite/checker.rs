//! Each bug is found, and the same code with its cure is not reported.

use crate::rig::{checked, fault, finding, run};
use warpsmith_sim::{AccessKind, Finding, Launch};

const SHARED: &str = ".shared .align 16 .u32 s[256]; .shared .u32 flag;";

fn seeds(launch: &Launch) -> impl Iterator<Item = Launch> {
    [None, Some(1), Some(2), Some(3)]
        .into_iter()
        .map(|seed| Launch {
            seed,
            ..launch.clone()
        })
}

#[track_caller]
fn races(body: &str, launch: &Launch) {
    for launch in seeds(launch) {
        let found = finding(
            SHARED,
            body,
            &Launch {
                allow_unwritten_reads: true,
                ..launch
            },
        );
        assert!(matches!(found, Finding::Race { .. }), "{body}: {found}");
    }
}

#[track_caller]
fn is_clean(body: &str, launch: &Launch) {
    seeds(launch).for_each(|launch| drop(run(SHARED, body, &launch)));
}

/// Each thread writes its own shared word, does `between`, and reads that of thread `t ^ partner`.
fn exchange(kind: &str, between: &str, partner: u32) -> String {
    format!("mov.u32 %r1, s; mad.lo.u32 %r2, t, 4, %r1; xor.b32 %r3, t, {partner}; mad.lo.u32 %r3, %r3, 4, %r1;
        st{kind}.shared.u32 [%r2], t; {between} ld{kind}.shared.u32 %r4, [%r3];")
}

#[test]
fn warps_need_a_block_barrier_even_with_volatile() {
    for kind in ["", ".volatile"] {
        races(&exchange(kind, "", 32), &checked(2, 64));
        races(&exchange(kind, "bar.warp.sync -1;", 32), &checked(2, 64));
        races(&exchange(kind, "membar.gl;", 32), &checked(2, 64));
        is_clean(&exchange(kind, "bar.sync 0;", 32), &checked(2, 64));
    }
}

#[test]
fn lanes_need_a_warp_barrier_that_includes_both() {
    let halves = "and.b32 %r5, t, 16; shl.b32 %r5, 0xffff, %r5; bar.warp.sync %r5;";
    races(&exchange(".volatile", "", 1), &checked(1, 32));
    races(
        &exchange("", "shfl.sync.idx.b32 %r5, t, 0, 31, -1;", 1),
        &checked(1, 32),
    );
    races(&exchange("", halves, 16), &checked(1, 32));
    is_clean(&exchange("", halves, 8), &checked(1, 64));
    is_clean(&exchange("", "bar.warp.sync -1;", 16), &checked(1, 64));
    is_clean(&exchange("", "", 0), &checked(1, 64));
}

#[test]
fn order_passes_along_a_chain_of_partial_barriers() {
    let pairs = "and.b32 %r5, t, 30; shl.b32 %r5, 3, %r5; bar.warp.sync %r5;";
    let crossed = "and.b32 %r5, t, 29; shl.b32 %r5, 5, %r5; bar.warp.sync %r5;";
    is_clean(
        &exchange("", &format!("{pairs} {crossed}"), 3),
        &checked(1, 32),
    );
    races(
        &exchange("", &format!("{pairs} {crossed}"), 4),
        &checked(1, 32),
    );
    let named = "shr.u32 %r5, t, 6; bar.sync %r5, 64;";
    is_clean(&exchange("", named, 32), &checked(1, 128));
    races(&exchange("", named, 64), &checked(1, 128));
}

#[test]
fn a_tile_must_not_be_refilled_while_it_is_read() {
    let refill = |barrier| exchange("", "bar.sync 0;", 32) + barrier + "st.shared.u32 [%r2], g;";
    races(&refill(""), &checked(1, 64));
    is_clean(&refill("bar.sync 0;"), &checked(1, 64));
}

#[test]
fn a_write_races_with_a_broadcast_that_its_own_thread_read_too() {
    let body = "setp.eq.u32 %p1, t, 63; @%p1 st.shared.u32 [s], 1; bar.sync 0;
        ld.shared.u32 %r1, [s]; bar.warp.sync -1; @%p1 st.shared.u32 [s], 2;";
    races(body, &checked(1, 64));
}

#[test]
fn threads_must_not_write_the_same_place_but_may_write_neighbouring_bytes() {
    races("st.u32 [data], t;", &checked(1, 2));
    races("st.u32 [data], b;", &checked(2, 1));
    races(
        "shr.u32 %r1, g, 5; xor.b32 %r1, %r1, g; and.b32 %r1, %r1, 31; mad.wide.u32 %d1, %r1, 1, data; st.u8 [%d1], t;",
        &checked(1, 64),
    );
    is_clean(
        "mad.wide.u32 %d1, g, 1, data; st.u8 [%d1], t; ld.u8 %r1, [%d1];",
        &checked(3, 33),
    );
    races(
        "st.u32 [own], t; setp.eq.u32 %p1, t, 0; @%p1 ld.u8 %r1, [own+7];",
        &checked(1, 2),
    );
}

#[test]
fn atomics_race_only_with_plain_accesses_or_beyond_their_scope() {
    is_clean(
        "red.add.u32 [data], 1; ld.relaxed.gpu.u32 %r1, [data];",
        &checked(3, 64),
    );
    races(
        "red.add.u32 [data], 1; ld.u32 %r1, [data];",
        &checked(1, 64),
    );
    races(
        "setp.eq.u32 %p1, g, 0; @%p1 st.u32 [data], 0; red.add.u32 [data], 1;",
        &checked(2, 1),
    );
    is_clean("red.cta.add.u32 [data], 1;", &checked(1, 64));
    races("red.cta.add.u32 [data], 1;", &checked(2, 64));
}

/// The first thread writes data and raises a flag. The last waits for the flag and reads.
fn message(raise: &str, poll: &str, then: &str) -> String {
    format!("setp.ne.u32 %p1, g, 0; @%p1 bra other; st.u32 [data+4], 7; {raise}.u32 [data], 1; ret;
        other: setp.ne.u32 %p1, g, 63; @%p1 ret;
        wait: {poll}.u32 %r1, [data]; setp.eq.u32 %p1, %r1, 0; @%p1 bra wait; {then} ld.u32 %r1, [data+4];")
}

#[test]
fn a_flag_needs_both_a_release_and_an_acquire() {
    for launch in [checked(2, 32), checked(1, 64)] {
        is_clean(&message("st.release.gpu", "ld.acquire.gpu", ""), &launch);
        is_clean(
            &message(
                "fence.acq_rel.gpu; st.relaxed.gpu",
                "ld.relaxed.gpu",
                "fence.acq_rel.gpu;",
            ),
            &launch,
        );
        is_clean(
            &message("membar.gl; st.volatile", "ld.volatile", "membar.gl;"),
            &launch,
        );
        is_clean(
            &message("red.release.gpu.add", "ld.acquire.sys", ""),
            &launch,
        );
        races(&message("st.relaxed.gpu", "ld.acquire.gpu", ""), &launch);
        races(&message("st.release.gpu", "ld.relaxed.gpu", ""), &launch);
        races(
            &message("st.volatile", "ld.volatile", "membar.gl;"),
            &launch,
        );
    }
    let narrow = message("membar.cta; st.volatile", "ld.volatile", "membar.cta;");
    is_clean(&narrow, &checked(1, 64));
    races(&narrow, &checked(2, 32));
    races(
        &message("membar.gl; st.volatile", "ld.volatile", "membar.cta;"),
        &checked(2, 32),
    );
}

#[test]
fn volatile_global_words_race_unless_that_is_allowed() {
    let body = "st.volatile.u32 [own], t; ld.volatile.u32 %r1, [data];";
    races(body, &checked(2, 32));
    is_clean(
        body,
        &Launch {
            allow_volatile_races: true,
            ..checked(2, 32)
        },
    );
}

#[test]
fn a_release_covers_nothing_that_comes_after_it() {
    races(
        &message(
            "membar.gl; st.u32 [data+4], 8; st.relaxed.gpu",
            "ld.acquire.gpu",
            "",
        ),
        &checked(2, 32),
    );
}

#[test]
fn a_lock_needs_its_fences() {
    let locked = |enter: &str, leave: &str| {
        format!(
        "spin: atom.cas.b32 %r1, [data], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra spin; {enter}
        ld.u32 %r2, [data+4]; add.u32 %r2, %r2, 1; st.u32 [data+4], %r2; {leave} atom.exch.b32 %r1, [data], 0;")
    };
    is_clean(&locked("membar.gl;", "membar.gl;"), &checked(3, 40));
    races(&locked("", "membar.gl;"), &checked(3, 40));
    races(&locked("membar.gl;", ""), &checked(3, 40));
}

#[test]
fn the_last_block_may_read_what_all_the_others_wrote() {
    let last_block = |fence: &str| {
        format!(
        "setp.ne.u32 %p1, g, 0; @%p1 st.u32 [own], g; {fence} bar.sync 0;
        setp.eq.u32 %p1, t, 0; @%p1 atom.add.u32 %r1, [data], 1; @%p1 st.shared.u32 [flag], %r1; bar.sync 0;
        ld.shared.u32 %r1, [flag]; setp.ne.u32 %p1, %r1, 39; @%p1 ret; membar.gl;
        mad.wide.u32 %d1, t, 160, data; ld.u32 %r2, [%d1+4];")
    };
    is_clean(&last_block("membar.gl;"), &checked(40, 64));
    races(&last_block(""), &checked(40, 64));
}

#[test]
fn a_report_names_both_lines_both_threads_and_the_buffer() {
    let body = "setp.eq.u32 %p1, g, 3; setp.eq.u32 %p2, g, 40;\n.loc 1 11 0\n@%p1 st.u32 [data+8], t;\n.loc 1 12 0\n@%p2 ld.u32 %r1, [data+8];";
    let expected = "kernel `test` at src/lib.rs:12, block [1, 0, 0], thread [8, 0, 0]: data race: this read at offset 8 \
        of the buffer in parameter `buffer` (256 bytes) is not ordered after the write at src/lib.rs:11, \
        block [0, 0, 0], thread [3, 0, 0]";
    assert_eq!(
        fault(".file 1 \"src/lib.rs\"", body, &checked(2, 32)).to_string(),
        expected
    );
    let found = finding(
        SHARED,
        "red.shared.add.u32 [flag], 1; st.shared.u32 [flag], 0;",
        &Launch {
            allow_unwritten_reads: true,
            ..checked(1, 1024)
        },
    );
    assert!(
        matches!(found, Finding::Race { access: AccessKind::Write, target, .. } if target.buffer == "shared `flag`")
    );
}

#[test]
fn shared_memory_must_be_written_by_this_block_before_it_is_read() {
    for body in [
        "ld.shared.u32 %r1, [s+4];",
        "red.shared.add.u32 [s+4], 1;",
        "setp.eq.u32 %p1, b, 0; @%p1 st.shared.u32 [s+4], 1; ld.shared.u32 %r1, [s+4];",
        "st.shared.u8 [s+5], 1; ld.shared.u8 %r1, [s+4];",
    ] {
        let found = finding(SHARED, body, &checked(2, 1));
        assert!(
            matches!(found, Finding::UnwrittenRead { ref target } if target.offset == 4),
            "{body}: {found}"
        );
        is_clean(
            body,
            &Launch {
                allow_unwritten_reads: true,
                ..checked(2, 1)
            },
        );
    }
    // A structure's padding is never written.
    is_clean(
        "st.shared.u8 [s], 1; ld.shared.v2.u32 {%r1, %r2}, [s];",
        &checked(2, 1),
    );
    is_clean(
        "st.relaxed.cta.shared.u32 [s], 1; bar.sync 0; ld.shared.u32 %r1, [s]; bar.sync 0; ld.shared.u32 %r1, [s];",
        &checked(2, 128),
    );
}

#[test]
fn barriers_and_shuffles_must_be_reached_by_all_their_threads() {
    let skipping = |instruction: &str, below| {
        format!("setp.ge.u32 %p1, t, {below}; @%p1 bra end; {instruction} end: ret;")
    };
    let unreached = |body: &str| finding("", body, &checked(1, 64)).to_string();
    assert_eq!(
        unreached(&skipping("bar.sync 0;", 16)),
        "threads 16-63 exited without reaching this barrier"
    );
    assert_eq!(
        unreached(&skipping("shfl.sync.idx.b32 %r1, t, 0, 31, -1;", 40)),
        "threads 40-63 exited without reaching this shfl.sync.idx.b32"
    );
    is_clean(
        &skipping("shfl.sync.idx.b32 %r1, t, 0, 31, 0xffff;", 16),
        &checked(1, 64),
    );
    is_clean(
        &skipping("shfl.sync.idx.b32 %r1, t, 0, 31, -1; bar.sync 1, 32;", 32),
        &checked(1, 64),
    );
    is_clean(
        "shfl.sync.idx.b32 %r1, t, 0, 31, -1; bar.sync 0;",
        &checked(1, 50),
    );
}

#[test]
fn an_aligned_barrier_must_be_one_instruction_for_the_whole_block() {
    let split = |barrier: &str, below| {
        format!(
            "setp.lt.u32 %p1, t, {below}; @%p1 bra other; {barrier} 0; ret; other: {barrier} 0;"
        )
    };
    for below in [5, 32] {
        assert!(matches!(
            finding("", &split("bar.sync", below), &checked(1, 64)),
            Finding::DivergentBarrier { .. }
        ));
        is_clean(&split("barrier.sync", below), &checked(1, 64));
    }
}
