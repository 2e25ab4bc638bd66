//! Damaged PTX is refused, or runs to a result or a fault. It never panics the simulator.
//!
//! `FUZZ_ROUNDS` makes the search longer than the default.

use crate::rig::{module, shape};
use fastrand::Rng;
use std::time::Duration;
use warpsmith_sim::{Gpu, Launch, Properties};

const ITEMS: &str = ".shared .align 16 .b32 s[256]; .shared .b64 full; .const .u32 table[4] = {1, 2, 3, 4};
    .extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 l); .global .b8 text[4] = {37, 100, 10};
    .func (.reg .b32 y) f(.reg .b32 x) { .reg .pred p; .local .b32 l[2]; setp.eq.u32 p, x, 0; @p ret;
    st.local.u32 [l+4], x; shr.u32 x, x, 1; call (y), f, (x); }";

const REGISTERS: &str = ".reg .b64 A, B, C, D, at; .reg .b32 a, x, c, d; .reg .b16 ha, hb, hc, hd; .reg .pred p, q;
    mov.u64 at, data; mov.u32 a, t; mov.u32 x, 16; mov.u32 c, s; mad.wide.u32 A, t, 77777, -99; setp.lt.u32 q, t, 9; top: ;";

/// With the tables of single instructions, this is what the damage starts from.
const LINES: &str = "@q bra top
    @q bra end
    @q exit
    bar.sync 0
    bar.red.popc.u32 d, 1, 64, q
    barrier.cluster.arrive; barrier.cluster.wait
    shfl.sync.down.b32 d|p, a, 1, 31, -1
    match.any.sync.b64 d, A, -1
    call (d), f, (a)
    mov.u64 D, f; shape: .callprototype (.reg .b32 _r) _ (.reg .b32 _x); call (d), D, (a), shape
    cases: .branchtargets top, end; brx.idx a, cases
    mov.u64 D, text; call (d), vprintf, (D, data)
    ld.global.v4.u32 {a, x, c, d}, [data+16]
    st.volatile.shared.v2.u32 [s+8], {a, x}
    mad.lo.u32 d, a, 4, c; ld.shared.u8 hd, [d+1]
    ld.const.u32 d, [table+4]; ld.param.s8 D, [buffer+1]
    membar.gl; atom.acq_rel.gpu.exch.b64 D, [data], A
    alloca.u64 D, 16, 8; st.local.u64 [D], A; stackrestore.u64 D
    cvta.shared.u64 D, s; mapa.u64 D, D, 1; ld.u32 d, [D]
    cp.async.ca.shared.global [s], [data], 16, x; cp.async.wait_all
    mbarrier.init.shared.b64 [full], 32; mbarrier.arrive.shared.b64 D, [full]
    cp.async.bulk.global.shared::cta.bulk_group [data], [s], x
    fence.proxy.async; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [s], [data], x, [full], 1
    cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [data, {x}], [s]
    ldmatrix.sync.aligned.m8n8.x2.shared.b16 {a, d}, [c]
    mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {d, c}, {a}, {x}, {a, x}
    wmma.load.a.sync.aligned.row.m16n16k16.shared.s8 {a, d}, [c], x";

fn words(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "%_:".contains(c);
    line.split_inclusive(|c| !is_word(c))
        .flat_map(|piece| {
            <[_; 2]>::from(piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len()))
        })
        .filter(|word| !word.is_empty())
        .collect()
}

#[test]
fn damaged_kernels_never_panic() {
    let tables = [
        include_str!("cases/integers.txt"),
        include_str!("cases/floats.txt"),
        include_str!("cases/conversions.txt"),
    ];
    let singles: Vec<&str> = tables
        .iter()
        .flat_map(|table| table.lines())
        .map(|line| line.split_once(";;").unwrap().0)
        .collect();
    let pools = [singles, LINES.lines().collect()];
    let mut vocabulary: Vec<&str> = pools
        .iter()
        .flatten()
        .flat_map(|line| words(line))
        .filter(|word| word.len() > 1 || word.as_bytes()[0].is_ascii_alphanumeric())
        .collect();
    vocabulary.extend(
        [
            "0",
            "-1",
            "4096",
            "0x7fffffff",
            "0xffffffffffffffff",
            "_",
            "own",
            "%clock64",
            "pred",
            "b128",
        ]
        .repeat(20),
    );
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(4000, |rounds| rounds.parse().unwrap());
    let gpu = Gpu::with_properties(Properties {
        memory: 1 << 20,
        ..Properties::default()
    });
    let buffer = gpu.allocate(1024).unwrap();
    let mut outcomes = [0; 3];
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let mut body = String::new();
        for _ in 0..3 {
            let pool = &pools[random.usize(..2)];
            let mut line = words(pool[random.usize(..pool.len())]);
            for _ in 0..random.usize(..4).saturating_sub(1) {
                let (at, word) = (
                    random.usize(..line.len()),
                    vocabulary[random.usize(..vocabulary.len())],
                );
                line[at] = if line[at].starts_with(char::is_alphanumeric) {
                    word
                } else {
                    line[at]
                };
            }
            body += &format!("{{ {}; }}\n", line.concat());
        }
        let launch = Launch {
            check: random.bool(),
            stop_at_nan: random.u8(..4) == 0,
            counters: random.bool(),
            cluster: random.bool().then_some([2, 1, 1]),
            time_limit: Some(Duration::from_millis(5)),
            ..shape(2, [1, 32, 45, 64][random.usize(..4)])
        };
        let attempt = std::panic::AssertUnwindSafe(|| {
            match gpu.load(&module(ITEMS, &format!("{REGISTERS} {body} end:"))) {
                Err(_) => 0,
                Ok(module) => {
                    1 + usize::from(
                        gpu.launch(
                            &module.kernel("test").unwrap(),
                            &launch,
                            &buffer.to_le_bytes(),
                        )
                        .is_ok(),
                    )
                }
            }
        });
        outcomes[std::panic::catch_unwind(attempt)
            .unwrap_or_else(|_| panic!("seed {seed}:\n{body}"))] += 1;
    }
    assert!(
        outcomes.iter().all(|&count| count > rounds / 20),
        "refused, faulted, finished: {outcomes:?}"
    );
}
