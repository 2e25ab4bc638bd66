//! Graphs. They keep bare addresses, and nothing alive.
//!
//! The runtime builds its own node by node, since another thread can invalidate a capture.

use std::slice;

use crate::execution::{Attribute, Request, Values};
use crate::memory::{Copy3d, Memset};
use crate::state::{Context, Driver, Handle};
use crate::status::{GRAPH_EXEC_UPDATE_FAILURE, INVALID_VALUE, Status, require};
use crate::textures::MEMORY_TYPE_ARRAY;
use crate::work::Work;

pub struct Node {
    graph: Handle,
    after: Vec<Handle>,
    action: Action,
}

enum Action {
    /// It is checked again when the graph is used, by when it has its attributes.
    Launch(Box<Request>),
    /// A copy, a fill, or anything that was captured.
    Memory(Work),
}

/// `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
struct KernelNode {
    function: Handle,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    values: Values,
    kernel_and_context: [Handle; 2],
}

impl Context {
    fn node(&mut self, node: Handle) -> Status<&mut Node> {
        self.nodes.get_mut(&node).ok_or(INVALID_VALUE)
    }

    /// The work of a graph. Of the nodes that may run, the one that was added last goes first.
    fn steps(&self, graph: Handle) -> Status<Vec<Work>> {
        let mut waiting = self.graphs.get(&graph).ok_or(INVALID_VALUE)?.clone();
        let (mut steps, mut done) = (Vec::new(), std::collections::HashSet::new());
        let mut path: Vec<Handle> = Vec::new();
        while let Some(handle) = path.pop().or_else(|| waiting.pop()) {
            let node = &self.nodes[&handle];
            if let Some(&earlier) = node.after.iter().find(|earlier| !done.contains(*earlier)) {
                path.extend([handle, earlier]);
            } else if done.insert(handle) {
                steps.push(match &node.action {
                    Action::Launch(request) => self.launching(request)?,
                    Action::Memory(work) => work.clone(),
                });
            }
        }
        Ok(steps)
    }
}

unsafe fn add(
    driver: &mut Driver,
    graph: Handle,
    after: *const Handle,
    count: usize,
    action: Action,
) -> Status<Handle> {
    let after = match count {
        0 => Vec::new(),
        // SAFETY: the caller gives that many.
        _ => unsafe { slice::from_raw_parts(after, count) }.to_vec(),
    };
    let handle = driver.new_handle();
    let context = driver.context()?;
    for &earlier in &after {
        require(context.node(earlier)?.graph == graph, INVALID_VALUE)?;
    }
    context
        .graphs
        .get_mut(&graph)
        .ok_or(INVALID_VALUE)?
        .push(handle);
    context.nodes.insert(
        handle,
        Node {
            graph,
            after,
            action,
        },
    );
    Ok(handle)
}

impl Driver {
    /// A new graph whose steps run one after another.
    pub fn chain(&mut self, steps: Vec<Work>) -> Status<Handle> {
        let (graph, mut last) = (self.new_handle(), None);
        self.context()?.graphs.insert(graph, Vec::new());
        for work in steps {
            let after: &[Handle] = last.as_slice();
            // SAFETY: the pointer and the count are a slice's.
            last = Some(unsafe {
                add(
                    self,
                    graph,
                    after.as_ptr(),
                    after.len(),
                    Action::Memory(work),
                )?
            });
        }
        Ok(graph)
    }
}

