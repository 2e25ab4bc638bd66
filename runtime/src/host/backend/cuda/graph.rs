//! A `CUgraph`, and the `CUgraphExec` that is instantiated from it.

use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::abi::{UpdateResult, status};
use super::context::Context;
use super::driver::{Driver, get, unless};
use super::nodes::Chain;
use crate::host::backend::function::Queued;
use crate::host::backend::handle::Handle;
use crate::host::backend::operation::Operation;
use crate::host::backend::{Graph, Stream};
use crate::host::error::Result;

pub struct CudaGraph {
    context: Arc<Context>,
    /// `None` if the graph has no work.
    executable: Option<Owned>,
    /// The recorded operations, which keep their modules loaded.
    operations: Vec<Operation<'static>>,
}

/// An object of the driver, with the call that destroys it.
struct Owned {
    context: Arc<Context>,
    handle: Handle,
    destroy: unsafe fn(&Driver, Handle) -> Result<()>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is our last use of it, and the driver lets a replay that is queued finish.
        self.context
            .release(|driver| unsafe { (self.destroy)(driver, self.handle) });
    }
}

impl CudaGraph {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            executable: None,
            operations: Vec::new(),
        }
    }

    fn own(&self, handle: Handle, destroy: unsafe fn(&Driver, Handle) -> Result<()>) -> Owned {
        Owned {
            context: self.context.clone(),
            handle,
            destroy,
        }
    }

    fn build(&self, operations: &[Operation]) -> Result<Owned> {
        let driver = self.context.bind()?;
        // SAFETY: the flags must be zero.
        let handle = get(|graph| unsafe { driver.cuGraphCreate(graph, 0) })?;
        let graph = self.own(handle, Driver::cuGraphDestroy);
        // SAFETY: the graph is new and empty, and outlives the chain.
        let mut chain = unsafe { Chain::new(&self.context, handle) };
        (operations.iter()).try_for_each(|operation| chain.add(operation))?;
        Ok(graph)
    }

    /// Tries to update the executable in place, and returns whether that worked. The driver allows it if the steps
    /// are of the same kinds.
    fn patch(&self, graph: &Owned) -> Result<bool> {
        let Some(executable) = &self.executable else {
            return Ok(false);
        };
        let driver = self.context.bind()?;
        // SAFETY: the executable and the graph are live, and a replay that is queued keeps its old parameters.
        let result = get::<UpdateResult>(|result| unsafe {
            driver.cuGraphExecUpdate_v2(executable.handle, graph.handle, result)
        });
        Ok(unless(status::GRAPH_EXEC_UPDATE_FAILURE, result)?.is_some())
    }
}

/// The launch attributes of the steps. The driver does not promise to update these in place, so any change needs a
/// new executable. Otherwise a kernel could inherit the old kernel's programmatic launch, and race with its
/// predecessor.
fn attributes(operations: &[Operation]) -> impl Iterator<Item = impl PartialEq + use<>> {
    operations.iter().filter_map(|operation| match operation {
        Operation::Launch { config, .. } => Some((
            config.cooperative,
            config.cluster,
            config.cluster_policy,
            config.programmatic,
            config.domain,
        )),
        _ => None,
    })
}

impl Graph for CudaGraph {
    fn update(&mut self, operations: Vec<Operation<'static>>) -> Result<()> {
        if operations
            .iter()
            .all(|operation| matches!(operation, Operation::Nothing))
        {
            self.executable = None;
        } else {
            let graph = self.build(&operations)?;
            let alike = attributes(&operations).eq(attributes(&self.operations));
            if !(alike && self.patch(&graph)?) {
                let driver = self.context.bind()?;
                // SAFETY: the graph is live.
                let handle = get(|handle| unsafe {
                    driver.cuGraphInstantiateWithFlags(handle, graph.handle, 0)
                })?;
                self.executable = Some(self.own(handle, Driver::cuGraphExecDestroy));
            }
        }
        self.operations = operations;
        Ok(())
    }

    unsafe fn replay(&mut self, stream: &dyn Stream) -> Queued {
        if let Some(executable) = &self.executable {
            // SAFETY: the caller's promise.
            unsafe {
                self.context
                    .bind()?
                    .cuGraphLaunch(executable.handle, stream.handle())?
            };
        }
        Ok(None)
    }
}
