//! The launches. The events go to the device once, and only results come back.

use anyhow::{Result, ensure};
use warpsmith::{Buffer, Device, Grid, Plain};
use warpsmith_kernels::primitives::kernels::reduce_by_key;
use warpsmith_kernels::primitives::{Fold, Workspace};

use super::cases::{Case, Join, judge, overlap};
use super::edges::{Edge, Spread, edge_keys, finish};
use super::nodes::{AddNodes, Node, activity_keys, visit};
use super::order::{case_keys, line_up, time_keys};
use super::{Event, OUTSIDE, Step};

/// The most events in a log. A case has one step more than it has events, and that count must fit in 32 bits.
const MOST_EVENTS: usize = u32::MAX as usize - 1;

/// All that is found in a log.
#[derive(Debug, Default, PartialEq)]
pub struct Mined {
    /// The activities that occur, by number.
    pub nodes: Vec<(u32, Node)>,
    /// The edges, sorted by `from` and then by `to`.
    pub edges: Vec<Edge>,
    /// The indices of all `edges`, from the greatest mean duration to the least.
    pub slowest: Vec<u32>,
    /// The cases that occur, by number.
    pub cases: Vec<(u32, Case)>,
    /// The indices of the events: case by case, by timestamp, and then as they were given.
    pub order: Vec<u32>,
    /// For each event of `order`, how many of the events just before it overlap it. The other earlier events of its
    /// case [precede](Event::precedes) it.
    pub overlaps: Vec<u32>,
}

/// Mines `events`, which may be in any order. With no `model`, no step is a deviation.
pub fn mine(device: &Device, events: &[Event], model: Option<&[Step]>) -> Result<Mined> {
    match events {
        [] => Ok(Mined::default()),
        _ => Miner::new(device, events, model)?.run()?.download(),
    }
}

/// A log on a device. It does the work of [`mine`] in three calls, so that a caller can time the work without the
/// copies.
pub struct Miner<'a> {
    device: &'a Device,
    workspace: Workspace,
    /// A thread for each event.
    grid: Grid,
    events: Buffer<Event>,
    has_model: bool,
    /// The steps that the model allows, sorted.
    allowed: Buffer<Step>,
    last_case: u32,
    last_activity: u32,
}

/// What [`Mined`] holds, while it is still on the device.
pub struct Found {
    nodes: Totals<u32, Node>,
    edges: Buffer<Edge>,
    slowest: Buffer<u32>,
    cases: Totals<u32, Case>,
    order: Buffer<u32>,
    overlaps: Buffer<u32>,
}

/// The keys that occur, and a total for each, in the first `len` elements.
struct Totals<K: Plain, V: Plain> {
    keys: Buffer<K>,
    totals: Buffer<V>,
    len: usize,
}

impl<'a> Miner<'a> {
    /// Checks `events`, of which there must be some, and puts them on `device`.
    pub fn new(device: &'a Device, events: &[Event], model: Option<&[Step]>) -> Result<Self> {
        let len = events.len();
        ensure!(
            (1..=MOST_EVENTS).contains(&len),
            "there are {len} events, but there must be from 1 to {MOST_EVENTS}"
        );
        let (mut last_case, mut last_activity) = (0, 0);
        for (i, event) in events.iter().enumerate() {
            ensure!(event.start <= event.end, "event {i} ends before it starts");
            ensure!(event.activity != OUTSIDE, "event {i} has no activity");
            last_case = last_case.max(event.case);
            last_activity = last_activity.max(event.activity);
        }
        let mut allowed = model.unwrap_or_default().to_vec();
        allowed.sort();
        Ok(Self {
            device,
            workspace: Workspace::new(device)?,
            grid: Grid::linear(len),
            events: device.upload(events)?,
            has_model: model.is_some(),
            allowed: device.upload(&allowed)?,
            last_case,
            last_activity,
        })
    }

    /// Mines them. Only three counts come back to the host.
    pub fn run(mut self) -> Result<Found> {
        let (order, case_keys) = self.line_up()?;
        let nodes = self.nodes()?;
        let (edges, slowest) = self.edges()?;
        let mut overlaps = self.each()?;
        overlap::launch(self.device, self.grid, &self.events, &mut overlaps)?;
        Ok(Found {
            nodes,
            edges,
            slowest,
            cases: self.cases(&case_keys, &overlaps)?,
            order,
            overlaps,
        })
    }

