//! Checks boxes that are on the device.

use warpsmith::{Buffer, Device};

use super::error::{Error, countable};
use crate::broadphase::Aabb;
use crate::broadphase::kernels::survey::{Findings, Survey};
use crate::primitives::Workspace;

#[derive(Debug)]
pub struct Surveyor {
    pub workspace: Workspace,
    findings: Buffer<Findings>,
}

impl Surveyor {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            workspace: Workspace::new(device)?,
            findings: device.zeros(1)?,
        })
    }

    /// Checks that every box is valid, which waits for the device. Returns the bounding box of their centres.
    pub fn survey(&mut self, boxes: &Buffer<Aabb>) -> Result<Aabb, Error> {
        countable("boxes", boxes.len())?;
        self.findings.clear_if_spoiled()?;
        (self.workspace).reduce(Survey([]), boxes, &mut self.findings)?;
        let Findings { centres, invalid } = self.findings.download()?[0];
        match invalid as usize {
            index if index < boxes.len() => Err(Error::Box {
                index,
                bounds: boxes.slice(index..=index)?.download()?[0],
            }),
            _ => Ok(centres),
        }
    }
}
