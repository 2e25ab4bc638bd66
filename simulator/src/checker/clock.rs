//! Vector clocks for millions of threads.
//!
//! A clock is a persistent tree: an update copies only the path to one leaf. Clocks that descend from one another
//! therefore share most of their nodes, and a join visits only the nodes in which they differ.

use crate::lanes::{Row, row_of};
use std::rc::Rc;

const FAN_BITS: u32 = 3;
const FAN: usize = 1 << FAN_BITS;

/// A vector clock. For each thread it holds a time, and that thread's accesses before that time happen before the
/// clock's owner.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

enum Node {
    Branch([Clock; FAN]),
    Leaf(Row<u32>),
}

/// Names a leaf. All keys of a launch have the same height.
#[derive(Clone, Copy)]
pub struct Key {
    pub index: u64,
    pub height: u32,
}

impl Key {
    /// The height of a tree with room for this many leaves.
    pub fn height_for(leaves: u64) -> u32 {
        (leaves.max(2).ilog2() + 1).div_ceil(FAN_BITS)
    }

    /// The same leaf, in a tree that is this child of a new root.
    pub fn under(self, part: usize) -> Self {
        Self {
            index: (part as u64) << (self.height * FAN_BITS) | self.index,
            height: self.height + 1,
        }
    }

    /// Which child to take, and the key within it.
    fn descend(self) -> (usize, Self) {
        let height = self.height - 1;
        (
            (self.index >> (height * FAN_BITS)) as usize % FAN,
            Self { height, ..self },
        )
    }
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn get(&self, key: Key) -> Option<&Row<u32>> {
        match self.0.as_deref()? {
            Node::Leaf(times) => Some(times),
            Node::Branch(children) => {
                let (child, key) = key.descend();
                children[child].get(key)
            }
        }
    }

    /// One child of the root, whose keys are one level lower.
    pub fn part(&self, part: usize) -> Option<&Self> {
        match self.0.as_deref()? {
            Node::Branch(children) => Some(&children[part]),
            Node::Leaf(_) => None,
        }
    }

    /// A clock that is empty except for part `from` of this one, which becomes its part `to`.
    pub fn moved(&self, from: usize, to: usize) -> Self {
        let mut children: [Self; FAN] = Default::default();
        children[to] = self.part(from).cloned().unwrap_or_default();
        Self(Some(Rc::new(Node::Branch(children))))
    }

    /// This clock with one leaf raised to at least `times`.
    pub fn raised(&self, key: Key, times: &Row<u32>) -> Self {
        if key.height == 0 {
            return Self(Some(Rc::new(Node::Leaf(*times)))).joined(self);
        }
        let mut children = match self.0.as_deref() {
            Some(Node::Branch(children)) => children.clone(),
            _ => Default::default(),
        };
        let (child, key) = key.descend();
        let raised = children[child].raised(key, times);
        if raised.is(&children[child]) {
            return self.clone();
        }
        children[child] = raised;
        Self(Some(Rc::new(Node::Branch(children))))
    }

    /// The element-wise maximum of two clocks. Where that equals `other` or `self`, their nodes are reused, so that
    /// later joins stay cheap.
    pub fn joined(&self, other: &Self) -> Self {
        let node = match (self.0.as_deref(), other.0.as_deref()) {
            (_, None) => return self.clone(),
            _ if self.is(other) => return self.clone(),
            (Some(Node::Leaf(a)), Some(Node::Leaf(b))) => match row_of(|lane| a[lane].max(b[lane]))
            {
                times if times == *b => return other.clone(),
                times if times == *a => return self.clone(),
                times => Node::Leaf(times),
            },
            (Some(Node::Branch(a)), Some(Node::Branch(b))) => {
                let children: [Self; FAN] = std::array::from_fn(|child| a[child].joined(&b[child]));
                match [b, a].map(|old| children.iter().zip(old).all(|(new, old)| new.is(old))) {
                    [true, _] => return other.clone(),
                    [_, true] => return self.clone(),
                    _ => Node::Branch(children),
                }
            }
            _ => return other.clone(),
        };
        Self(Some(Rc::new(node)))
    }

    pub fn join(&mut self, other: &Self) {
        if !other.is_empty() && !self.is(other) {
            *self = self.joined(other);
        }
    }
}
