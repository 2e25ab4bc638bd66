//! Shuffles, votes and the other instructions among a warp's lanes.

use crate::rig::{fault, run, shape, table};
use warpsmith_sim::FaultKind;

/// `%r1` of each of 32 lanes after `body`.
fn lanes(body: &str) -> Vec<u32> {
    run("", &format!("{body} st.u32 [own], %r1;"), &shape(1, 32))
}

#[test]
fn shuffles_follow_cuda_for_every_width_and_distance() {
    for (width, by) in [32, 16, 8, 2]
        .into_iter()
        .flat_map(|width| [0, 1, 3, 9, 31].map(|by| (width, by)))
    {
        for mode in ["up", "down", "bfly", "idx"] {
            let segment = (32 - width) << 8 | if mode == "up" { 0 } else { 31 };
            let body = format!(
                "shfl.sync.{mode}.b32 %r1|%p1, t, {by}, {segment}, -1; @!%p1 add.u32 %r1, %r1, 100;"
            );
            let expected = table(32, |t| {
                let source = match mode {
                    "up" => (t % width >= by).then(|| t - by),
                    "down" => (t % width + by < width).then(|| t + by),
                    "bfly" => ((t ^ by) / width <= t / width).then_some(t ^ by),
                    _ => Some(t / width * width + by % width),
                };
                source.unwrap_or(t + 100)
            });
            assert_eq!(lanes(&body), expected, "{mode} by {by} in {width}");
        }
    }
}

#[test]
fn lanes_in_different_branches_meet_at_their_shuffles() {
    let body = "setp.lt.u32 %p1, t, 10; @%p1 bra other;
        add.u32 %r2, t, 100; shfl.sync.bfly.b32 %r1, %r2, 16, 31, -1; bra end;
        other: add.u32 %r3, t, 200; shfl.sync.bfly.b32 %r1, %r3, 16, 31, -1; end:";
    assert_eq!(
        lanes(body),
        table(32, |t| (t ^ 16) + if t ^ 16 < 10 { 200 } else { 100 })
    );
}

#[test]
fn each_tile_of_a_warp_votes_by_itself() {
    let body =
        "and.b32 %r2, t, 24; shl.b32 %r2, 0xff, %r2; rem.u32 %r3, t, 3; setp.eq.u32 %p1, %r3, 0;
        vote.sync.ballot.b32 %r1, %p1, %r2;";
    assert_eq!(lanes(body), table(32, |t| 0x4924_9249 & 0xff << (t & 24)));
}

#[test]
fn votes_say_all_any_and_uniform() {
    for (below, expected) in [(0, [0, 0, 1]), (7, [0, 1, 0]), (32, [1, 1, 1])] {
        for (mode, expected) in ["all", "any", "uni"].into_iter().zip(expected) {
            let body = format!(
                "setp.ge.u32 %p1, t, {below}; vote.sync.{mode}.pred %p2, !%p1, -1; selp.u32 %r1, 1, 0, %p2;"
            );
            assert_eq!(lanes(&body), [expected; 32], "{mode} below {below}");
        }
    }
}

#[test]
fn match_redux_and_elect_see_all_members() {
    assert_eq!(
        lanes("rem.u32 %r2, t, 4; match.any.sync.b32 %r1, %r2, -1;"),
        table(32, |t| 0x1111_1111 << (t % 4))
    );
    assert_eq!(
        lanes("match.all.sync.b64 %r1|%p1, own, -1; @%p1 trap;"),
        [0; 32]
    );
    assert_eq!(
        lanes("match.all.sync.b64 %r1|%p1, data, -1; @!%p1 trap;"),
        [!0; 32]
    );
    assert_eq!(lanes("redux.sync.add.u32 %r1, t, -1;"), [496; 32]);
    assert_eq!(
        lanes("sub.s32 %r2, t, 9; redux.sync.min.s32 %r1, %r2, -1;"),
        [-9i32 as u32; 32]
    );
    assert_eq!(
        lanes("sub.s32 %r2, t, 9; redux.sync.min.u32 %r1, %r2, -1;"),
        [0; 32]
    );
    assert_eq!(
        lanes("elect.sync _|%p1, -1; selp.u32 %r1, 1, 0, %p1;")
            .iter()
            .sum::<u32>(),
        1
    );
}

#[test]
fn lane_masks_surround_each_lane() {
    let below = |t: u32| ((1u64 << t) - 1) as u32;
    assert_eq!(lanes("mov.u32 %r1, %lanemask_lt;"), table(32, below));
    assert_eq!(
        lanes("mov.u32 %r1, %lanemask_le;"),
        table(32, |t| below(t + 1))
    );
    assert_eq!(
        lanes("mov.u32 %r1, %lanemask_gt;"),
        table(32, |t| !below(t + 1))
    );
}

#[test]
fn a_lane_outside_its_own_mask_is_a_fault() {
    let fault = fault(
        "",
        "shfl.sync.idx.b32 %r1, t, 0, 31, 0xffff;",
        &shape(1, 32),
    );
    assert!(
        matches!(fault.kind, FaultKind::IllegalInstruction(_)) && fault.site.thread == [16, 0, 0]
    );
}

#[test]
fn a_shuffle_from_a_lane_that_is_not_there_gives_no_zero() {
    let words = run(
        "",
        "shfl.sync.idx.b32 %r1, 0, 25, 31, -1; st.u32 [own], %r1;",
        &shape(1, 20),
    );
    assert!(!words.contains(&0));
}