calls! {
    fn cuGraphCreate(driver, graph: *mut Handle, flags: u32) {
        require(flags == 0, INVALID_VALUE)?;
        let handle = driver.new_handle();
        driver.context()?.graphs.insert(handle, Vec::new());
        *graph = handle;
        Ok(())
    }

    fn cuGraphAddKernelNode_v2(driver, node: *mut Handle, graph: Handle, after: *const Handle, count: usize, kernel: *const KernelNode) {
        let KernelNode { function, grid, block, shared_bytes, ref values, .. } = *kernel;
        let request = Request::new(driver, function, [grid, block], shared_bytes, values)?;
        driver.context()?.launching(&request)?;
        add(driver, graph, after, count, Action::Launch(Box::new(request))).map(|handle| *node = handle)
    }

    fn cuGraphKernelNodeSetAttribute(driver, node: Handle, id: u32, value: *const [u32; 16]) {
        // Those for programmatic launches are not among a node's.
        require(matches!(id, 2 | 4 | 5 | 10), INVALID_VALUE)?;
        let Action::Launch(request) = &driver.context()?.node(node)?.action else {
            return Err(INVALID_VALUE);
        };
        let mut request = request.clone();
        request.apply(driver, &[Attribute::new(id, *value)])?;
        driver.context()?.node(node).map(|node| node.action = Action::Launch(request))
    }

    fn cuGraphAddDependencies_v2(driver, graph: Handle, from: *const Handle, to: *const Handle, edge: *const [u8; 8], count: usize) {
        const PROGRAMMATIC: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];
        require(count == 1 && *edge == PROGRAMMATIC && *from < *to, INVALID_VALUE)?;
        let context = driver.context()?;
        for end in [*from, *to] {
            let node = context.node(end)?;
            require(node.graph == graph && matches!(node.action, Action::Launch(_)), INVALID_VALUE)?;
        }
        let after = &mut context.node(*to)?.after;
        require(!after.contains(&*from), INVALID_VALUE).map(|()| after.push(*from))
    }

    fn cuGraphAddMemsetNode(driver, node: *mut Handle, graph: Handle, after: *const Handle, count: usize, memset: *const Memset, context: Handle) {
        let work = driver.context_of(context)?.setting(&*memset)?;
        add(driver, graph, after, count, Action::Memory(work)).map(|handle| *node = handle)
    }

    fn cuGraphAddMemcpyNode(driver, node: *mut Handle, graph: Handle, after: *const Handle, count: usize, copy: *const Copy3d, context: Handle) {
        let (context, copy) = (driver.context_of(context)?, &*copy);
        let work = match copy.to.memory_type {
            MEMORY_TYPE_ARRAY => context.copying_to_array(copy)?,
            _ => context.copying_plane(copy)?,
        };
        add(driver, graph, after, count, Action::Memory(work)).map(|handle| *node = handle)
    }

    fn cuGraphInstantiateWithFlags(driver, executable: *mut Handle, graph: Handle, flags: u64) {
        let handle = driver.new_handle();
        let context = driver.context()?;
        // The one flag here is for allocations, of which no graph has any.
        require(flags <= 1, INVALID_VALUE)?;
        context.executables.insert(handle, context.steps(graph)?);
        *executable = handle;
        Ok(())
    }

    fn cuGraphExecUpdate_v2(driver, executable: Handle, graph: Handle, result: *mut [usize; 3]) {
        const TOPOLOGY_CHANGED: usize = 2;
        let context = driver.context()?;
        let new = context.steps(graph)?;
        let old = context.executables.get_mut(&executable).ok_or(INVALID_VALUE)?;
        let alike = old.iter().map(|work| work.kind).eq(new.iter().map(|work| work.kind));
        *result = [if alike { 0 } else { TOPOLOGY_CHANGED }, 0, 0];
        require(alike, GRAPH_EXEC_UPDATE_FAILURE).map(|()| *old = new)
    }

    fn cuGraphLaunch(driver, executable: Handle, stream: Handle) {
        let context = driver.context()?;
        let steps = context.executables.get(&executable).ok_or(INVALID_VALUE)?.clone();
        steps.into_iter().try_for_each(|work| context.enqueue(stream, work))
    }

    fn cuGraphExecDestroy(driver, executable: Handle) {
        driver.context()?.executables.remove(&executable).map(drop).ok_or(INVALID_VALUE)
    }

    fn cuGraphDestroy(driver, graph: Handle) {
        let context = driver.context()?;
        let nodes = context.graphs.remove(&graph).ok_or(INVALID_VALUE)?;
        nodes.iter().for_each(|node| drop(context.nodes.remove(node)));
        Ok(())
    }
}
