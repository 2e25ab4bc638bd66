//! The machine that the calls act on.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::env;
use std::sync::Arc;
use std::sync::{LazyLock, Mutex, MutexGuard};

use warpsmith_sim::{Gpu, Module, Properties};

use crate::control::{self, Control};
use crate::events::Event;
use crate::graphs::Node;
use crate::modules::Function;
use crate::pools::{Freeing, Pool};
use crate::status::{INVALID_CONTEXT, INVALID_VALUE, NOT_INITIALIZED, Status, require, violation};
use crate::streams::{LEGACY, PER_THREAD};
use crate::textures::Array;
use crate::work::{Stream, Work};

/// Stands for any of the driver's objects. No number is used twice, so a stale one is found out.
pub type Handle = usize;

#[derive(Default)]
pub struct Driver {
    pub initialised: bool,
    pub gpus: Vec<Properties>,
    /// The primary contexts that are retained, by GPU.
    pub contexts: HashMap<i32, Context>,
    pub control: Control,
    /// The pools of GPUs whose contexts have been released, since a pool outlives those.
    pub pools: HashMap<i32, HashMap<Handle, Pool>>,
    /// How many streams are being captured.
    pub captures: usize,
    handles: Handle,
}

#[derive(Default)]
pub struct Context {
    pub handle: Handle,
    pub device: i32,
    pub references: usize,
    pub gpu: Arc<Gpu>,
    /// The stack of a thread, once it has been set.
    pub stack_bytes: Option<usize>,
    /// The fault that ruined the context.
    pub sticky: Option<u32>,
    /// The size of each allocation, by its address.
    pub allocations: BTreeMap<u64, usize>,
    pub pools: HashMap<Handle, Pool>,
    /// The pool of each allocation that is from one.
    pub pooled: HashMap<u64, Handle>,
    pub freeing: Vec<Freeing>,
    /// The size and the module of each variable whose address was asked for.
    pub variables: HashMap<u64, (usize, Handle)>,
    /// The size of each allocation of pinned host memory.
    pub pinned: BTreeMap<usize, usize>,
    pub arrays: HashMap<Handle, Array>,
    /// The array that each texture object samples.
    pub textures: HashMap<u64, Handle>,
    pub streams: HashMap<Handle, Stream>,
    pub events: HashMap<Handle, Event>,
    pub modules: HashMap<Handle, Module>,
    pub functions: HashMap<Handle, Function>,
    /// The nodes of each graph, in the order in which they were added.
    pub graphs: HashMap<Handle, Vec<Handle>>,
    pub nodes: HashMap<Handle, Node>,
    pub executables: HashMap<Handle, Vec<Work>>,
}

thread_local! {
    pub static CURRENT: Cell<Handle> = const { Cell::new(0) };
}

unsafe extern "C" {
    safe fn atexit(call: extern "C" fn()) -> i32;
}

/// The runtime never releases a context. One with no stream has no `Device` left, and so must be empty.
extern "C" fn check_for_leaks() {
    let driver = driver();
    let unused = (driver.contexts.values()).filter(|context| context.created_streams() == 0);
    unused.for_each(Context::check_empty);
}

pub fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
        atexit(check_for_leaks);
        Mutex::default()
    });
    DRIVER.lock().expect("a panic in a call aborts")
}

pub fn call(name: &'static str, body: impl FnOnce(&mut Driver) -> Status) -> u32 {
    static FAILURE: LazyLock<String> =
        LazyLock::new(|| env::var("STAND_IN_FAIL").unwrap_or_default());
    if let Some((_, code)) = FAILURE.split_once('=').filter(|(call, _)| *call == name) {
        return code.parse().expect("STAND_IN_FAIL ends in a number");
    }
    if name == "cuEventSynchronize" {
        control::pass_gate();
    }
    let mut driver = driver();
    let may_run = driver.initialised || matches!(name, "cuInit" | "cuDriverGetVersion");
    require(may_run, NOT_INITIALIZED)
        .and_then(|()| driver.control.enter(name))
        .and_then(|()| driver.check_captures(name))
        .and_then(|()| body(&mut driver))
        .err()
        .unwrap_or(0)
}

impl Driver {
    pub fn new_handle(&mut self) -> Handle {
        // Clear of 1 and 2, which mean default streams.
        self.handles += 16;
        self.handles
    }

    /// This thread's current context, unless it is ruined.
    pub fn context(&mut self) -> Status<&mut Context> {
        self.context_of(CURRENT.get())
    }

    pub fn context_of(&mut self, handle: Handle) -> Status<&mut Context> {
        let found = self
            .contexts
            .values_mut()
            .find(|context| context.handle == handle);
        let context = found.ok_or(INVALID_CONTEXT)?;
        context.sticky.map_or(Ok(context), Err)
    }
}

impl Context {
    fn created_streams(&self) -> usize {
        let is_created = |stream: &&Handle| ![LEGACY, PER_THREAD].contains(stream);
        self.streams.keys().filter(is_created).count()
    }

    /// How many it has of each sort of object.
    pub fn objects(&self) -> [(&str, usize); 8] {
        [
            ("allocations", self.allocations.len()),
            ("pinned allocations", self.pinned.len()),
            ("arrays", self.arrays.len()),
            ("texture objects", self.textures.len()),
            ("streams", self.created_streams()),
            ("events", self.events.len()),
            ("modules", self.modules.len()),
            ("graphs", self.graphs.len() + self.executables.len()),
        ]
    }

    pub fn check_empty(&self) {
        let left = self.objects();
        if self.sticky.is_none() && left.iter().any(|&(_, count)| count > 0) {
            violation(&format!("leaked: {left:?}"));
        }
    }

    /// A range must have bytes, and lie within one allocation of this context.
    pub fn check_range(&self, address: u64, bytes: usize) -> Status {
        let allocation = self.allocations.range(..=address).next_back();
        let fits = |(start, size): (&u64, &usize)| {
            bytes <= size.saturating_sub((address - start) as usize)
        };
        let is_variable = (self.variables.get(&address)).is_some_and(|&(size, _)| bytes <= size);
        require(
            bytes > 0 && (allocation.is_some_and(fits) || is_variable),
            INVALID_VALUE,
        )
    }
}
