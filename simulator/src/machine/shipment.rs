//! The data of one bulk copy on its way: it is read from its source in one step, and written in another.

use super::cluster::Block;
use super::{Context, Outcome, Owner, Window, update_indivisibly};
use crate::AccessKind;
use crate::checker::Ticket;
use crate::memory::Buffer;
use std::sync::Arc;

/// Some adjacent bytes of a copy.
#[derive(Clone, Copy)]
pub struct Piece {
    pub address: u64,
    /// Where they are among the bytes that the copy carries.
    pub index: usize,
    pub len: usize,
}

/// How a reduction combines an element in memory with one that arrives.
#[derive(Clone)]
pub struct Reduction {
    /// The bytes of an element: 2, 4 or 8.
    pub size: usize,
    pub combine: Arc<dyn Fn(u64, u64) -> u64 + Send + Sync>,
}

/// The size of a copy, and how it transforms its data.
#[derive(Clone, Default)]
pub struct Cargo {
    pub len: usize,
    /// The value of every 16 bits that no piece of the source covers, such as those outside a tensor.
    pub fill: u16,
    /// Applied to each piece of the source once it is read.
    pub convert: Option<fn(&mut [u8])>,
    pub reduction: Option<Reduction>,
}

#[derive(Clone)]
enum Home {
    Buffer(Arc<Buffer>),
    /// The shared memory of the block with this rank.
    Shared(usize),
}

/// The source or the destination of a copy. Each piece's `address` is an offset into the [`Home`], and has been
/// checked to be in bounds.
#[derive(Clone, Default)]
pub struct End(Option<(Home, Vec<Piece>)>);

impl End {
    /// The rank of the block whose shared memory this is.
    pub fn rank(&self) -> Option<usize> {
        match self.0 {
            Some((Home::Shared(rank), _)) => Some(rank),
            _ => None,
        }
    }

    /// Removes each piece, and calls `visit` with it and its host address.
    fn drain(&mut self, blocks: &mut [Block], mut visit: impl FnMut(*mut u8, Piece)) {
        let Some((home, pieces)) = self.0.take() else {
            return;
        };
        let start = match &home {
            Home::Buffer(buffer) => buffer.host(),
            &Home::Shared(rank) => blocks[rank].shared.as_mut_ptr(),
        };
        pieces
            .into_iter()
            .for_each(|piece| visit(start.wrapping_add(piece.address as usize), piece));
    }
}

impl Context<'_> {
    /// Checks one end of a copy that `lane` issues, and begins the access to it.
    pub fn open_end(
        &mut self,
        ticket: Ticket,
        lane: usize,
        access: (Window, AccessKind),
        mut pieces: Vec<Piece>,
    ) -> Outcome<End> {
        let spans = pieces.iter().map(|piece| (piece.address, piece.len));
        let Some(region) = self.begin_access(ticket, lane, access, spans)? else {
            return Ok(End::default());
        };
        let (home, start) = match region.owner {
            Owner::Shared { rank, offset, .. } => (Some(Home::Shared(rank.into())), offset.into()),
            Owner::Global(start) | Owner::Const(start) => {
                (self.run.buffer_at(start).map(Home::Buffer), 0)
            }
            Owner::Local | Owner::Parameters => (None, 0),
        };
        let home =
            home.ok_or_else(|| self.illegal(lane, "a bulk copy needs shared or global memory"))?;
        pieces
            .iter_mut()
            .for_each(|piece| piece.address = piece.address - region.start + start);
        Ok(End(Some((home, pieces))))
    }
}

pub struct Shipment {
    pub from: End,
    to: End,
    cargo: Cargo,
    /// What has been read, until it is written.
    bytes: Option<Vec<u8>>,
}

impl Shipment {
    pub fn new(from: End, to: End, cargo: Cargo) -> Self {
        Self {
            from,
            to,
            cargo,
            bytes: None,
        }
    }

    pub fn is_delivered(&self) -> bool {
        self.to.0.is_none()
    }

    /// Reads the source, unless it has done so.
    pub fn pick_up(&mut self, blocks: &mut [Block]) {
        if self.bytes.is_some() {
            return;
        }
        let mut bytes = self.cargo.fill.to_le_bytes().repeat(self.cargo.len / 2);
        let convert = self.cargo.convert;
        self.from.drain(blocks, |source, piece| {
            let part = &mut bytes[piece.index..][..piece.len];
            // SAFETY: `open_end` checked that the piece is inside its home, which is still there.
            unsafe { source.copy_to(part.as_mut_ptr(), piece.len) };
            convert.inspect(|convert| convert(part));
        });
        self.bytes = Some(bytes);
    }

    /// Reads the source and writes the destination, skipping whichever is already done.
    pub fn deliver(&mut self, blocks: &mut [Block]) {
        self.pick_up(blocks);
        let bytes = self.bytes.replace(Vec::new()).unwrap_or_default();
        self.to.drain(blocks, |target, piece| {
            let part = &bytes[piece.index..][..piece.len];
            let Some(Reduction { size, combine }) = &self.cargo.reduction else {
                // SAFETY: `open_end` checked that the piece is inside its home, which is still there.
                return unsafe { target.copy_from(part.as_ptr(), piece.len) };
            };
            for (index, element) in part.chunks_exact(*size).enumerate() {
                let value =
                    (element.iter().rev()).fold(0, |value, &byte| value << 8 | u64::from(byte));
                let change = |old: u128| Some(combine(old as u64, value).into());
                // SAFETY: as above, and the element is inside the piece.
                unsafe { update_indivisibly(target.add(index * size), *size, change) };
            }
        });
    }
}
