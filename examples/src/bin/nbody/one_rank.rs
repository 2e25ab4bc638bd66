//! What stands for `ranks.rs` without the feature `mpi`.

use std::ops::Range;
use std::process::ExitCode;

use anyhow::Result;
use warpsmith::{Buffer, Device, Plain};
use warpsmith_examples::program;
use warpsmith_kernels::nbody::{Alone, Team};

use crate::job::Job;

pub struct Ranks;

impl Ranks {
    pub fn run(work: impl FnOnce(&Self) -> Result<()>) -> ExitCode {
        program::exit(work(&Self))
    }

    pub fn is_first(&self) -> bool {
        true
    }

    pub fn device(&self) -> Result<Device> {
        Ok(Device::best()?)
    }

    pub fn broadcast(&self, job: Job) -> Job {
        job
    }

    pub fn collect(&self, text: String) -> Vec<String> {
        vec![text]
    }
}

impl Team for &Ranks {
    fn share(&self, count: usize) -> Range<usize> {
        Alone.share(count)
    }

    fn gather<T: Plain>(&self, buffer: &mut Buffer<T>) -> warpsmith::Result<()> {
        Alone.gather(buffer)
    }
}
