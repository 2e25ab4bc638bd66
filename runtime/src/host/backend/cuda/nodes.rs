//! Builds a driver graph from operations, as a chain in which each node depends on the one before.
//!
//! Stream capture would need less code. However, a capture is invalidated if any thread loads a module or waits for
//! the context in the meantime, and we cannot stop other libraries from doing that.

use core::any::Any;
use core::ptr::null_mut;
use std::prelude::rust_2024::*;

use super::abi::{Copy3d, Edge, KernelNode, LaunchAttributeId, MemsetNode, Pitched3d};
use super::context::Context;
use super::driver::{Driver, get};
use super::function::{CudaFunction, Pointers};
use super::launch_attributes::LaunchAttributes;
use super::memory::{self, Pieces};
use super::texture::copy_to;
use crate::host::backend::config::Config;
use crate::host::backend::handle::Handle;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::error::{Error, Result};

pub struct Chain<'a> {
    context: &'a Context,
    graph: Handle,
    last: Option<Handle>,
    ends_in_kernel: bool,
}

impl<'a> Chain<'a> {
    /// # Safety
    ///
    /// The graph must be empty, and outlive this.
    pub unsafe fn new(context: &'a Context, graph: Handle) -> Self {
        Self {
            context,
            graph,
            last: None,
            ends_in_kernel: false,
        }
    }

    pub fn add(&mut self, operation: &Operation) -> Result<()> {
        // SAFETY: nothing runs before a replay, whose caller vouches for the memory.
        unsafe {
            match operation {
                Operation::Nothing => Ok(()),
                Operation::Launch {
                    function,
                    config,
                    parameters,
                } => {
                    let function = (&***function as &dyn Any).downcast_ref();
                    self.launch(function.expect("it is of this device"), config, parameters)
                }
                Operation::Fill { to, pattern, bytes } => memory::fill(self, *to, pattern, *bytes),
                Operation::Copy(rows) => memory::copy(self, rows),
                Operation::CopyToTexture { to, from } => self.copy(&copy_to(to, |pitch, rows| {
                    Pitched3d::on_device(*from, pitch, rows)
                })),
                Operation::Upload { .. } | Operation::Download { .. } => {
                    Err(Error::Recording("start a transfer"))
                }
            }
        }
    }

    fn launch(&mut self, function: &CudaFunction, config: &Config, bytes: &[u8]) -> Result<()> {
        let (driver, graph) = (function.bind(config.shared_bytes)?, self.graph);
        let mut pointers = Pointers::uninit();
        let kernel = KernelNode {
            function: function.handle,
            grid: config.shape.grid,
            block: config.shape.block,
            shared_bytes: config.shared_bytes as u32,
            parameters: function.point_into(bytes, &mut pointers),
            extra: null_mut(),
            kernel_and_context: [0; 2],
        };
        // In a graph, a programmatic launch is a property of the edge from the previous kernel. An older driver
        // lacks such edges. An ordinary edge is then still correct, and only loses the overlap.
        let may_overlap = config.programmatic && self.ends_in_kernel && driver.has_edge_data();
        let overlapped = self.last.take_if(|_| may_overlap);
        // SAFETY: the driver copies the parameters before it returns, and the nodes are of this graph.
        unsafe {
            let node = self.append(|driver, node, after| {
                driver.cuGraphAddKernelNode_v2(node, graph, after.as_ptr(), after.len(), &kernel)
            })?;
            if let Some(earlier) = overlapped {
                driver.cuGraphAddDependencies_v2(graph, &earlier, &node, &Edge::PROGRAMMATIC, 1)?;
            }
            for attribute in LaunchAttributes::of(config).as_slice() {
                if attribute.id != LaunchAttributeId::ProgrammaticStreamSerialization {
                    driver.cuGraphKernelNodeSetAttribute(node, attribute.id, &attribute.value)?;
                }
            }
        }
        self.ends_in_kernel = true;
        Ok(())
    }

    /// Adds a node to the chain. `add` receives the pointer for the new node's handle, and the node's dependencies.
    fn append(
        &mut self,
        add: impl FnOnce(&Driver, *mut Handle, &[Handle]) -> Result<()>,
    ) -> Result<Handle> {
        let driver = self.context.bind()?;
        let node = get(|node| add(driver, node, self.last.as_slice()))?;
        (self.last, self.ends_in_kernel) = (Some(node), false);
        Ok(node)
    }

    fn copy(&mut self, copy: &Copy3d) -> Result<()> {
        let (graph, context) = (self.graph, self.context.handle);
        // SAFETY: the graph is live, and the driver copies the description.
        let added = self.append(|driver, node, after| unsafe {
            driver.cuGraphAddMemcpyNode(node, graph, after.as_ptr(), after.len(), copy, context)
        });
        added.map(drop)
    }

    fn set(&mut self, to: u64, value: u32, element_size: u32, width: usize) -> Result<()> {
        let (graph, context) = (self.graph, self.context.handle);
        let memset = MemsetNode {
            to,
            pitch: 0,
            value,
            element_size,
            width,
            height: 1,
        };
        // SAFETY: the graph is live, and the driver copies the description.
        let added = self.append(|driver, node, after| unsafe {
            driver.cuGraphAddMemsetNode(node, graph, after.as_ptr(), after.len(), &memset, context)
        });
        added.map(drop)
    }
}

impl Pieces for Chain<'_> {
    unsafe fn set_bytes(&mut self, to: u64, byte: u8, count: usize) -> Result<()> {
        self.set(to, byte.into(), 1, count)
    }

    unsafe fn set_words(&mut self, to: u64, word: u32, count: usize) -> Result<()> {
        self.set(to, word, 4, count)
    }

    unsafe fn copy_bytes(&mut self, to: u64, from: u64, count: usize) -> Result<()> {
        // A pitch of zero means that the pitch is the width, and avoids the driver's limit on pitches.
        let row = RowCopy {
            to,
            to_pitch: 0,
            from,
            from_pitch: 0,
            width: count,
            count: 1,
        };
        // SAFETY: the caller's promise.
        unsafe { self.copy_rows(&row) }
    }

    unsafe fn copy_rows(&mut self, rows: &RowCopy) -> Result<()> {
        self.copy(&Copy3d {
            from: Pitched3d::on_device(rows.from, rows.from_pitch, rows.count),
            to: Pitched3d::on_device(rows.to, rows.to_pitch, rows.count),
            extents: [rows.width, rows.count, 1],
        })
    }
}
