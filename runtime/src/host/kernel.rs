//! A compiled kernel: loading it on first use, and checking and sending a launch.

use std::collections::hash_map::Entry;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_abi::{Description, Image};

use super::arguments::{Bind, Slots};
use super::context::{Context, State};
use super::device::Device;
use super::error::{Error, Result};
use super::instance::{Code, Handle};
use super::launch::function::Function;
use super::launch::grid::Grid;
use super::launch::send::send;
use super::modules::bounded::{Source, Versions};
use super::modules::cache::{Kernels, Modules, Resident};
use super::modules::constants::Constants;
use super::modules::loaded::{Loaded, Needs};
use super::modules::stack;
use super::modules::statics::Statics;
use super::order::history::History;
use super::order::schedule::Schedule;

const NOT_COMPILED: &str = "it was not compiled for the GPU. That happens when a program is linked, if the program's own \
     package has a `build.rs` that calls `warpsmith_build::kernels()`. It leaves out doctests, and needs GCC or Clang to drive the \
     linker, so not MSVC. Kernels that a `#![no_std]` library ships work everywhere; see docs/reference/hosts.md";

impl Handle {
    /// Queues the kernel.
    ///
    /// # Safety
    ///
    /// `arguments` must be of the kernel's own parameter types, in order.
    pub unsafe fn launch(
        &self,
        device: &Device,
        grid: Grid,
        arguments: &[&dyn Bind],
    ) -> Result<()> {
        let queue = &*device.0;
        let State {
            work,
            kernels,
            draft,
            ..
        } = &mut *queue.context.lock();
        let versions = self.loaded(&queue.context, kernels, &mut work.schedule)?;
        draft.clear();
        let mut slots = Slots {
            queue,
            kernel: self.kernel.path,
            parameter: "",
            declared: versions.original.parameters.iter(),
            draft,
        };
        for (argument, name) in arguments.iter().zip(self.kernel.names) {
            slots.parameter = name;
            argument.bind(&mut slots)?;
        }
        slots.finish()?;
        // SAFETY: the arguments' layouts match the kernel's, and the kernel reaches memory only through these
        // buffers.
        unsafe { send(versions, queue, &grid, work, draft) }
    }

    /// Returns the kernel as a `Function` of `device`, and loads it if necessary.
    pub fn function(&self, device: &Device) -> Result<Function> {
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
        &self,
        context: &Context,
        kernels: &'a mut Kernels,
        schedule: &mut Schedule,
    ) -> Result<&'a Arc<Versions>> {
        let key = core::ptr::from_ref(self.kernel).addr();
        kernels.get_or_load(key, |modules| self.load(context, modules, schedule))
    }

    fn refusal(&self, reason: impl ToString) -> Error {
        Error::Load {
            kernel: self.kernel.path,
            reason: reason.to_string(),
        }
    }

    /// Chooses the image for this device, and checks that the GPU's build and the host's agree on the kernel's
    /// parameter layouts and options.
    fn image(&self, images: &[Image], context: &Context) -> Result<Image> {
        let (major, minor) = context.properties().compute_capability;
        let image =
            Image::best(images, major * 10 + minor).ok_or_else(|| match images.first() {
                Some(Image { target, .. }) => self.refusal(format!(
                    "it needs {target}, and this device is sm_{major}{minor}"
                )),
                None => self.refusal("it was built with no PTX, under WARPSMITH_NO_PTX"),
            })?;
        let Description {
            options, layouts, ..
        } = &image.description;
        if layouts.len() != self.kernel.layouts.len() {
            let (host, gpu) = (self.kernel.layouts.len(), layouts.len());
            return Err(self.refusal(format!(
                "it has {host} parameters on the host and {gpu} on the GPU"
            )));
        }
        for ((&parameter, &host), &device) in self
            .kernel
            .names
            .iter()
            .zip(self.kernel.layouts)
            .zip(layouts)
        {
            if host != device {
                let kernel = self.kernel.path;
                return Err(Error::Layout {
                    kernel,
                    parameter,
                    host,
                    device,
                });
            }
        }
        for (what, host, gpu) in [
            ("block", self.kernel.options.block, options.block),
            ("cluster", self.kernel.options.cluster, options.cluster),
        ] {
            if host != gpu {
                return Err(self.refusal(format!(
                    "its {what} size differs between the host and the GPU"
                )));
            }
        }
        Ok(image.clone())
    }

    #[cold]
    fn load(
        &self,
        context: &Context,
        modules: &mut Modules,
        schedule: &mut Schedule,
    ) -> Result<Versions> {
        let code = Code::of(self).ok_or_else(|| self.refusal(NOT_COMPILED))?;
        let image = self.image(&code.images(), context)?;
        let parts = code.parts(&image);
        let ptx = &parts.concat();
        let signatures = warpsmith_ptx::signatures(ptx).map_err(|error| self.refusal(error))?;
        let signature = (signatures
            .iter()
            .find(|signature| signature.name == image.entry)
            .cloned())
        .ok_or_else(|| self.refusal(format!("its PTX has no entry `{}`", image.entry)))?;
        let needs = Needs {
            cooperative: self.kernel.options.cooperative,
            never_waits: !self.kernel.options.dependent,
            ..Needs::of(&signature)
        };
        let Resident {
            module,
            statics,
            constants,
        } = match modules.entry(parts.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                if let Some(bytes) = stack::needed(ptx).map_err(|error| self.refusal(error))? {
                    context.reserve_stack(bytes)?;
                }
                let module = context.backend.load(ptx).map_err(|error| match error {
                    Error::Module(log) => self.refusal(log),
                    error => error,
                })?;
                let idle = &*context.idle;
                let statics = (!image.statics.is_empty())
                    .then(|| Statics::of(&*module, &image.statics, idle, schedule).map(Arc::new));
                new.insert(Resident {
                    module,
                    statics: statics.transpose()?,
                    constants: None,
                })
            }
        };
        let source = Source {
            parts,
            image,
            signatures,
        };
        let entries = source.entries(&**module, self.kernel.path)?;
        let mut loaded = Loaded::new(
            self.kernel.path,
            entries,
            signature.parameters,
            needs,
            schedule,
        );
        loaded.statics.clone_from(statics);
        if !source.image.constants.is_empty() {
            let history =
                *constants.get_or_insert_with(|| schedule.histories.insert(History::new(None)));
            loaded.constants = Some(Constants::of(
                &**module,
                &source.image,
                &loaded.parameters,
                history,
            )?);
        }
        Ok(Versions::new(loaded, Some(source)))
    }
}
