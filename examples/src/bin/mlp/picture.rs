//! Draws a network's results: over the plane if it has two inputs, and otherwise as a table of colours.

use anyhow::{Context, Result};
use tiny_skia::{
    Color, FillRule, FilterQuality, Paint, PathBuilder, Pattern, Pixmap, Rect, SpreadMode,
    Transform,
};
use warpsmith_examples::picture::{self, shade};
use warpsmith_kernels::neural_compute::Network;

use crate::rows::largest;

const SIDE: usize = 720;
/// More points than this would hide the map.
const MOST_POINTS: usize = 3000;
/// The room around the points, as a share of their span.
const MARGIN: f64 = 0.06;

/// A PNG. `map` is the number of places along each side at which the plane is sampled.
pub fn draw(network: &mut Network, inputs: &[f32], results: &[f32], map: usize) -> Result<Vec<u8>> {
    picture::png(&[match network.inputs() {
        2 => plane(network, inputs, results, map)?,
        _ => table(results, network.outputs())?,
    }])
}

/// The first input goes right, and the second up. The rows are dots on a map of the network's answers.
fn plane(network: &mut Network, inputs: &[f32], results: &[f32], map: usize) -> Result<Pixmap> {
    let axes = [0, 1].map(|k| Span::of(inputs.iter().copied().skip(k).step_by(2)));
    let along = |i: usize| (i as f64 + 0.5) / map as f64 * (1.0 + 2.0 * MARGIN) - MARGIN;
    let place = |i| [axes[0].at(along(i % map)), axes[1].at(1.0 - along(i / map))];
    let places: Vec<_> = (0..map * map).flat_map(place).collect();
    let answers = network
        .infer(&places)
        .context("cannot map the plane around the rows")?;

    let width = network.outputs();
    let strengths = Span::of(
        answers
            .chunks(width)
            .chain(results.chunks(width))
            .map(strength),
    );
    let background = picture::paint([map as u32; 2], |column, row| {
        let outputs = &answers[(row as usize * map + column as usize) * width..][..width];
        let share = strengths.share(strength(outputs));
        match width {
            1 => shade(colorous::VIRIDIS, share),
            _ => class(largest(outputs), 0.55 * share as f32),
        }
    })?;
    let mut frame = picture::paint([SIDE as u32; 2], |_, _| Color::WHITE)?;
    let (zoom, unmoved) = (SIDE as f32 / map as f32, Transform::identity());
    let shader = Pattern::new(
        background.as_ref(),
        SpreadMode::Pad,
        FilterQuality::Bilinear,
        1.0,
        Transform::from_scale(zoom, zoom),
    );
    let all =
        Rect::from_xywh(0.0, 0.0, SIDE as f32, SIDE as f32).context("the picture is empty")?;
    frame.fill_rect(
        all,
        &Paint {
            shader,
            ..Paint::default()
        },
        unmoved,
        None,
    );

    let rows = inputs.chunks(2).zip(results.chunks(width));
    // The points to draw are chosen by the fractional parts of multiples of the golden ratio. Taking every nth point
    // could miss a whole class, if the classes take turns.
    let drawn = MOST_POINTS as f64 / rows.len() as f64;
    for (_, (point, outputs)) in rows
        .enumerate()
        .filter(|(i, _)| (*i as f64 * 0.618034).fract() < drawn)
    {
        let shares = [axes[0].share(point[0]), 1.0 - axes[1].share(point[1])];
        let [x, y] =
            shares.map(|share| ((share + MARGIN) / (1.0 + 2.0 * MARGIN)) as f32 * SIDE as f32);
        let colour = match width {
            1 => shade(colorous::VIRIDIS, strengths.share(outputs[0])),
            _ => class(largest(outputs), 1.0),
        };
        for (radius, colour) in [(3.0, Color::WHITE), (2.2, colour)] {
            let dot =
                PathBuilder::from_circle(x, y, radius).context("a point is off the picture")?;
            let mut paint = Paint::default();
            paint.set_color(colour);
            frame.fill_path(&dot, &paint, FillRule::Winding, unmoved, None);
        }
    }
    Ok(frame)
}

/// The rows go down, and the outputs across. A pixel that covers several shows their mean.
fn table(results: &[f32], width: usize) -> Result<Pixmap> {
    let span = Span::of(results.iter().copied());
    let covered = |pixel: u32, count: usize| {
        let start = pixel as usize * count / SIDE;
        start..((pixel as usize + 1) * count / SIDE).max(start + 1)
    };
    picture::paint([SIDE as u32; 2], |x, y| {
        let (rows, columns) = (covered(y, results.len() / width), covered(x, width));
        let count = rows.len() * columns.len();
        let cells = rows.flat_map(|row| &results[row * width..][columns.clone()]);
        shade(
            colorous::VIRIDIS,
            cells.map(|&cell| span.share(cell)).sum::<f64>() / count as f64,
        )
    })
}

/// How sure a row's result is: its only output, or else the lead of the largest output over the next.
fn strength(outputs: &[f32]) -> f32 {
    let best = largest(outputs);
    let others = outputs[..best].iter().chain(&outputs[best + 1..]);
    // Halved, so that the difference cannot overflow.
    others
        .copied()
        .reduce(f32::max)
        .map_or(outputs[best], |next| 0.5 * outputs[best] - 0.5 * next)
}

/// The colour of a class, from white at 0 to full at 1.
fn class(index: usize, depth: f32) -> Color {
    let colour = colorous::CATEGORY10[index % colorous::CATEGORY10.len()].into_array();
    let [red, green, blue] = colour.map(|full| (255.0 - depth * f32::from(255 - full)) as u8);
    Color::from_rgba8(red, green, blue, u8::MAX)
}

/// The range of some numbers. If they are all the same, it is a range around that.
struct Span {
    low: f64,
    size: f64,
}

impl Span {
    fn of(numbers: impl Iterator<Item = f32>) -> Self {
        let widen = |[low, high]: [f64; 2], x: f32| [low.min(x.into()), high.max(x.into())];
        match numbers.fold([f64::MAX, f64::MIN], widen) {
            [low, high] if low < high => Self {
                low,
                size: high - low,
            },
            [low, _] => Self {
                low: low - 1.0,
                size: 2.0,
            },
        }
    }

    fn share(&self, number: f32) -> f64 {
        (f64::from(number) - self.low) / self.size
    }

    fn at(&self, share: f64) -> f32 {
        (self.low + share * self.size) as f32
    }
}
