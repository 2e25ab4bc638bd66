//! The machine that the calls act on.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::env;
use std::sync::{LazyLock, Mutex};

use warpsmith_sim::{Gpu, Kernel, Module};

use crate::status::{
    INVALID_CONTEXT, INVALID_HANDLE, INVALID_VALUE, NOT_INITIALIZED, Status, require,
};

/// Stands for any of the driver's objects. No number is used twice, so a stale one is found out.
pub type Handle = usize;

/// Queued work. An error from it is sticky.
pub type Work = Box<dyn FnOnce(&Gpu) -> Status + Send>;

#[derive(Default)]
pub struct Driver {
    pub initialised: bool,
    /// The compute capability of each GPU.
    pub gpus: Vec<(i32, i32)>,
    /// The primary contexts that are retained, by GPU.
    pub contexts: HashMap<i32, Context>,
    handles: Handle,
}

pub struct Context {
    pub handle: Handle,
    pub references: usize,
    pub gpu: Gpu,
    /// The fault that ruined the context.
    pub sticky: Option<u32>,
    /// The size of each allocation, by its address.
    pub allocations: BTreeMap<u64, usize>,
    pub streams: HashMap<Handle, Vec<Work>>,
    pub modules: HashMap<Handle, Module>,
    /// Each function with its module.
    pub functions: HashMap<Handle, (Handle, Kernel)>,
}

thread_local! {
    pub static CURRENT: Cell<Handle> = const { Cell::new(0) };
}

pub fn call(name: &str, body: impl FnOnce(&mut Driver) -> Status) -> u32 {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    let failure = env::var("STAND_IN_FAIL").unwrap_or_default();
    if let Some((_, code)) = failure.split_once('=').filter(|(call, _)| *call == name) {
        return code.parse().expect("STAND_IN_FAIL ends in a number");
    }
    let mut driver = DRIVER.lock().expect("a panic in a call aborts");
    let may_run = driver.initialised || matches!(name, "cuInit" | "cuDriverGetVersion");
    require(may_run, NOT_INITIALIZED)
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
        let current = self
            .contexts
            .values_mut()
            .find(|context| context.handle == CURRENT.get());
        let context = current.ok_or(INVALID_CONTEXT)?;
        context.sticky.map_or(Ok(context), Err)
    }
}

impl Context {
    pub fn enqueue(
        &mut self,
        stream: Handle,
        work: impl FnOnce(&Gpu) -> Status + Send + 'static,
    ) -> Status {
        self.streams
            .get_mut(&stream)
            .ok_or(INVALID_HANDLE)?
            .push(Box::new(work));
        Ok(())
    }

    /// A range must lie within one allocation of this context.
    pub fn check_range(&self, address: u64, bytes: usize) -> Status {
        let allocation = self.allocations.range(..=address).next_back();
        let fits = |(start, size): (&u64, &usize)| {
            bytes <= size.saturating_sub((address - start) as usize)
        };
        require(allocation.is_some_and(fits), INVALID_VALUE)
    }
}
