//! What the roles of a block share, and where it lies in shared memory.

use super::Consumer;
use super::barrier::{Barrier, Patience};

/// The period in bytes of the widest swizzle pattern. Every tile starts at a multiple of it.
pub const ALIGN: usize = 1024;

/// What the roles of [`WarpGroups`](super::WarpGroups) share: a [`Pipeline`](super::Pipeline), an `Outlet`,
/// [`Turns`](super::Turns), or a tuple of up to six of those.
pub trait Memory: Part {
    /// The producer's handle to this memory.
    type Producer;
    /// Each consumer's handle to this memory.
    type Consumer;

    /// # Safety
    ///
    /// The place must have been prepared, and only the producer may call this, once.
    #[doc(hidden)]
    unsafe fn producer(place: Place) -> Self::Producer;

    /// # Safety
    ///
    /// The place must have been prepared, and each thread of a consumer may call this once.
    #[doc(hidden)]
    unsafe fn consumer(place: Place, group: Consumer) -> Self::Consumer;

    /// Waits for the copies that the producer has started.
    #[doc(hidden)]
    #[inline(always)]
    fn end_producer(_: Self::Producer) {}

    /// Waits for the copies that a consumer has started.
    #[doc(hidden)]
    #[inline(always)]
    fn end_consumer(_: Self::Consumer) {}
}

/// The shared memory and the barriers that a [`Memory`] needs. It is not exported, which seals that trait.
pub trait Part {
    const BARRIERS: usize = 0;
    /// This and `BYTES_PER_CONSUMER` are multiples of [`ALIGN`].
    const BYTES: usize = 0;
    const BYTES_PER_CONSUMER: usize = 0;
    /// The blocks that fill its tiles together.
    const BLOCKS: usize = 1;

    /// Initialises its barriers.
    ///
    /// # Safety
    ///
    /// The place must have the room, and no other thread may use it yet.
    #[inline(always)]
    unsafe fn prepare(_: Place) {}
}

/// The cluster size that satisfies two parts, where 1 means that a part needs no cluster. Other sizes must be equal.
pub const fn common_blocks(a: usize, b: usize) -> usize {
    assert!(
        a == 1 || b == 1 || a == b,
        "all the tiles that a cluster shares must name the same number of blocks"
    );
    if a > b { a } else { b }
}

/// Some bytes of shared memory, by the three kinds of address that they are used through.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: *mut u8,
    /// For the instructions that take only shared memory.
    pub address: u32,
    /// For a descriptor of `wgmma`: in units of 16 bytes, and without the block's rank in its cluster.
    pub chunk: u32,
}

impl Region {
    /// The region that starts `count * bytes` later. `bytes` must be a multiple of 16.
    #[inline(always)]
    pub fn skip(self, count: u32, bytes: usize) -> Self {
        let offset = count.wrapping_mul(bytes as u32);
        Self {
            start: self.start.wrapping_add(offset as usize),
            address: self.address.wrapping_add(offset),
            chunk: (self.chunk).wrapping_add(count.wrapping_mul(bytes as u32 / 16)),
        }
    }
}

/// Where a [`Memory`] lies.
#[derive(Clone, Copy)]
pub struct Place {
    pub(super) region: Region,
    pub(super) barriers: Barrier,
    pub(super) patience: Patience,
    pub(super) consumers: usize,
}

impl Place {
    /// Gives this place to an `M`, and moves on to what follows it.
    #[inline(always)]
    fn take<M: Part>(&mut self) -> Self {
        let taken = *self;
        self.region = (self.region).skip(1, M::BYTES + self.consumers * M::BYTES_PER_CONSUMER);
        self.barriers = self.barriers.plus(M::BARRIERS as u32);
        taken
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Part),*> Part for ($($part,)*) {
            const BARRIERS: usize = 0 $(+ $part::BARRIERS)*;
            const BYTES: usize = 0 $(+ $part::BYTES)*;
            const BYTES_PER_CONSUMER: usize = 0 $(+ $part::BYTES_PER_CONSUMER)*;
            const BLOCKS: usize = {
                let blocks = 1;
                $(let blocks = common_blocks(blocks, $part::BLOCKS);)*
                blocks
            };

            #[inline(always)]
            unsafe fn prepare(mut place: Place) {
                // SAFETY: the caller's promise covers each part.
                $(unsafe { $part::prepare(place.take::<$part>()) };)*
            }
        }

        impl<$($part: Memory),*> Memory for ($($part,)*) {
            type Producer = ($($part::Producer,)*);
            type Consumer = ($($part::Consumer,)*);

            #[inline(always)]
            unsafe fn producer(mut place: Place) -> Self::Producer {
                // SAFETY: as in `prepare`.
                unsafe { ($($part::producer(place.take::<$part>()),)*) }
            }

            #[inline(always)]
            unsafe fn consumer(mut place: Place, group: Consumer) -> Self::Consumer {
                // SAFETY: as in `prepare`.
                unsafe { ($($part::consumer(place.take::<$part>(), group),)*) }
            }

            #[inline(always)]
            fn end_producer(parts: Self::Producer) {
                $($part::end_producer(parts.$index);)*
            }

            #[inline(always)]
            fn end_consumer(parts: Self::Consumer) {
                $($part::end_consumer(parts.$index);)*
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
