//! Hands a grid's clusters to host threads.
//!
//! A host thread runs one cluster to its end and takes the next, so memory does not grow with the
//! grid. A cluster that waits for another is parked, and more are started, up to as many as the
//! device can hold. When all of those are proven to wait forever, that is a deadlock.

use super::cluster::{Cluster, Round};
use super::context::Worker;
use super::{Outcome, Run};
use crate::checker::Checker;
use crate::counters::Record;
use crate::launch::volume;
use crate::{Counters, Counts, Fault, FaultKind};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// A launch runs on one host thread for this long before it wakes the others, so short launches avoid that cost.
const SOLO_TIME: Duration = Duration::from_micros(100);
/// A cluster is parked after this many idle rounds in a row, or after `POLLING_ROUNDS` in which
/// it polled at all.
const IDLE_ROUNDS: u32 = 2;
const POLLING_ROUNDS: u32 = 64;

#[derive(Default)]
struct Shared {
    parked: VecDeque<Cluster>,
    /// The host threads that may hold a cluster.
    running: u64,
    /// Incremented when global memory may have changed. A running host thread reports its changes only when it next
    /// takes the lock, so the value is exact only when none is running.
    epoch: u64,
    fault: Option<Box<Fault>>,
    counts: Vec<Counts>,
    record: Record,
}

struct Grid<'a> {
    run: &'a Run<'a>,
    clusters: u64,
    started: Instant,
    next: AtomicU64,
    /// Copies of what is in `shared`, so that the usual case takes no lock.
    parked: AtomicUsize,
    failed: AtomicBool,
    shared: Mutex<Shared>,
}

/// One host thread's part in a launch.
struct Shift<'a> {
    grid: &'a Grid<'a>,
    worker: Worker,
    spare: Vec<Cluster>,
    /// Whether this host thread has changed global memory since it last incremented the epoch.
    changed: bool,
    /// Starts the other host threads.
    recruit: Option<&'a dyn Fn()>,
}

/// Runs a launch, and returns its counts if it asked for them.
pub fn execute(run: &Run) -> Outcome<Option<Counters>> {
    let (launch, shape) = (run.launch, run.shape);
    let grid = Grid {
        run,
        clusters: volume(shape.clusters),
        started: Instant::now(),
        next: AtomicU64::new(0),
        parked: AtomicUsize::new(0),
        failed: AtomicBool::new(false),
        shared: Mutex::default(),
    };
    let most = launch
        .host_threads
        .unwrap_or(usize::MAX)
        .min(grid.clusters.min(shape.resident) as usize);
    let is_ordered = launch.check || launch.stop_at_nan || launch.seed.is_some();
    if most <= 1 || is_ordered || has_lost_its_threads() {
        grid.work(None);
    } else {
        rayon::in_place_scope(|scope| {
            let helpers = 1..most.min(rayon::current_num_threads());
            grid.work(Some(&|| {
                helpers
                    .clone()
                    .for_each(|_| scope.spawn(|_| grid.work(None)))
            }));
        });
    }
    let Shared {
        fault,
        counts,
        record,
        ..
    } = std::mem::take(&mut *grid.lock());
    fault.map_or_else(
        || {
            Ok(launch
                .counters
                .then(|| Counters::of_launch(run, counts, record)))
        },
        Err,
    )
}

/// Whether this process is a fork of the one that started the pool of host threads. A fork, as by Python's
/// `multiprocessing`, copies the pool without its threads, so work that is handed to the pool would never end.
fn has_lost_its_threads() -> bool {
    static OWNER: OnceLock<u32> = OnceLock::new();
    let process = std::process::id();
    *OWNER.get_or_init(|| process) != process
}

impl Grid<'_> {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("nothing panics under this lock")
    }

    fn work(&self, recruit: Option<&dyn Fn()>) {
        let Run {
            launch, program, ..
        } = self.run;
        let worker = Worker {
            checker: launch.check.then(|| Box::new(Checker::new(launch))),
            counts: vec![
                Counts::default();
                if launch.counters {
                    program.locations.len()
                } else {
                    0
                }
            ],
            record: Record::new(if launch.counters {
                program.ops.len()
            } else {
                0
            }),
            random: launch.seed.map(fastrand::Rng::with_seed),
            held: Vec::new(),
            changed: false,
            polled: false,
        };
        self.lock().running += 1;
        let mut shift = Shift {
            grid: self,
            worker,
            spare: Vec::new(),
            changed: false,
            recruit,
        };
        let result = shift.work();
        (shift.worker.record).spread_streaks(program, &mut shift.worker.counts);
        let mut shared = self.lock();
        if let Err(fault) = result {
            self.failed.store(true, Relaxed);
            shared.fault.get_or_insert(fault);
        }
        shared.record.add(&shift.worker.record);
        if shared.counts.is_empty() {
            shared.counts = shift.worker.counts;
        } else {
            shared
                .counts
                .iter_mut()
                .zip(&shift.worker.counts)
                .for_each(|(sum, part)| sum.add(part));
        }
    }

    /// The index of the next cluster to start.
    fn claim(&self) -> Option<u64> {
        let turn = self.next.fetch_add(1, Relaxed);
        if turn >= self.clusters {
            return None;
        }
        let Some(seed) = self.run.launch.seed else {
            return Some(turn);
        };
        // Shuffle only among clusters that can be resident together. Then a cluster that waits for an earlier one,
        // as in a single-pass scan, can always make progress.
        let window = self.run.shape.resident;
        let start = turn / window * window;
        let mut order: Vec<u64> = (start..self.clusters.min(start + window)).collect();
        fastrand::Rng::with_seed(seed ^ start).shuffle(&mut order);
        Some(order[(turn - start) as usize])
    }
}