    /// Sorts the events. Returns where each came from, and its case.
    fn line_up(&mut self) -> Result<(Buffer<u32>, Buffer<u32>)> {
        let (device, grid) = (self.device, self.grid);
        let (mut times, mut cases, mut order) = (self.each()?, self.each()?, self.each()?);
        time_keys::launch(device, grid, &self.events, &mut times, &mut order)?;
        self.workspace.sort_pairs(&mut times, &mut order)?;
        case_keys::launch(device, grid, &self.events, &order, &mut cases)?;
        (self.workspace).sort_pairs_up_to(self.last_case, &mut cases, &mut order)?;
        let mut lined_up = self.each()?;
        line_up::launch(device, grid, &self.events, &order, &mut lined_up)?;
        self.events = lined_up;
        Ok((order, cases))
    }

    fn nodes(&mut self) -> Result<Totals<u32, Node>> {
        let (device, grid, last) = (self.device, self.grid, self.last_activity);
        let (mut keys, mut order, mut visits) = (self.each()?, self.each()?, self.each()?);
        activity_keys::launch(device, grid, &self.events, &mut keys, &mut order)?;
        self.workspace
            .sort_pairs_up_to(last, &mut keys, &mut order)?;
        visit::launch(device, grid, &self.events, &order, &mut visits)?;
        self.totals(AddNodes, last, &keys, &visits)
    }

    /// Finds the edges, and their order from the slowest to the fastest.
    fn edges(&mut self) -> Result<(Buffer<Edge>, Buffer<u32>)> {
        let (device, activities) = (self.device, u64::from(self.last_activity) + 1);
        let (mut keys, mut times, last) = (self.each()?, self.each()?, activities * activities);
        edge_keys::launch(
            device,
            self.grid,
            &self.events,
            activities,
            &mut keys,
            &mut times,
        )?;
        self.workspace
            .sort_pairs_up_to(last, &mut keys, &mut times)?;
        let found = self.totals(Spread, last, &keys, &times)?;

        // The last total is that of the events to which no edge leads.
        let len = found.len - 1;
        let (mut edges, mut speeds) = (device.empty(len)?, device.empty(len)?);
        let mut slowest = device.empty(len)?;
        (finish::params().keys(&found.keys).durations(&found.totals))
            .activities(activities)
            .edges(&mut edges)
            .speeds(&mut speeds)
            .order(&mut slowest)
            .launch(device, Grid::linear(len))?;
        self.workspace.sort_pairs(&mut speeds, &mut slowest)?;
        Ok((edges, slowest))
    }

    fn cases(&mut self, keys: &Buffer<u32>, overlaps: &Buffer<u32>) -> Result<Totals<u32, Case>> {
        let mut parts = self.each()?;
        (judge::params().events(&self.events).overlaps(overlaps))
            .has_model(self.has_model)
            .model(&self.allowed)
            .parts(&mut parts)
            .launch(self.device, self.grid)?;
        self.totals(Join, self.last_case, keys, &parts)
    }

    /// The totals of `inputs` for sorted `keys` of at most `last`.
    fn totals<K: Plain + PartialEq + Into<u64>, T: Plain, F: Fold<Input = (T,)>>(
        &mut self,
        fold: F,
        last: K,
        keys: &Buffer<K>,
        inputs: &Buffer<T>,
    ) -> Result<Totals<K, F::Value>>
    where
        (): reduce_by_key::Instance<K, F>,
    {
        let room = keys.len().min(last.into() as usize + 1);
        let (mut found, mut totals) = (self.device.empty(room)?, self.device.empty(room)?);
        let (outputs, mut count) = ((&mut found, &mut totals), self.device.empty(1)?);
        (self.workspace).reduce_by_key(fold, keys, inputs, outputs, &mut count)?;
        let (keys, len) = (found, count.download()?[0] as usize);
        Ok(Totals { keys, totals, len })
    }

    /// A buffer with an element for each event.
    fn each<T: Plain>(&self) -> Result<Buffer<T>> {
        Ok(self.device.empty(self.events.len())?)
    }
}

impl Found {
    /// Copies it all to the host.
    pub fn download(&self) -> Result<Mined> {
        Ok(Mined {
            nodes: self.nodes.download()?,
            edges: self.edges.download()?,
            slowest: self.slowest.download()?,
            cases: self.cases.download()?,
            order: self.order.download()?,
            overlaps: self.overlaps.download()?,
        })
    }
}

impl<K: Plain, V: Plain> Totals<K, V> {
    fn download(&self) -> Result<Vec<(K, V)>> {
        let keys = self.keys.slice(..self.len)?.download()?;
        let totals = self.totals.slice(..self.len)?.download()?;
        Ok(keys.into_iter().zip(totals).collect())
    }
}
