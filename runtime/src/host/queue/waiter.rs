//! A helper thread that blocks in the driver, so that an executor's threads do not have to.
//!
//! A `cuLaunchHostFunc` callback would need no thread, but has two problems. The driver never calls it after a
//! sticky error, which would leave the task asleep for ever. It also delays the stream's later work.

use core::panic::AssertUnwindSafe;
use core::time::Duration;
use std::collections::VecDeque;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{panic, thread};

use crate::host::lock::lock;

/// How long the thread stays after its last job, so that a loop does not start a new thread in each iteration.
const LINGER: Duration = Duration::from_secs(1);

/// Runs jobs in order, on a thread that exists only while there are any.
#[derive(Default)]
pub struct Waiter(Arc<Shared>);

#[derive(Default)]
struct Shared {
    jobs: Mutex<Jobs>,
    arrived: Condvar,
}

#[derive(Default)]
struct Jobs {
    queued: VecDeque<Box<dyn FnOnce() + Send>>,
    has_thread: bool,
}

impl Waiter {
    pub fn run(&self, job: Box<dyn FnOnce() + Send>) {
        let mut jobs = lock(&self.0.jobs);
        if !jobs.has_thread {
            let (shared, builder) = (self.0.clone(), thread::Builder::new());
            let spawned = (builder.name("warpsmith-wait".to_owned())).spawn(move || shared.work());
            if spawned.is_err() {
                // No thread could be started, so the only way to get the result is to block here.
                drop(jobs);
                return job();
            }
        }
        jobs.has_thread = true;
        jobs.queued.push_back(job);
        self.0.arrived.notify_one();
    }
}

impl Shared {
    fn work(&self) {
        loop {
            let is_idle = |jobs: &mut Jobs| jobs.queued.is_empty();
            let woken = (self.arrived).wait_timeout_while(lock(&self.jobs), LINGER, is_idle);
            let (mut jobs, _) = woken.unwrap_or_else(PoisonError::into_inner);
            let Some(job) = jobs.queued.pop_front() else {
                jobs.has_thread = false;
                return;
            };
            drop(jobs);
            // A waker is the executor's code. If it panics, the other tasks must still be woken.
            let _ = panic::catch_unwind(AssertUnwindSafe(job));
        }
    }
}