impl Shift<'_> {
    fn work(&mut self) -> Outcome {
        let mut waiting = None;
        while let Some(mut cluster) = self.next(waiting.take())? {
            if self.attend(&mut cluster)? {
                self.changed = true;
                self.spare.push(cluster);
            } else {
                waiting = Some(cluster);
            }
        }
        Ok(())
    }

    fn start(&mut self, index: u64) -> Cluster {
        let mut cluster = self
            .spare
            .pop()
            .unwrap_or_else(|| Cluster::new(self.grid.run, &mut self.worker));
        cluster.restart(self.grid.run, &mut self.worker, index);
        cluster
    }

    /// Parks the cluster that is waiting, if any, and finds one to run.
    fn next(&mut self, waiting: Option<Cluster>) -> Outcome<Option<Cluster>> {
        let grid = self.grid;
        if grid.failed.load(Relaxed) {
            return Ok(None);
        }
        if waiting.is_none()
            && grid.parked.load(Relaxed) == 0
            && let Some(index) = grid.claim()
        {
            return Ok(Some(self.start(index)));
        }
        let mut shared = grid.lock();
        shared.running -= 1;
        shared.epoch += u64::from(std::mem::take(&mut self.changed));
        // After a cluster has had to wait, what it waits for may not have started yet.
        let prefer_new = waiting.is_some();
        shared.parked.extend(waiting);
        while !grid.failed.load(Relaxed) {
            let epoch = shared.epoch;
            let hopeful = shared
                .parked
                .iter()
                .position(|cluster| !cluster.stall.is_proven(epoch));
            let room = shared.parked.len() as u64 + shared.running < grid.run.shape.resident;
            let new = if room && (prefer_new || hopeful.is_none()) {
                grid.claim()
            } else {
                None
            };
            let resumed = hopeful
                .filter(|_| new.is_none())
                .and_then(|index| shared.parked.remove(index));
            grid.parked.store(shared.parked.len(), Relaxed);
            if new.is_some() || resumed.is_some() {
                shared.running += 1;
                drop(shared);
                let mut cluster = resumed.or_else(|| new.map(|index| self.start(index)));
                cluster
                    .iter_mut()
                    .for_each(|cluster| cluster.stall.assume(epoch));
                return Ok(cluster);
            }
            if shared.parked.is_empty() {
                break;
            }
            if shared.running == 0 {
                return Err(grid.run.deadlock(shared.parked.make_contiguous()));
            }
            drop(shared);
            std::thread::sleep(Duration::from_micros(50));
            shared = grid.lock();
        }
        Ok(None)
    }

    /// Runs a cluster until it finishes or seems to be waiting for another cluster. Returns whether it finished.
    fn attend(&mut self, cluster: &mut Cluster) -> Outcome<bool> {
        let (grid, run) = (self.grid, self.grid.run);
        let (mut idle, mut polling) = (0, 0);
        while idle < IDLE_ROUNDS && polling < POLLING_ROUNDS && !grid.failed.load(Relaxed) {
            if let Some(limit) = run.launch.time_limit
                && grid.started.elapsed() > limit
            {
                let site = run.waiters(cluster).swap_remove(0).site;
                return Err(run.fault(site, FaultKind::TimeLimit(limit)));
            }
            let round = cluster.round(run, &mut self.worker)?;
            let changed = std::mem::take(&mut self.worker.changed);
            let polled = std::mem::take(&mut self.worker.polled);
            self.changed |= changed;
            self.worker.held.clear();
            if let Some(recruit) = self.recruit.take_if(|_| grid.started.elapsed() > SOLO_TIME) {
                recruit();
            }
            match round {
                Round::Finished => return Ok(true),
                Round::Blocked => return Err(run.deadlock(std::slice::from_ref(cluster))),
                _ if cluster.is_cycling(changed) => {
                    self.changed |= cluster.hurry_copies();
                    break;
                }
                Round::Idle => idle += 1,
                Round::Busy => idle = 0,
            }
            polling += u32::from(polled);
        }
        self.changed |= polling > 0 && cluster.hurry_copies();
        Ok(false)
    }
}
