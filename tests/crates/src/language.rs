//! Traits, closures, enums with data, `dyn`, recursion and iterators.

trait Shape {
    fn area(&self) -> u64;

    fn scaled_area(&self, factor: u64) -> u64 {
        self.area() * factor * factor
    }
}

struct Square(u32);

struct Ring {
    outer: u16,
    inner: u8,
}

impl Shape for Square {
    fn area(&self) -> u64 {
        u64::from(self.0 >> 8).pow(2)
    }
}

impl Shape for Ring {
    fn area(&self) -> u64 {
        3 * u64::from(self.outer)
            .pow(2)
            .abs_diff(u64::from(self.inner).pow(2))
    }

    fn scaled_area(&self, factor: u64) -> u64 {
        self.area() + factor
    }
}

enum Tree<'a> {
    Leaf(u32),
    Negated(&'a Tree<'a>),
    Node {
        children: [&'a Tree<'a>; 2],
        combine: fn(u32, u32) -> u32,
    },
}

impl Tree<'_> {
    fn value(&self) -> u32 {
        match *self {
            Tree::Leaf(value) => value,
            Tree::Negated(inner) => !inner.value(),
            Tree::Node {
                children: [a, b],
                combine,
            } => combine(a.value(), b.value()),
        }
    }
}

fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, _) => n + 1,
        (_, 0) => ackermann(m - 1, 1),
        _ => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

#[inline(never)]
fn repeat(times: u32, action: &mut dyn FnMut(u32)) {
    (0..times).for_each(action);
}

/// Counts its own drop, to show that destructors run.
struct Guard<'a>(&'a core::cell::Cell<u32>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 2 + 1);
    }
}

on_both_sides! {
    pub fn dynamic([a, b, c]: [u32; 3]) -> [u64; 3] {
        let (square, ring) = (Square(a), Ring { outer: b as u16, inner: c as u8 });
        let shapes: [&dyn Shape; 2] = [&square, &ring];
        let shape = shapes[c as usize % 2];
        let mut total = 0;
        repeat(a % 5, &mut |i| total += shape.scaled_area(i.into()));
        [shape.area(), total, size_of_val(shape) as u64]
    }

    pub fn recursive([a, b, c]: [u32; 3]) -> [u32; 2] {
        let operations = [u32::wrapping_add, u32::wrapping_mul, |a, b| a ^ b >> 3];
        let (left, right) = (Tree::Leaf(a), Tree::Leaf(b));
        let negated = Tree::Negated(if a < b { &left } else { &right });
        let low = Tree::Node { children: [&negated, &right], combine: operations[c as usize % 3] };
        let top = Tree::Node { children: [&left, &low], combine: operations[a as usize % 3] };
        [top.value(), ackermann(a % 3, b % 3)]
    }

    pub fn iterators(values: [u32; 9]) -> [u32; 6] {
        let drops = core::cell::Cell::new(0);
        let odd = |x: &&u32| **x % 2 == 1;
        let guards = values.iter().filter(odd).map(|_| Guard(&drops));
        let guards = guards.fold(0, |count, _guard| count + 1);
        let mut sorted = values;
        sorted.rotate_left(guards % 9);
        let rotated = sorted[0];
        sorted.sort_unstable_by_key(|x| x.reverse_bits());
        [
            drops.get() ^ rotated,
            values.windows(2).filter(|pair| pair[0] < pair[1]).count() as u32,
            values.chunks(4).flat_map(|chunk| chunk.iter().rev().skip(1)).fold(0, |a, x| a.rotate_left(1) ^ x),
            values.iter().try_fold(0u32, |sum, &x| sum.checked_add(x >> 2)).unwrap_or(7),
            values.iter().zip(&sorted).position(|(a, b)| a == b).map_or(99, |i| i as u32),
            sorted.binary_search_by_key(&values[3].reverse_bits(), |x| x.reverse_bits()).map_or(0, |i| sorted[i]),
        ]
    }

    pub fn carrying([a, b, c, d]: [u64; 4]) -> [u64; 2] {
        a.carrying_mul_add(b, c, d).into()
    }

    /// The constant count, and then the one given, each as a loop and as a chain.
    pub fn weighted_sums([start, count]: [u32; 2]) -> [u32; 4] {
        let mut values = [0; 8];
        for (j, value) in values.iter_mut().enumerate() {
            *value = start + j as u32;
        }
        #[expect(clippy::needless_range_loop, reason = "the index is what is tested")]
        let looped = |n: usize| {
            let mut sum = 0;
            for j in 0..n {
                sum += (j as u32 + 1) * values[j];
            }
            sum
        };
        let chained = |n| values.iter().take(n).enumerate().map(|(j, x)| (j as u32 + 1) * x).sum();
        [looped(8), chained(8), looped(count as usize), chained(count as usize)]
    }

    pub fn constant_weighted_sums(start: u32) -> [u32; 4] {
        weighted_sums([start, 8])
    }
}

#[warpsmith::kernel]
pub fn dot(a: &[u32], b: &[u32], results: warpsmith::Out<u32>) {
    for (_, result) in results.owned() {
        *result = (0..a.len().min(b.len())).map(|i| a[i] * b[i]).sum();
    }
}
