//! One instance of a `#[kernel]`, and where its code is.
//!
//! A `no_std` library ships the code of its kernels and of the instances that it lists. All others are inferred:
//! they are compiled when the program is linked; see `warpsmith_abi::inferred`.

use core::any::{TypeId, type_name};
use core::hint::black_box;
use core::panic::Location;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::sync::{LazyLock, Mutex};

use warpsmith_abi::embedding::{DeBin, Embedded};
use warpsmith_abi::inferred::{Inferred, Place, Table, Ticket};
use warpsmith_abi::{Image, Layout, Options};
use warpsmith_device::signature::Signature;

use super::lock::lock;
use super::table;
use crate::parameter::{List, MAX_SLOTS};

/// What `#[kernel]` records of an instance in the host's build.
pub struct Kernel {
    pub(super) path: &'static str,
    pub(super) options: Options,
    /// The name of each parameter.
    pub(super) names: &'static [&'static str],
    /// The layout of each on the host.
    pub(super) layouts: &'static [Layout],
    /// Its code, if its library ships that.
    embedded: Option<Embedded>,
    ticket: Ticket,
    type_name: fn() -> &'static str,
}

/// The record of `K`, if its library ships it. Without one, only a launch of it leaves a ticket.
pub const fn shipped<K: Signature + 'static>(
    path: &'static str,
    embedded: Option<Embedded>,
) -> Option<Kernel> {
    let kernel = kernel::<K>(path, embedded);
    if embedded.is_some() {
        Some(kernel)
    } else {
        None
    }
}

/// `path` is its name in errors.
const fn kernel<K: Signature + 'static>(path: &'static str, embedded: Option<Embedded>) -> Kernel {
    assert!(
        K::Slots::LEN <= MAX_SLOTS,
        "a kernel's parameters have at most 64 slots, of which a buffer takes two; put values together in a `Plain` struct"
    );
    Kernel {
        path,
        options: K::OPTIONS,
        names: K::NAMES,
        layouts: K::LAYOUTS,
        ticket: Ticket::new(TypeId::of::<K>(), K::PATH, K::LAYOUTS, embedded.is_some()),
        embedded,
        type_name: type_name::<K>,
    }
}

/// An instance, and the place in the user's code that asked for it.
#[derive(Clone, Copy)]
pub struct Handle {
    pub(super) kernel: &'static Kernel,
    place: &'static Location<'static>,
}

impl Handle {
    /// The caller's handle on `kernel`.
    #[inline]
    #[track_caller]
    pub fn new(kernel: &'static Kernel) -> Self {
        let place = Location::caller();
        Self { kernel, place }
    }
}

/// An instance that its own library does not ship.
#[inline]
#[track_caller]
pub fn inferred<K: Signature + 'static>() -> Handle {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_device::generator::launches::<K>();
    Handle::new(const { &kernel::<K>(K::PATH, None) })
}

/// Whether two instances are one.
#[inline]
pub fn is_same<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// An instance that `instances!` lists. The kernel's own crate cannot know of it.
pub struct Shipped(pub &'static Option<Kernel>);

inventory::collect!(Shipped);

/// The compiled code of an instance.
pub(super) enum Code {
    Shipped(Embedded),
    Inferred(&'static Inferred),
}

impl Code {
    pub fn of(&Handle { kernel, place }: &Handle) -> Option<Self> {
        // The compiler reads the tickets in the linked program, so the optimiser must not take them apart.
        let ticket = |kernel: &'static Kernel| black_box(&kernel.ticket);
        let (own, listed) = (ticket(kernel), inventory::iter::<Shipped>.into_iter());
        let mut same = (listed.flat_map(|each| each.0)).filter(|&other| ticket(other).id == own.id);
        if let Some(embedded) = (kernel.embedded).or_else(|| same.find_map(|other| other.embedded))
        {
            return Some(Self::Shipped(embedded));
        }
        let place = Place {
            file: place.file().to_owned(),
            line: place.line(),
            column: place.column(),
        };
        let inferred = TABLE.find(own.signature, (kernel.type_name)(), &place)?;
        // The build has made sure that no two instances find the same code, unless a launch is in only one of the builds.
        static TAKEN: Mutex<BTreeMap<usize, TypeId>> = Mutex::new(BTreeMap::new());
        let key = core::ptr::from_ref(inferred).addr();
        (*lock(&TAKEN).entry(key).or_insert(own.id) == own.id).then_some(Self::Inferred(inferred))
    }

    /// From the lowest target up.
    pub fn images(&self) -> Vec<Image> {
        match self {
            Self::Shipped(embedded) => embedded.images(),
            Self::Inferred(inferred) => inferred.images.clone(),
        }
    }

    /// The parts of the module of one of them.
    pub fn parts(&self, image: &Image) -> Vec<&'static str> {
        let text = |&part: &usize| match self {
            Self::Shipped(embedded) => embedded.text(part),
            Self::Inferred(_) => &*TABLE.texts[part],
        };
        image.parts.iter().map(text).collect()
    }
}

/// It is empty in a program that was linked with none.
static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::deserialize_bin(table::bytes()).unwrap_or_default());
