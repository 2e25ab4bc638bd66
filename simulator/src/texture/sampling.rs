//! The value of a texture at a position, as the CUDA Programming Guide's appendix "Texture Fetching" defines it.

use crate::memory::{Buffer, JUNK};
use warpsmith_abi::texture::{AddressMode, Axis, Channel, Description, Filter};

/// The weights of linear filtering have 8 bits of fraction.
const WEIGHT_STEPS: f64 = 256.0;

/// A texture with the memory that holds it.
pub struct Texels<'a> {
    description: &'a Description,
    buffer: &'a Buffer,
    /// All texels lie within the buffer from here on.
    start: usize,
}

/// Where a coordinate falls along one axis. An index is `None` on the border.
#[derive(Clone, Copy, Default)]
struct Footprint {
    indices: [Option<usize>; 2],
    /// The weight of the second.
    weight: f64,
}

impl<'a> Texels<'a> {
    /// Returns `None` unless all the texels fit in the buffer.
    pub fn new(description: &'a Description, buffer: &'a Buffer, start: usize) -> Option<Self> {
        (start.checked_add(description.bytes())? <= buffer.len).then_some(Self {
            description,
            buffer,
            start,
        })
    }

    /// Samples the texture. NVIDIA does not document the value of a channel that the texture lacks, so such a
    /// channel is garbage.
    pub fn sample(&self, position: [f32; 3]) -> [f32; 4] {
        let Description { axes, format, .. } = self.description;
        let mut footprints = [Footprint::default(); 3];
        for ((footprint, axis), coordinate) in footprints.iter_mut().zip(axes).zip(position) {
            *footprint = self.footprint(*axis, coordinate);
        }
        let mut sample = [f32::from_ne_bytes([JUNK; 4]); 4];
        for (channel, value) in sample[..format.channels].iter_mut().enumerate() {
            *value = self.blend(&footprints[..axes.len()], Some(0), channel) as f32;
        }
        sample
    }

    fn footprint(&self, axis: Axis, coordinate: f32) -> Footprint {
        let (extent, x) = (axis.extent as f64, f64::from(coordinate));
        let x = match axis.address_mode {
            AddressMode::Wrap => x - x.floor(),
            AddressMode::Mirror => 1.0 - (x.rem_euclid(2.0) - 1.0).abs(),
            AddressMode::Clamp | AddressMode::Border => x,
        };
        let scale = if self.description.normalized {
            extent
        } else {
            1.0
        };
        // The result is constant more than one texel outside the texture, so clamping there changes nothing.
        let x = if x.is_nan() { 0.0 } else { x * scale }.clamp(-1.0, extent + 1.0);
        let x = match self.description.filter {
            Filter::Point => x,
            Filter::Linear => x - 0.5,
        };
        let (first, last) = (x.floor() as isize, axis.extent as isize - 1);
        let index = |i: isize| match axis.address_mode {
            AddressMode::Wrap => Some(i.rem_euclid(last + 1) as usize),
            AddressMode::Clamp | AddressMode::Mirror => Some(i.clamp(0, last) as usize),
            AddressMode::Border => (0..=last).contains(&i).then_some(i as usize),
        };
        Footprint {
            indices: [index(first), index(first + 1)],
            weight: ((x - x.floor()) * WEIGHT_STEPS).round() / WEIGHT_STEPS,
        }
    }

    /// Filters along the axes of `footprints`, in the row or plane with the number `outer`.
    fn blend(&self, footprints: &[Footprint], outer: Option<usize>, channel: usize) -> f64 {
        let Some((Footprint { indices, weight }, inner)) = footprints.split_last() else {
            return outer.map_or(0.0, |texel| self.read(texel, channel));
        };
        let extent = self.description.axes[inner.len()].extent;
        let at = |index: Option<usize>| {
            let within = outer.zip(index).map(|(outer, i)| outer * extent + i);
            self.blend(inner, within, channel)
        };
        match self.description.filter {
            Filter::Point => at(indices[0]),
            Filter::Linear => (1.0 - weight) * at(indices[0]) + weight * at(indices[1]),
        }
    }

    fn read(&self, texel: usize, channel: usize) -> f64 {
        let format = self.description.format;
        let offset = self.start + texel * format.size() + channel * format.channel.size();
        assert!(offset + format.channel.size() <= self.buffer.len);
        // SAFETY: the channel lies within the buffer, whose bytes are initialised.
        unsafe {
            let at = self.buffer.host().add(offset);
            match format.channel {
                Channel::U8 => f64::from(at.read()) / f64::from(u8::MAX),
                Channel::U16 => f64::from(at.cast::<u16>().read_unaligned()) / f64::from(u16::MAX),
                Channel::F32 => at.cast::<f32>().read_unaligned().into(),
            }
        }
    }
}
