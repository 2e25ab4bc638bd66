//! Graph colouring: divides the contacts into colours, so that no two of one colour share a moving body.
//!
//! In each round, a contact whose hash (`fingerprint`) is the highest among the uncoloured contacts of both
//! its bodies takes the first colour that neither body has yet (Jones and Plassmann, 1993). So the colours
//! depend only on which bodies touch, and not on the order of the contacts or the timing of the threads.

use warpsmith::prelude::*;

use super::THREADS;
use crate::rigid::state::{Contact, Mobility, fingerprint};

/// The number of colours that have their own bit in a body's mask. A contact that finds them all taken gets
/// an extra colour that belongs to the current round. All the extra colours share the mask's last bit.
pub const TRACKED: u32 = u32::BITS - 1;
const UNCOLOURED: u32 = u32::MAX;
/// The register limit of the kernel. Without it, `ptxas` takes fewer registers and spills.
const REGISTERS: usize = 64;

/// The working memory and the result of the colouring. The first four fields must start as zeros.
#[derive(Clone, Copy, Parameter)]
pub struct Palette<'a> {
    /// How many contacts have a colour.
    pub coloured: Cells<'a, u32>,
    /// For each body, the highest fingerprint among its uncoloured contacts. The kernel leaves these zero
    /// again.
    pub claims: Cells<'a, u64>,
    /// For each body, a bit for each colour that it has.
    pub used: Cells<'a, u32>,
    /// Where each colour starts in `order`. The first entry that equals the number of contacts ends the list.
    pub starts: Cells<'a, u32>,
    /// For each contact, its colour and its index within that colour.
    pub places: Cells<'a, [u32; 2]>,
    /// The contacts, by colour.
    pub order: Cells<'a, u32>,
}

#[kernel(cooperative, block = THREADS, registers = REGISTERS)]
pub fn colour_contacts(contacts: &[Contact], mobilities: &[Mobility], palette: Palette) {
    let Palette {
        coloured,
        claims,
        used,
        starts,
        places,
        order,
    } = palette;
    // Contacts of one colour may share a fixed side, so replace that with the moving side.
    let bodies = |[a, b]: [u32; 2]| {
        let moves = |side| Mobility::of(side, mobilities).moves();
        let (a, b) = (if moves(a) { a } else { b }, if moves(b) { b } else { a });
        (a as usize, b as usize)
    };
    for i in grid::stride(contacts.len()) {
        places.set(i, [UNCOLOURED, 0]);
    }
    let mut round = 0;
    while (coloured.atomic(0).load() as usize) < contacts.len() {
        for i in grid::stride(contacts.len()) {
            if places.get(i)[0] == UNCOLOURED {
                let ((a, b), claim) = (bodies(contacts[i].sides), fingerprint(contacts[i].sides));
                claims.atomic(a).max(claim);
                claims.atomic(b).max(claim);
            }
        }
        grid::sync();
        for i in grid::stride(contacts.len()) {
            if places.get(i)[0] != UNCOLOURED {
                continue;
            }
            let ((a, b), claim) = (bodies(contacts[i].sides), fingerprint(contacts[i].sides));
            if claims.atomic(a).load() == claim && claims.atomic(b).load() == claim {
                let free = (used.get(a) | used.get(b)).trailing_ones().min(TRACKED);
                let colour = if free < TRACKED { free } else { free + round };
                for body in [a, b] {
                    used.set(body, used.get(body) | 1 << free);
                    claims.atomic(body).store(0);
                }
                places.set(i, [colour, starts.atomic(colour as usize + 1).add(1)]);
                coloured.atomic(0).add(1);
            }
        }
        grid::sync();
        round += 1;
    }

    if thread::index() == 0 {
        let mut colour = 0;
        while (starts.get(colour) as usize) < contacts.len() {
            starts.set(colour + 1, starts.get(colour) + starts.get(colour + 1));
            colour += 1;
        }
    }
    grid::sync();
    for i in grid::stride(contacts.len()) {
        let [colour, place] = places.get(i);
        order.set((starts.get(colour as usize) + place) as usize, i as u32);
    }
}
