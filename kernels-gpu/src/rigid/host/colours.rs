//! The buffers and the launch of the graph colouring.

use warpsmith::{Buffer, Device, Grid, Result};

use crate::rigid::kernels::colouring::{PaletteArguments, TRACKED, colour_contacts};
use crate::rigid::state::{Contact, Mobility};

/// The fields are those of the kernel's `Palette`.
#[derive(Debug)]
pub struct Colours {
    pub used: Buffer<u32>,
    pub starts: Buffer<u32>,
    pub order: Buffer<u32>,
    coloured: Buffer<u32>,
    claims: Buffer<u64>,
    places: Buffer<[u32; 2]>,
}

impl Colours {
    pub fn new(device: &Device, bodies: usize) -> Result<Self> {
        Ok(Self {
            used: device.empty(bodies)?,
            starts: device.empty(1)?,
            order: device.empty(0)?,
            coloured: device.empty(1)?,
            claims: device.zeros(bodies)?,
            places: device.empty(0)?,
        })
    }

    pub fn assign(
        &mut self,
        device: &Device,
        grid: Grid,
        contacts: &Buffer<Contact>,
        mobilities: &Buffer<Mobility>,
    ) -> Result<()> {
        if self.order.len() < contacts.len() {
            // At worst, each round colours one contact.
            let room = contacts.len() + contacts.len() / 2;
            (self.starts, self.order, self.places) = (
                device.empty(TRACKED as usize + room + 1)?,
                device.empty(room)?,
                device.empty(room)?,
            );
        }
        self.coloured.clear()?;
        self.used.clear()?;
        self.starts.clear()?;
        let palette = PaletteArguments {
            coloured: &mut self.coloured,
            claims: &mut self.claims,
            used: &mut self.used,
            starts: &mut self.starts,
            places: &mut self.places,
            order: &mut self.order,
        };
        colour_contacts::launch(device, grid, contacts, mobilities, palette)
    }
}
