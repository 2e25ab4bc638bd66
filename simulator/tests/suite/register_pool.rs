//! `setmaxnreg`, in a block of three warp groups that `ptxas` starts with 168 registers for each thread.

use crate::rig::{self, checked};
use warpsmith_sim::{FaultKind, Finding, Gpu, LaunchError};

const BOUNDS: &str = ".maxntid 384 .minnctapersm 1";

/// The threads from `split` on run `first`, and the others `rest`.
fn module(directives: &str, split: u32, first: &str, rest: &str) -> String {
    let [first, rest] = [first, rest].map(|request| match request.split_once(' ') {
        Some((action, count)) => format!("setmaxnreg.{action}.sync.aligned.u32 {count};"),
        None => String::new(),
    });
    let body = format!(
        "setp.ge.u32 %p1, t, {split}; @%p1 bra FIRST; {rest} bra END; FIRST: {first} END: st.u32 [own], 1;"
    );
    (rig::module("", &body).replace("sm_90", "sm_90a"))
        .replace("buffer) {", &format!("buffer) {directives} {{"))
}

fn outcome(ptx: &str, threads: u32) -> Result<(), FaultKind> {
    match rig::launch(ptx, &checked(2, threads), &vec![0; 2 * threads as usize]) {
        Ok((words, _)) => {
            assert!(words.iter().all(|&word| word == 1));
            Ok(())
        }
        Err(LaunchError::Fault(fault)) => Err(fault.kind),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_request_waits_for_the_pool() {
    assert_eq!(
        outcome(&module(BOUNDS, 256, "dec 40", "inc 232"), 384),
        Ok(())
    );
    assert_eq!(
        outcome(&module(".maxnreg 168", 256, "dec 24", "inc 240"), 384),
        Ok(())
    );
    let Err(FaultKind::Deadlock(waiters)) = outcome(&module(BOUNDS, 256, "dec 40", "inc 240"), 384)
    else {
        panic!("the pool has 128 registers for each of 128 threads, and 256 threads want 72 more");
    };
    assert!(waiters[0].activity.contains("registers"), "{waiters:?}");
}

#[test]
fn it_has_no_effect_unless_the_directives_fix_the_count() {
    assert_eq!(
        outcome(&module(".maxntid 384", 256, "", "inc 256"), 384),
        Ok(())
    );
}

#[test]
fn misuse_is_a_fault() {
    for (ptx, threads) in [
        (module(BOUNDS, 256, "dec 200", "inc 232"), 384),
        (module(BOUNDS, 256, "inc 40", "inc 232"), 384),
        (module(BOUNDS, 64, "dec 40", "dec 48"), 384),
        (module(BOUNDS, 128, "dec 40", ""), 160),
    ] {
        assert!(
            matches!(
                outcome(&ptx, threads),
                Err(FaultKind::IllegalInstruction(_))
            ),
            "{ptx}"
        );
    }
    let absent = Finding::Unreached {
        instruction: "setmaxnreg".into(),
        absent: (0..32).collect(),
    };
    assert_eq!(
        outcome(&module(BOUNDS, 32, "dec 40", ""), 384),
        Err(absent.into())
    );
}

#[test]
fn bad_counts_and_targets_do_not_load() {
    let loads = |ptx: &str| Gpu::new().load(ptx).is_ok();
    for (count, legal) in [
        (16, false),
        (24, true),
        (100, false),
        (256, true),
        (264, false),
    ] {
        assert_eq!(
            loads(&module("", 0, &format!("inc {count}"), "")),
            legal,
            "{count}"
        );
    }
    assert!(!loads(
        &module("", 0, "inc 24", "").replace("sm_90a", "sm_90")
    ));
}
