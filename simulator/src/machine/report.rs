//! Puts the machine's numbers into the user's terms: lines, coordinates and names.

use super::cluster::Cluster;
use super::warp::State;
use super::{Context, Owner, Region, Request, Run};
use crate::checker::{Rival, Suspicion};
use crate::lanes::{Row, each, first};
use crate::launch::coordinates;
use crate::{AccessKind, Fault, FaultKind, Finding, Site, Target, Waiter, names};

impl Run<'_> {
    /// The index in the grid of the block with this number.
    pub fn block_index(&self, number: u64) -> [u32; 3] {
        let size = self.blocks_per_cluster() as u64;
        if size == 1 {
            return coordinates(number, self.launch.grid);
        }
        let cluster = coordinates(number / size, self.shape.clusters);
        let inside = coordinates(number % size, self.shape.cluster);
        [0, 1, 2].map(|axis| cluster[axis] * self.shape.cluster[axis] + inside[axis])
    }

    pub fn site(&self, block: u64, thread: usize, pc: u32) -> Site {
        let note = self.program.notes[pc as usize];
        Site {
            location: self.program.locations[note.location as usize].clone(),
            ptx_line: note.ptx_line,
            block: self.block_index(block),
            thread: coordinates(thread as u64, self.launch.block),
        }
    }

    pub fn fault(&self, site: Site, kind: FaultKind) -> Box<Fault> {
        let kernel = self.entry.signature.name.clone();
        Box::new(Fault {
            kernel,
            kind,
            site: Box::new(site),
            output: String::new(),
        })
    }

    /// The finding for an access that is not ordered after `rival`.
    pub(super) fn race(&self, access: AccessKind, target: Target, rival: Rival) -> Finding {
        let (earlier_access, earlier) =
            (rival.kind, self.site(rival.block, rival.thread, rival.pc));
        match rival.asynchronous {
            true => Finding::MissingWait {
                access,
                target,
                earlier_access,
                earlier,
            },
            false => Finding::Race {
                access,
                target,
                earlier_access,
                earlier,
            },
        }
    }

    pub fn target(&self, region: &Region, address: u64) -> Target {
        let buffer = match region.owner {
            Owner::Global(start) | Owner::Const(start) => {
                return self.global_target(start, region.len, address);
            }
            Owner::Shared { variable, .. } => {
                let variable = &self.entry.shared[variable as usize];
                names::shared(self.names, &variable.name, variable.size.is_none())
            }
            Owner::Local => "the thread's local memory".into(),
            Owner::Parameters => "the kernel's parameters".into(),
        };
        Target {
            buffer,
            offset: address.wrapping_sub(region.start) as i64,
            len: region.len,
        }
    }

    /// Describes `address` relative to the global buffer or variable of `len` bytes at `start`.
    pub fn global_target(&self, start: u64, len: usize, address: u64) -> Target {
        Target {
            buffer: self.buffer_name(start, len, address),
            offset: address.wrapping_sub(start) as i64,
            len,
        }
    }

    fn buffer_name(&self, start: u64, len: usize, address: u64) -> String {
        let buffer = self.buffers.near(start);
        if let Some(variable) = buffer.and_then(|buffer| buffer.variable.as_ref()) {
            return names::variable(&variable.name, variable.constant);
        }
        let declared = &self.entry.signature.parameters;
        let given = self.names.map_or(&[][..], |names| &names.parameters);
        let pointers = declared.iter().enumerate().flat_map(|(index, parameter)| {
            let (words, _) = self.parameters[parameter.offset..][..parameter.size].as_chunks();
            words
                .iter()
                .map(move |&word| (index, u64::from_le_bytes(word)))
        });
        // If several parameters point into one buffer, name the one that starts nearest below the address.
        let nearest = pointers
            .filter(|(_, pointer)| (start..=start + len as u64).contains(pointer))
            .min_by_key(|&(index, pointer)| (index >= given.len(), address.wrapping_sub(pointer)));
        match nearest.map(|(index, _)| given.get(index).unwrap_or(&declared[index].name)) {
            Some(name) => format!("the buffer in parameter `{name}`"),
            None => format!("the buffer at {start:#x}"),
        }
    }

    /// Where each live thread of a cluster is.
    pub(super) fn waiters(&self, cluster: &Cluster) -> Vec<Waiter> {
        let mut waiters: Vec<Waiter> = Vec::new();
        for warp in &cluster.warps {
            for group in &warp.groups {
                let lane = first(group.lanes);
                let pc = self.user_pc(&warp.threads[lane].stack, group.pc);
                let site = self.site(cluster.blocks[warp.rank].number, 32 * warp.index + lane, pc);
                let activity = match group.state {
                    State::Ready | State::Deferred if group.lanes & warp.awaiting.0 != 0 => {
                        warp.awaiting.1
                    }
                    State::Ready | State::Deferred => "in a loop",
                    State::Meeting => "waiting for the other lanes of a member mask",
                    State::Converging => "waiting for the rest of the warp",
                    State::AtBarrier => "waiting for a barrier",
                    State::AtClusterBarrier => "waiting for the cluster's barrier",
                    State::AtProducts => "waiting for the rest of the warp group",
                    State::AtRegisters => "waiting for registers that no warp has released",
                };
                let threads = each(group.lanes).map(|lane| (32 * warp.index + lane) as u32);
                let key = (site.block, site.ptx_line, activity);
                match waiters
                    .iter_mut()
                    .find(|w| (w.site.block, w.site.ptx_line, w.activity) == key)
                {
                    Some(waiter) => waiter.threads.extend(threads),
                    None => waiters.push(Waiter {
                        site,
                        threads: threads.collect(),
                        activity,
                    }),
                }
            }
        }
        waiters
            .iter_mut()
            .for_each(|waiter| waiter.threads.sort_unstable());
        waiters
    }

    pub(super) fn deadlock(&self, clusters: &[Cluster]) -> Box<Fault> {
        let mut waiters: Vec<Waiter> = clusters
            .iter()
            .flat_map(|cluster| self.waiters(cluster))
            .collect();
        waiters.sort_by_key(|waiter| {
            let [x, y, z] = waiter.site.block;
            (z, y, x, waiter.threads[0])
        });
        self.fault(waiters[0].site.clone(), FaultKind::Deadlock(waiters))
    }

    /// The operation at `pc` or, inside a library's function, the user's call that led to it.
    #[inline]
    pub fn user_pc(&self, stack: &super::call::Stack, pc: u32) -> u32 {
        if stack.calls.is_empty() {
            return pc;
        }
        let (functions, notes) = (&self.program.functions, &self.program.notes);
        let home = &functions[self.entry.function].home;
        let mut chain = std::iter::once(pc).chain(stack.calls.iter().rev().map(|call| call.pc));
        chain
            .find(|&pc| functions[notes[pc as usize].function as usize].home == *home)
            .unwrap_or(pc)
    }
}

impl Context<'_> {
    #[inline]
    pub(super) fn user_pc(&self, lane: usize) -> u32 {
        self.run.user_pc(&self.warp.threads[lane].stack, self.pc)
    }

    pub(super) fn site(&self, lane: usize) -> Site {
        self.site_at(lane, self.pc)
    }

    /// The site of an operation that this lane ran earlier in the current call.
    pub(super) fn site_at(&self, lane: usize, pc: u32) -> Site {
        let pc = self.run.user_pc(&self.warp.threads[lane].stack, pc);
        self.run
            .site(self.block().number, 32 * self.warp.index + lane, pc)
    }

    #[cold]
    pub(super) fn accuse(
        &self,
        suspicion: &Suspicion,
        request: &Request,
        region: &Region,
        addresses: &Row<u64>,
    ) -> Box<Fault> {
        let target = self.run.target(region, addresses[suspicion.lane]);
        let finding = match suspicion.rival {
            Some(rival) => self.run.race(request.kind, target, rival),
            None => Finding::UnwrittenRead { target },
        };
        self.fault(suspicion.lane, finding.into())
    }
}
