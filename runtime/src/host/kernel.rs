//! A compiled kernel: loading it on first use, and checking and sending a launch.

use std::collections::hash_map::{Entry, HashMap};
use std::prelude::rust_2024::*;

use super::arguments::{Bind, Slots};
use super::backend::{Backend, Function, Module};
use super::device::Device;
use super::error::{Error, Result};
use super::grid::Grid;
use super::queue::State;
use crate::Layout;

/// A kernel for one target: the target's number, the entry's name, the PTX, and each parameter's
/// size, alignment and fingerprint in that build.
type Image = (u32, &'static str, &'static str, &'static [[u64; 3]]);

/// What `#[kernel]` records of a kernel.
pub struct Kernel {
    /// The path of the function.
    pub path: &'static str,
    /// Zeros, unless the kernel fixes the size of its blocks.
    pub block: [usize; 3],
    /// Zeros, unless the kernel fixes the blocks of a cluster.
    pub cluster: [usize; 3],
    /// Whether all its blocks must be resident at once, which makes each launch cooperative.
    pub cooperative: bool,
    /// Whether it waits for the kernel before it, before it touches a buffer.
    pub waits_on_predecessor: bool,
    /// The name of each parameter, and its layout on the host.
    pub parameters: &'static [(&'static str, Layout)],
    /// From the lowest target to the highest.
    pub images: &'static [Image],
}

/// Picks a kernel out of the build's table of those with its name.
pub const fn find_images(
    mut table: &[(&str, &'static [Image])],
    path: &str,
) -> Option<&'static [Image]> {
    while let [(candidate, images), rest @ ..] = table {
        if equal(candidate.as_bytes(), path.as_bytes()) {
            return Some(images);
        }
        table = rest;
    }
    None
}

/// `==` is not `const`.
const fn equal(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}

/// A device's modules by their text. Kernels that use the same static are in the same one.
pub type Modules = HashMap<&'static str, Box<dyn Module>>;

/// A kernel on one device.
pub struct Loaded {
    pub kernel: &'static Kernel,
    function: Box<dyn Function>,
    slots: Vec<warpsmith_ptx::Parameter>,
}

impl Kernel {
    /// Queues the kernel.
    ///
    /// # Safety
    ///
    /// `arguments` must be of the kernel's own parameter types, in order.
    pub unsafe fn launch(
        &'static self,
        device: &Device,
        grid: Grid,
        arguments: &[&dyn Bind],
    ) -> Result<()> {
        let backend = &*device.0.backend;
        let mut queue = device.0.lock();
        let State {
            modules,
            kernels,
            ledger,
            bytes,
            written,
        } = &mut *queue.state;
        let index = match kernels
            .iter()
            .position(|loaded| core::ptr::eq(loaded.kernel, self))
        {
            Some(index) => index,
            None => {
                kernels.push(self.load(backend, modules)?);
                kernels.len() - 1
            }
        };
        let Loaded {
            function, slots, ..
        } = &kernels[index];
        let required = Some(self.block).filter(|block| *block != [0; 3]);
        let shape = grid.resolve(
            self.path,
            required,
            function.max_threads(),
            backend.properties(),
        )?;

        let tag = ledger.next_tag(index);
        bytes.clear();
        written.clear();
        let mut slots = Slots {
            device,
            ledger,
            kernel: self.path,
            parameter: "",
            declared: slots.iter(),
            bytes,
            written,
        };
        for (argument, (name, _)) in arguments.iter().zip(self.parameters) {
            slots.parameter = name;
            argument.bind(&mut slots)?;
        }
        slots.push(&device.0.fault_record)?;
        slots.push(&tag)?;
        slots.finish()?;

        if let Some(shape) = shape {
            // SAFETY: the layouts are the kernel's, the buffers are this device's, and dropping one
            // waits for the queue.
            unsafe { function.launch(shape, bytes)? };
            let launch = ledger.count_launch();
            for writer in written {
                writer.store(launch, core::sync::atomic::Ordering::Relaxed);
            }
        }
        Ok(())
    }

    fn load(&'static self, backend: &dyn Backend, modules: &mut Modules) -> Result<Loaded> {
        let refuse = |reason: String| Error::Load {
            kernel: self.path,
            reason,
        };
        let (major, minor) = backend.properties().compute_capability;
        let best = self
            .images
            .iter()
            .rfind(|(target, ..)| *target <= major * 10 + minor);
        let Some(&(_, entry, ptx, layouts)) = best else {
            return Err(refuse(
                "it was built with no PTX, under WARPSMITH_NO_PTX".to_owned(),
            ));
        };
        if layouts.len() != self.parameters.len() {
            let (host, gpu) = (self.parameters.len(), layouts.len());
            return Err(refuse(format!(
                "it has {host} parameters on the host and {gpu} on the GPU"
            )));
        }
        for (&(parameter, host), &[size, align, fingerprint]) in self.parameters.iter().zip(layouts)
        {
            let device = Layout {
                size: size as usize,
                align: align as usize,
                fingerprint,
            };
            if host != device {
                let kernel = self.path;
                return Err(Error::Layout {
                    kernel,
                    parameter,
                    host,
                    device,
                });
            }
        }
        let signatures =
            warpsmith_ptx::signatures(ptx).map_err(|error| refuse(error.to_string()))?;
        let signature = (signatures
            .into_iter()
            .find(|signature| signature.name == entry))
        .ok_or_else(|| refuse(format!("its PTX has no entry `{entry}`")))?;
        if signature
            .required_block
            .map_or([0; 3], |block| block.map(|n| n as usize))
            != self.block
        {
            return Err(refuse(
                "its block size differs between the host and the GPU".to_owned(),
            ));
        }
        let module = match modules.entry(ptx) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(backend.load(self.path, ptx)?),
        };
        Ok(Loaded {
            kernel: self,
            function: module.function(entry)?,
            slots: signature.parameters,
        })
    }
}
