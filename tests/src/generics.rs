//! Generic kernels, and parameters that are groups or enums.

use core::ops::Mul;

use warpsmith::prelude::*;

#[kernel(instances(u32, f32))]
pub fn scale<T>(factor: T, values: Out<T>)
where
    T: Plain + Mul<Output = T>,
{
    for (_, value) in values.owned() {
        *value = *value * factor;
    }
}

pub trait Operator {
    type Element: Plain;
    fn apply(a: Self::Element, b: Self::Element) -> Self::Element;
}

pub mod folds {
    use warpsmith::prelude::*;

    /// Its block, its shared memory and its parameters' types all follow from its arguments.
    #[kernel(block = N, instances())]
    pub fn fold<O: super::Operator, const N: usize>(inputs: &[O::Element], out: Out<O::Element>) {
        let staged = shared![O::Element; N];
        staged.set(thread::index_in_block(), inputs[thread::index_in_block()]);
        block::sync();
        for (_, out) in out.owned() {
            *out = (1..N).fold(staged.get(0), |total, i| O::apply(total, staged.get(i)));
        }
    }
}

pub struct Largest;

impl Operator for Largest {
    type Element = i16;

    fn apply(a: i16, b: i16) -> i16 {
        a.max(b)
    }
}

warpsmith::instances! {
    folds::fold<Largest, 5>;
    pub scale_wide = scale<u64>;
}

fn own_array<const WHICH: u32>() -> Shared<u32> {
    shared![u32; 1]
}

macro_rules! two_arrays {
    () => {
        [shared![u32; 1], shared![u32; 1]]
    };
}

/// Shared arrays whose declarations look alike, and which must not be merged.
#[kernel(block = 1)]
pub fn distinct_arrays(out: Out<[u32; 4]>) {
    let [a, b] = two_arrays!();
    let arrays = [a, b, own_array::<0>(), own_array::<1>()];
    (0..).zip(arrays).for_each(|(i, array)| array.set(0, i));
    for (_, out) in out.owned() {
        *out = arrays.map(|array| array.get(0));
    }
}

#[derive(Clone, Copy, Parameter)]
pub enum Direction {
    Forwards = 7,
    Still = -1,
    Backwards = 3,
}

#[derive(Parameter)]
pub struct Clock {
    pub step: f32,
    pub direction: Direction,
}

#[derive(Parameter)]
pub struct Particles<'a, T: Plain> {
    pub velocities: &'a [T],
    pub clock: Clock,
    pub positions: Out<'a, T>,
}

#[kernel]
pub fn advance(particles: Particles<f32>) {
    let Particles {
        velocities,
        clock,
        positions,
    } = particles;
    let step = match clock.direction {
        Direction::Forwards => clock.step,
        Direction::Still => 0.0,
        Direction::Backwards => -clock.step,
    };
    for (i, position) in positions.owned() {
        *position += step * velocities[i];
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(align(256))]
pub struct Page(pub u32);

#[kernel]
pub fn add_pages(first: Page, second: &Page, pages: Out<Page>) {
    for (_, page) in pages.owned() {
        page.0 += first.0 + second.0 + (core::ptr::from_ref(page).addr() % 256) as u32;
    }
}
