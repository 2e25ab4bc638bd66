//! A compiled kernel: loading it on first use, and checking and sending a launch.

use std::collections::hash_map::Entry;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::arguments::{Bind, Slots};
use super::context::{Context, State};
use super::device::Device;
use super::error::{Error, Result};
use super::launch::function::Function;
use super::launch::grid::Grid;
use super::launch::send::send;
use super::modules::bounded::{Source, Versions};
use super::modules::cache::{Kernels, Modules};
use super::modules::conditions::Conditions;
use super::modules::loaded::{Loaded, Needs};
use super::modules::stack;
use super::modules::statics::Statics;
use super::order::schedule::Schedule;
use crate::Layout;

/// A kernel for one target, as the build script writes it.
pub struct Image {
    /// The compute capability, times ten.
    pub target: u32,
    /// The name of its general entry.
    pub entry: &'static str,
    /// Its module.
    pub ptx: &'static str,
    /// Each parameter's size, alignment and fingerprint in that build.
    pub layouts: &'static [[u64; 3]],
    /// The name of its specialised entry, and the conditions for it.
    pub specialised: Option<(&'static str, Conditions)>,
    /// The module's writable statics.
    pub statics: &'static [&'static str],
}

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
        let queue = &*device.0;
        let State {
            work,
            kernels,
            draft,
        } = &mut *queue.context.lock();
        let versions = self.loaded(&queue.context, kernels, &mut work.schedule)?;
        draft.clear();
        let mut slots = Slots {
            queue,
            kernel: self.path,
            parameter: "",
            declared: versions.original.parameters.iter(),
            draft,
        };
        for (argument, (name, _)) in arguments.iter().zip(self.parameters) {
            slots.parameter = name;
            argument.bind(&mut slots)?;
        }
        slots.finish()?;
        // SAFETY: the layouts are the kernel's, and it reaches no memory but through these buffers.
        unsafe { send(versions, queue, &grid, work, draft) }
    }

    /// The kernel on `device`, which loads it if it has not yet.
    pub fn function(&'static self, device: &Device) -> Result<Function> {
        let queue = &device.0;
        let State { work, kernels, .. } = &mut *queue.context.lock();
        let versions = self
            .loaded(&queue.context, kernels, &mut work.schedule)?
            .clone();
        Ok(Function {
            versions,
            queue: queue.clone(),
        })
    }

    fn loaded<'a>(
        &'static self,
        context: &Context,
        kernels: &'a mut Kernels,
        schedule: &mut Schedule,
    ) -> Result<&'a Arc<Versions>> {
        let key = core::ptr::from_ref(self).addr();
        kernels.get_or_load(key, |modules| self.load(context, modules, schedule))
    }

    #[cold]
    fn load(
        &'static self,
        context: &Context,
        modules: &mut Modules,
        schedule: &mut Schedule,
    ) -> Result<Versions> {
        let refuse = |reason: String| Error::Load {
            kernel: self.path,
            reason,
        };
        let (major, minor) = context.properties().compute_capability;
        let best = self
            .images
            .iter()
            .rfind(|image| image.target <= major * 10 + minor);
        let Some(&Image {
            entry,
            ptx,
            layouts,
            specialised,
            statics,
            ..
        }) = best
        else {
            return Err(refuse(match self.images.first() {
                Some(Image { target, .. }) => {
                    format!("it needs sm_{target}, and this device is sm_{major}{minor}")
                }
                None => "it was built with no PTX, under WARPSMITH_NO_PTX".to_owned(),
            }));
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
        let fixed = |extents| Some(extents).filter(|extents| *extents != [0; 3]);
        let mut needs = Needs::of(&signature);
        if needs.block != fixed(self.block) {
            return Err(refuse(
                "its block size differs between the host and the GPU".to_owned(),
            ));
        }
        if needs.cluster.is_some() && needs.cluster != fixed(self.cluster) {
            return Err(refuse(
                "its cluster size differs between the host and the GPU".to_owned(),
            ));
        }
        needs.cluster = fixed(self.cluster);
        needs.cooperative = self.cooperative;
        needs.never_waits = !self.waits_on_predecessor;
        let (module, statics) = match modules.entry(ptx) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                if let Some(bytes) =
                    stack::needed(ptx).map_err(|error| refuse(error.to_string()))?
                {
                    context.reserve_stack(bytes)?;
                }
                let module = context.backend.load(ptx).map_err(|error| match error {
                    Error::Module(log) => refuse(log),
                    error => error,
                })?;
                let idle = &*context.idle;
                let statics = (!statics.is_empty())
                    .then(|| Statics::of(&*module, statics, idle, schedule).map(Arc::new));
                new.insert((module, statics.transpose()?))
            }
        };
        let source = Source {
            ptx,
            entry,
            specialised,
            parameters: signature.parameters.clone(),
        };
        let entries = source.entries(&**module, self.path)?;
        let mut loaded = Loaded::new(self.path, entries, signature.parameters, needs, schedule);
        loaded.statics.clone_from(statics);
        Ok(Versions::new(loaded, Some(source)))
    }
}
