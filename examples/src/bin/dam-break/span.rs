//! Boxes of the lattice's sites.

use std::array::from_fn;
use std::collections::HashMap;

use warpsmith_kernels::sph::Settings;

pub const LAYERS: i32 = Settings::<2>::WALL_LAYERS as i32;
/// The most buckets of [`Solids`] along a side of the tank, and the fewest sites along a side of a bucket.
const BUCKETS: [i32; 2] = [128, 8];

pub type Site<const D: usize> = [i32; D];

/// The sites from one corner up to the other.
#[derive(Clone, Copy)]
pub struct Span<const D: usize>(pub [Site<D>; 2]);

impl<const D: usize> Span<D> {
    pub fn sides(self) -> [i32; D] {
        from_fn(|k| (self.0[1][k] - self.0[0][k]).max(0))
    }

    pub fn sites(self) -> impl Iterator<Item = Site<D>> {
        let sides = self.sides();
        let stride = move |k: usize| sides[..k].iter().product::<i32>();
        (0..stride(D)).map(move |i| from_fn(|k| self.0[0][k] + i / stride(k) % sides[k]))
    }

    pub fn grown(self, by: i32) -> Self {
        Self([self.0[0].map(|x| x - by), self.0[1].map(|x| x + by)])
    }

    /// The layers inside each face. They overlap along the edges.
    pub fn faces(self) -> impl Iterator<Item = Self> {
        (0..2 * D).map(move |face| {
            let (axis, mut layers) = (face / 2, self);
            let depth = LAYERS.min(self.sides()[axis]);
            match face % 2 {
                0 => layers.0[1][axis] = self.0[0][axis] + depth,
                _ => layers.0[0][axis] = self.0[1][axis] - depth,
            }
            layers
        })
    }

    /// Whether `place` is inside. It is measured in spacings, and site `i` fills the range from `i` to `i + 1` on each
    /// axis.
    pub fn holds(self, place: [f64; D]) -> bool {
        (0..D).all(|k| (f64::from(self.0[0][k])..f64::from(self.0[1][k])).contains(&place[k]))
    }
}

/// Boxes sorted into a grid of buckets, so that a particle is tested only against the boxes near it.
pub struct Solids<const D: usize> {
    pub all: Vec<Span<D>>,
    width: i32,
    buckets: HashMap<Site<D>, Vec<usize>>,
}

impl<const D: usize> Solids<D> {
    /// `all` must be within `tank`, whose first corner is the origin.
    pub fn new(all: Vec<Span<D>>, tank: Span<D>) -> Self {
        let widths = tank.sides().into_iter().map(|side| side / BUCKETS[0]);
        let (width, mut buckets) = (
            widths.fold(BUCKETS[1], i32::max),
            HashMap::<_, Vec<_>>::new(),
        );
        for (index, &Span([low, high])) in all.iter().enumerate() {
            for bucket in Span([low.map(|x| x / width), high.map(|x| x / width + 1)]).sites() {
                buckets.entry(bucket).or_default().push(index);
            }
        }
        Self {
            all,
            width,
            buckets,
        }
    }

    /// Whether `place` is more than `depth` sites inside one of them.
    pub fn hold(&self, place: [f64; D], depth: i32) -> bool {
        let near = self.buckets.get(&place.map(|x| x as i32 / self.width));
        (near.into_iter().flatten()).any(|&index| self.all[index].grown(-depth).holds(place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_buckets_find_what_a_search_of_all_solids_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut solid = |_| {
            let low = [(); 2].map(|()| random.i32(0..40));
            Span([low, low.map(|x| x + random.i32(3..20))])
        };
        let tank = Span([[0; 2], [60; 2]]);
        let solids = Solids::new((0..12).map(&mut solid).collect(), tank);
        for (site, depth) in tank
            .grown(2)
            .sites()
            .flat_map(|site| [(site, 0), (site, 1)])
        {
            let place = site.map(|x| f64::from(x) + 0.75);
            let expected = (solids.all.iter()).any(|solid| solid.grown(-depth).holds(place));
            assert_eq!(solids.hold(place, depth), expected, "{place:?}");
        }
    }
}
