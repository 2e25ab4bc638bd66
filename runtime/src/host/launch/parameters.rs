//! The arguments of a kernel that is loaded at run time.

use std::prelude::rust_2024::*;

use super::value::Value;
use crate::host::backend::function::MAX_PARAMETERS;
use crate::host::context::Draft;
use crate::host::error::{Error, Result};
use crate::host::modules::loaded::Loaded;
use crate::host::queue::Queue;

/// The arguments for launching a [`Function`](crate::Function), like the driver's `kernelParams`. It has a fixed
/// number of slots, and tracks which of them are unset.
///
/// ```
/// use warpsmith::{Parameters, Value};
///
/// let mut parameters = Parameters::new(3)?;
/// parameters.set(1, 2.5f32)?.add(7u32)?;
/// assert_eq!(parameters.unset_mask(), 0b100);
/// assert!(parameters.add(Value::null())?.is_complete());
/// assert!(parameters.add(1u8).is_err());
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parameters {
    slots: Vec<Option<Value>>,
}

impl Parameters {
    /// The maximum number of slots, which is the width of [`unset_mask`](Self::unset_mask).
    pub const MAX: usize = MAX_PARAMETERS;

    /// Creates `count` unset slots.
    pub fn new(count: usize) -> Result<Self> {
        if count > Self::MAX {
            return Err(Error::TooManyParameters {
                count,
                limit: Self::MAX,
            });
        }
        Ok(Self {
            slots: vec![None; count],
        })
    }

    /// Creates one slot for each of `values`, and sets it.
    pub fn from_values(values: impl IntoIterator<Item = Value>) -> Result<Self> {
        let slots: Vec<_> = values.into_iter().map(Some).collect();
        Self::new(slots.len()).map(|_| Self { slots })
    }

    /// The number of slots.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Bit `i` is 1 while slot `i` is unset.
    pub fn unset_mask(&self) -> u128 {
        self.unset().fold(0, |mask, slot| mask | 1 << slot)
    }

    /// Whether every slot is set.
    pub fn is_complete(&self) -> bool {
        self.unset().next().is_none()
    }

    /// Fills the first unset slot. Fails if all slots are set.
    pub fn add(&mut self, value: impl Into<Value>) -> Result<&mut Self> {
        let slot = self.unset().next().ok_or(Error::ParametersFull {
            count: self.count(),
        })?;
        self.set(slot, value)
    }

    /// Fills slot number `slot`, replacing any earlier value. Fails if there is no such slot.
    pub fn set(&mut self, slot: usize, value: impl Into<Value>) -> Result<&mut Self> {
        let count = self.count();
        *self
            .slots
            .get_mut(slot)
            .ok_or(Error::NoSuchSlot { slot, count })? = Some(value.into());
        Ok(self)
    }

    fn unset(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).filter(|&slot| self.slots[slot].is_none())
    }

    pub(super) fn marshal(&self, loaded: &Loaded, queue: &Queue, draft: &mut Draft) -> Result<()> {
        let kernel = || loaded.name.clone();
        let (given, expected) = (self.count(), loaded.parameters.len());
        if given != expected {
            return Err(Error::ParameterCount {
                kernel: kernel(),
                given,
                expected,
            });
        }
        if !self.is_complete() {
            let named = |slot: usize| (slot, loaded.parameters[slot].name.clone());
            return Err(Error::Unset {
                kernel: kernel(),
                slots: self.unset().map(named).collect(),
            });
        }
        draft.clear();
        for (slot, (value, parameter)) in self
            .slots
            .iter()
            .flatten()
            .zip(&loaded.parameters)
            .enumerate()
        {
            if !value.suits(parameter) {
                return Err(Error::ParameterType {
                    kernel: kernel(),
                    slot,
                    parameter: Box::new(parameter.clone()),
                    given: value.name,
                    given_size: value.bytes.len(),
                });
            }
            if let Some((access, allocation)) = &value.buffer {
                if !queue.shares_context(&allocation.queue) {
                    return Err(Error::SlotOfOtherDevice {
                        kernel: kernel(),
                        slot,
                    });
                }
                draft.accesses.push(*access);
            }
            draft.bytes.resize(parameter.offset, 0);
            draft.bytes.extend_from_slice(&value.bytes);
        }
        Ok(())
    }
}
