//! Random work on several streams, compared with the same work done in order on the host.

use proptest::prelude::*;
use warpsmith::{Buffer, Error, Event, Grid, Result, Stream};
use warpsmith_tests::stepping::{advance, fail, step};

use crate::device;

const HALF: usize = 24;

#[derive(Clone, Copy, Debug)]
enum Action {
    Step,
    Copy,
    Replay,
    Fill,
    Upload,
    Download,
    Transfer,
    Synchronize,
    Record,
    WaitFor,
    Replace,
    Fail,
}

/// An action on a stream. It reads from one half of a buffer, and writes to the other.
#[derive(Clone, Copy, Debug)]
struct Work {
    action: Action,
    stream: usize,
    forward: bool,
    starts: [usize; 2],
    len: usize,
    amount: u32,
}

fn script(actions: Vec<Action>, longest: usize) -> impl Strategy<Value = Vec<Work>> {
    let starts = prop::array::uniform2(0..=HALF - longest);
    let work = (
        prop::sample::select(actions),
        0..3usize,
        any::<bool>(),
        starts,
        1..=longest,
        0..100u32,
    );
    let work = work.prop_map(|(action, stream, forward, starts, len, amount)| Work {
        action,
        stream,
        forward,
        starts,
        len,
        amount,
    });
    prop::collection::vec(work, 0..120)
}

struct Run {
    streams: Vec<Stream>,
    event: Event,
    buffer: Buffer<u32>,
    /// The expected contents. `None` marks a value that a panic poisoned, or that was computed from such a
    /// value.
    model: Vec<Option<u32>>,
}

impl Run {
    fn perform(&mut self, work: Work) -> Result<()> {
        let Work {
            len,
            amount,
            starts,
            ..
        } = work;
        let (stream, grid) = (
            self.streams[work.stream].clone(),
            Grid::linear(len).block([32, 1, 1]),
        );
        let (front, back) = self.buffer.split_at_mut(HALF)?;
        let (old, new) = self.model.split_at_mut(HALF);
        let (from, mut to, old, new) = if work.forward {
            (front, back, old, new)
        } else {
            (back, front, new, old)
        };
        let [read, written] = starts.map(|start| start..start + len);
        let (from, mut to) = (from.slice(read.clone())?, to.slice_mut(written.clone())?);
        let (old, new) = (&old[read], &mut new[written]);
        let stepped: Vec<_> = old
            .iter()
            .map(|value| value.map(|value| advance(value, amount)))
            .collect();
        let compare =
            |found: &[u32]| assert_eq!(found.iter().copied().map(Some).collect::<Vec<_>>(), old);
        match work.action {
            Action::Step => step::launch(&stream, grid, amount, &from, &mut to)
                .map(|()| new.copy_from_slice(&stepped)),
            Action::Replay => {
                let mut graph =
                    stream.graph(|| step::launch(&stream, grid, amount, &from, &mut to))?;
                graph.replay().map(|()| new.copy_from_slice(&stepped))
            }
            Action::Copy => stream
                .copy(&from, &mut to)
                .map(|()| new.copy_from_slice(old)),
            Action::Fill => stream
                .fill(&mut to, amount)
                .map(|()| new.fill(Some(amount))),
            Action::Upload => to
                .upload(&vec![amount; len])
                .map(|()| new.fill(Some(amount))),
            Action::Fail => fail::launch(&stream, grid, &mut to).map(|()| new.fill(None)),
            Action::Download => from.download().map(|found| compare(&found)),
            Action::Transfer => stream
                .start_download(&from, stream.pinned(len)?)?
                .wait()
                .map(|found| compare(&found)),
            Action::Synchronize => stream.synchronize(),
            Action::Record => stream.record(&self.event),
            Action::WaitFor => stream.wait_for(&self.event),
            Action::Replace => stream
                .stream()
                .map(|fresh| self.streams[work.stream] = fresh),
        }
    }
}

fn check(script: Vec<Work>) -> Result<()> {
    let device = device();
    let mut run = Run {
        streams: vec![device.stream()?, device.stream()?, device.stream()?],
        event: Event::new(&device)?,
        buffer: device.zeros(2 * HALF)?,
        model: vec![Some(0); 2 * HALF],
    };
    let read_back = (0..2 * HALF).map(|at| Work {
        action: Action::Download,
        stream: 0,
        forward: at < HALF,
        starts: [at % HALF; 2],
        len: 1,
        amount: 0,
    });
    let mut has_failed = false;
    for work in script.into_iter().chain(read_back) {
        match run.perform(work) {
            Err(Error::Panic(_) | Error::Spoiled(_)) if has_failed => {}
            result => result?,
        }
        has_failed |= matches!(work.action, Action::Fail);
    }
    Ok(())
}

use Action::*;

const SOUND: [Action; 11] = [
    Step,
    Copy,
    Replay,
    Fill,
    Upload,
    Download,
    Transfer,
    Synchronize,
    Record,
    WaitFor,
    Replace,
];

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn streams_give_the_results_of_program_order(script in script(SOUND.to_vec(), 12)) {
        check(script)?;
    }

    /// With no waits and small ranges, a buffer's records of pending uses pile up until the runtime merges
    /// them.
    #[test]
    fn so_do_long_queues(script in script(vec![Step, Copy, Fill], 2)) {
        check(script)?;
    }

    #[test]
    fn nothing_that_a_panic_touched_is_handed_out(script in script([&SOUND[..], &[Step, Step, Copy, Fail]].concat(), 8)) {
        check(script)?;
    }
}
