//! One instance of a `#[kernel]`, and how to find its compiled code.
//!
//! The code is either *shipped* or *inferred*. A `no_std` library ships the code of its kernels, and of the generic
//! instances that it lists, inside the library. All other instances are inferred from their launches and compiled
//! when the program is linked; see `warpsmith_abi::inferred`.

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

/// The description of a kernel instance that `#[kernel]` generates in the host's build.
pub struct Kernel {
    pub(super) path: &'static str,
    pub(super) options: Options,
    /// The name of each parameter.
    pub(super) names: &'static [&'static str],
    /// The layout of each parameter on the host.
    pub(super) layouts: &'static [Layout],
    /// The compiled code, if the kernel's library ships it.
    embedded: Option<Embedded>,
    ticket: Ticket,
    type_name: fn() -> &'static str,
}

/// The description of `K`, if its library ships its code. Otherwise this is `None`, so that the program contains a
/// ticket for `K` only if it launches `K`.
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

/// The description of `K`. Errors call the kernel `path`.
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

/// A kernel instance, and the location of the user's call, which distinguishes closures with the same type name.
#[derive(Clone, Copy)]
pub struct Handle {
    pub(super) kernel: &'static Kernel,
    place: &'static Location<'static>,
}

impl Handle {
    /// A handle on `kernel` with the caller's location.
    #[inline]
    #[track_caller]
    pub fn new(kernel: &'static Kernel) -> Self {
        let place = Location::caller();
        Self { kernel, place }
    }
}

/// A handle on an instance that its own library does not ship.
#[inline]
#[track_caller]
pub fn inferred<K: Signature + 'static>() -> Handle {
    #[cfg(target_arch = "nvptx64")]
    warpsmith_device::generator::launches::<K>();
    Handle::new(const { &kernel::<K>(K::PATH, None) })
}

/// Whether `A` and `B` are the same instance.
#[inline]
pub fn is_same<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// An instance that `instances!` ships. These are registered at run time, because the macro can be in a crate that
/// the kernel's own crate does not know of.
pub struct Shipped(pub &'static Option<Kernel>);

inventory::collect!(Shipped);

/// The compiled code of an instance.
pub(super) enum Code {
    Shipped(Embedded),
    Inferred(&'static Inferred),
}

impl Code {
    pub fn of(&Handle { kernel, place }: &Handle) -> Option<Self> {
        // The compiler searches the linked program for tickets, so `black_box` keeps the optimiser from removing or
        // splitting one.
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
        // Never give the same code to two different instances. The build rules that out, unless a launch exists in
        // only one of the host's and the GPU's builds.
        static TAKEN: Mutex<BTreeMap<usize, TypeId>> = Mutex::new(BTreeMap::new());
        let key = core::ptr::from_ref(inferred).addr();
        (*lock(&TAKEN).entry(key).or_insert(own.id) == own.id).then_some(Self::Inferred(inferred))
    }

    /// The instance's images, sorted from the lowest target to the highest.
    pub fn images(&self) -> Vec<Image> {
        match self {
            Self::Shipped(embedded) => embedded.images(),
            Self::Inferred(inferred) => inferred.images.clone(),
        }
    }

    /// The pieces of PTX that form the module of `image` when they are joined.
    pub fn parts(&self, image: &Image) -> Vec<&'static str> {
        let text = |&part: &usize| match self {
            Self::Shipped(embedded) => embedded.text(part),
            Self::Inferred(_) => &*TABLE.texts[part],
        };
        image.parts.iter().map(text).collect()
    }
}

/// The program's inferred kernels. The table is empty if the program was linked without any.
static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::deserialize_bin(table::bytes()).unwrap_or_default());
