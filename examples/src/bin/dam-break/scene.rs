//! A tank and what is in it, as boxes in a CSV file.

use anyhow::{Context, Result, bail, ensure};
use warpsmith_examples::memory;
use warpsmith_examples::sheet::Sheet;

const COLUMNS: [&str; 7] = ["kind", "xmin", "xmax", "ymin", "ymax", "zmin", "zmax"];
/// The columns of a scene in two dimensions.
const FLAT: usize = 5;

pub struct Scene {
    pub dimensions: usize,
    pub tank: Block,
    pub water: Vec<Block>,
    pub solids: Vec<Block>,
}

/// A box of the scene.
pub struct Block {
    pub line: usize,
    /// Its two ends along each axis.
    pub ranges: Vec<[f64; 2]>,
}

impl Block {
    pub fn sides(&self) -> impl Iterator<Item = f64> {
        self.ranges.iter().map(|[low, high]| high - low)
    }

    fn holds(&self, other: &Self) -> bool {
        (self.ranges.iter().zip(&other.ranges))
            .all(|(own, other)| own[0] <= other[0] && other[1] <= own[1])
    }
}

impl Scene {
    pub fn parse(text: &str) -> Result<Self> {
        let sheet = Sheet::parse(text, &COLUMNS[..FLAT])?;
        let has_depth = sheet
            .optional_column("zmin")?
            .or(sheet.optional_column("zmax")?)
            .is_some();
        let names = &COLUMNS[1..if has_depth { COLUMNS.len() } else { FLAT }];
        let columns: Vec<_> = names
            .iter()
            .map(|name| sheet.column(name))
            .collect::<Result<_>>()?;
        let (numbers, kind) = (sheet.numbers(&columns)?, sheet.column("kind")?);
        memory::check_input(sheet.rows().len() * 5 * size_of::<Block>())?;

        let (mut tanks, mut water, mut solids) = (Vec::new(), Vec::new(), Vec::new());
        for (row, numbers) in sheet.rows().zip(numbers.chunks(names.len())) {
            let (line, ranges) = (row.line, numbers.as_chunks().0.to_vec());
            for ([low, high], names) in ranges.iter().zip(names.chunks(2)) {
                ensure!(
                    low < high,
                    "line {line}: `{}` is {low}, but must be less than `{}`, which is {high}",
                    names[0],
                    names[1]
                );
            }
            let blocks = match row.cell(kind).to_lowercase().as_str() {
                "tank" => &mut tanks,
                "water" => &mut water,
                "solid" => &mut solids,
                _ => bail!(
                    "line {line}: the kind is `{}`, but must be tank, water or solid",
                    row.cell(kind)
                ),
            };
            blocks.push(Block { line, ranges });
        }
        if let [first, second, ..] = &tanks[..] {
            bail!(
                "line {}: there is already a tank, in line {}",
                second.line,
                first.line
            );
        }
        let tank = tanks.pop().context("no row has the kind `tank`")?;
        ensure!(!water.is_empty(), "no row has the kind `water`");
        if let Some(block) = water.iter().chain(&solids).find(|block| !tank.holds(block)) {
            bail!("line {}: this box reaches outside the tank", block.line);
        }
        Ok(Self {
            dimensions: names.len() / 2,
            tank,
            water,
            solids,
        })
    }

    /// The height from the floor to the top of the water.
    pub fn height(&self) -> f64 {
        let up = self.dimensions - 1;
        let tops = self.water.iter().map(|block| block.ranges[up][1]);
        tops.fold(f64::MIN, f64::max) - self.tank.ranges[up][0]
    }
}
