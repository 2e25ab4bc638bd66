//! Random programs of loads, stores and barriers, against a search of every pair of accesses.

use crate::rig::{self, checked, module};
use fastrand::Rng;
use warpsmith_sim::{FaultKind, Launch, LaunchError};

const THREADS: u32 = 64;
const BYTES: u32 = 4096;

/// The threads in `threads` each access `size` bytes at `start + (t >> sharing) * stride`.
struct Access {
    writes: bool,
    threads: std::ops::Range<u32>,
    size: u32,
    start: u32,
    sharing: u32,
    stride: u32,
    /// How many barriers of the block come before it, and how many of any kind.
    phases: (u32, u32),
}

impl Access {
    fn random(random: &mut Rng, writes: bool, phases: (u32, u32)) -> Self {
        let (size, first) = (1 << random.u32(..5), random.u32(..THREADS));
        let threads = if random.bool() {
            0..THREADS
        } else {
            first..random.u32(first + 1..=THREADS)
        };
        let (start, stride) = (
            [0, 0, 4, 960, 1008][random.usize(..5)] / size * size,
            size * [1, 1, 1, 2][random.usize(..4)],
        );
        Self {
            writes,
            threads,
            size,
            start,
            sharing: if writes {
                0
            } else {
                [0, 0, 1, 4][random.usize(..4)]
            },
            stride,
            phases,
        }
    }

    fn code(&self, space: &str) -> String {
        let Self {
            threads,
            start,
            sharing,
            stride,
            ..
        } = self;
        let (ty, value) = match self.size {
            16 => ("v2.b64".into(), "{%d2, %d3}"),
            size => (format!("b{}", 8 * size), "%d2"),
        };
        let access = if self.writes {
            format!("st.{space}.{ty} [%d1+{start}], {value}")
        } else {
            format!("ld.{space}.{ty} {value}, [%d1+{start}]")
        };
        format!("shr.u32 %r1, t, {sharing}; mad.wide.u32 %d1, %r1, {stride}, %d4; setp.ge.u32 %p1, t, {};
            setp.lt.and.u32 %p1, t, {}, %p1; @%p1 {access};\n", threads.start, threads.end)
    }

    fn races_with(&self, later: &Self) -> bool {
        let at = |access: &Self, t: u32| access.start + (t >> access.sharing) * access.stride;
        let collide = |t: u32, u: u32| {
            let ordered = t == u || t / 32 == u / 32 && self.phases != later.phases;
            !ordered
                && at(self, t) < at(later, u) + later.size
                && at(later, u) < at(self, t) + self.size
        };
        (self.writes || later.writes)
            && self.phases.0 == later.phases.0
            && self
                .threads
                .clone()
                .any(|t| later.threads.clone().any(|u| collide(t, u)))
    }
}

#[test]
fn a_race_is_reported_exactly_if_there_is_one() {
    let mut racy = 0;
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let (space, base) = [("global", "data"), ("shared", "s")][random.usize(..2)];
        let mut body = format!("mov.u64 %d4, {base};");
        let (mut accesses, mut phases) = (Vec::<Access>::new(), (0, 0));
        for _ in 0..random.usize(2..6) {
            let writes = random.bool();
            let access = Access::random(&mut random, writes, phases);
            body += &access.code(space);
            accesses.push(access);
            let (barrier, steps) = [
                ("", (0, 0)),
                ("bar.warp.sync -1;", (0, 1)),
                ("bar.sync 0;", (1, 1)),
            ][random.usize(..3)];
            body += barrier;
            phases = (phases.0 + steps.0, phases.1 + steps.1);
        }
        let expected = (0..accesses.len()).any(|later| {
            accesses[..later]
                .iter()
                .any(|earlier| earlier.races_with(&accesses[later]))
        });
        let launch = Launch {
            allow_unwritten_reads: true,
            seed: Some(seed),
            ..checked(1, THREADS)
        };
        let result = rig::launch(
            &module(&format!(".shared .align 16 .b8 s[{BYTES}];"), &body),
            &launch,
            &[0; BYTES as usize / 4],
        );
        match result {
            Err(LaunchError::Fault(fault)) => assert!(
                expected && matches!(fault.kind, FaultKind::Finding(_)),
                "seed {seed}: {fault}\n{body}"
            ),
            other => assert!(
                !expected && other.is_ok(),
                "seed {seed} has a race:\n{body}"
            ),
        }
        racy += u32::from(expected);
    }
    assert!((300..1200).contains(&racy), "{racy}");
}
