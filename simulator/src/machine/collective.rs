//! Instructions at which the lanes of a member mask meet: shuffles, votes and the like.
//!
//! The members need not be at the same instruction, only at one of the same kind with the same
//! mask. Those that have exited are not waited for.

use super::warp::{Group, State};
use super::{Context, Outcome};
use crate::Finding;
use crate::lanes::{Mask, Registers, Row, Slot, each, first, has, mask_where};
use crate::program::Action;

/// The operands of all participating lanes.
pub struct Exchange {
    /// The members that took part.
    pub present: Mask,
    pub values: Row<u64>,
}

pub type Finish = Box<dyn Fn(Registers, Mask, &Exchange) + Send + Sync>;

pub struct Collective {
    /// The opcode with its modifiers.
    pub kind: Box<str>,
    pub members: Slot,
    /// The register that each lane contributes, and the function that computes the results. It is `None` for a warp
    /// barrier, which exchanges nothing but orders memory.
    pub exchange: Option<(Slot, Finish)>,
}

impl Context<'_> {
    /// The fast path: runs the instruction at once if all its members are in `lanes`, as they usually are. Returns
    /// whether it ran.
    #[inline(always)]
    pub(super) fn meet_at_once(&mut self, collective: &Collective, lanes: Mask) -> Outcome<bool> {
        let masks = self.registers.row::<u32>(collective.members);
        let strangers = lanes & mask_where(|lane| !has(masks[lane], lane));
        if strangers != 0 {
            let lane = first(strangers);
            return Err(self.illegal(
                lane,
                format!(
                    "lane {lane} is not in its own member mask {:#010x}",
                    masks[lane]
                ),
            ));
        }
        let members = masks[first(lanes)];
        if members & self.warp.live != lanes
            || lanes & mask_where(|lane| masks[lane] != members) != 0
        {
            return Ok(false);
        }
        self.admit(collective, members)?;
        if let Some((value, finish)) = &collective.exchange {
            let exchange = Exchange {
                present: lanes,
                values: self.registers.values(*value),
            };
            finish(self.registers, lanes, &exchange);
        }
        Ok(true)
    }

    /// Tells the checker that all the live members have come.
    fn admit(&mut self, collective: &Collective, members: Mask) -> Outcome {
        let (present, exited) = (
            members & self.warp.live,
            members & self.warp.born & !self.warp.live,
        );
        if collective.exchange.is_none() {
            self.inform(|checker, actor| checker.sync_lanes(actor, present));
        } else if exited != 0 && self.run.launch.check {
            let absent = each(exited)
                .map(|lane| (32 * self.warp.index + lane) as u32)
                .collect();
            let finding = Finding::Unreached {
                instruction: collective.kind.to_string(),
                absent,
            };
            return Err(self.fault(first(present), finding.into()));
        }
        Ok(())
    }

    /// Releases the threads whose partners have all come, and says whether there were any.
    pub(super) fn settle_meetings(&mut self) -> Outcome<bool> {
        let live = self.warp.live;
        if self
            .warp
            .groups
            .iter()
            .any(|group| group.state == State::Converging && group.lanes == live)
        {
            self.warp.wake(State::Converging, live, Group::advanced);
            return Ok(true);
        }
        let mut unmatched = self.warp.lanes_in(State::Meeting);
        if unmatched == 0 {
            return Ok(false);
        }
        let run = self.run;
        let mut parties = Vec::new();
        let (mut masks, mut values) = ([0; 32], [0; 32]);
        for index in 0..self.warp.groups.len() {
            let group = self.warp.groups[index];
            if let (State::Meeting, Action::Collective(collective)) =
                (group.state, &run.program.ops[group.pc as usize].action)
            {
                self.go_to(group.pc);
                for lane in each(group.lanes) {
                    masks[lane] = self.registers.get(collective.members, lane) as Mask;
                    values[lane] = collective
                        .exchange
                        .as_ref()
                        .map_or(0, |(value, _)| self.registers.get(*value, lane));
                }
                parties.push((group, &**collective));
            }
        }
        let mut released = 0;
        for &(group, collective) in &parties {
            let alike = parties
                .iter()
                .filter(|(_, other)| other.kind == collective.kind);
            let candidates = alike
                .clone()
                .fold(0, |lanes, (group, _)| lanes | group.lanes);
            while group.lanes & unmatched != 0 {
                let members = masks[first(group.lanes & unmatched)];
                let present = candidates & mask_where(|lane| masks[lane] == members);
                unmatched &= !present;
                if present == members & live {
                    self.go_to(group.pc);
                    self.admit(collective, members)?;
                    for (party, own) in alike.clone() {
                        self.go_to(party.pc);
                        if let Some((_, finish)) = &own.exchange {
                            finish(
                                self.registers,
                                party.lanes & present,
                                &Exchange { present, values },
                            );
                        }
                    }
                    released |= present;
                }
            }
        }
        self.warp.wake(State::Meeting, released, Group::advanced);
        Ok(released != 0)
    }
}
