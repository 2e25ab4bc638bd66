//! Windows over a slice, whose accesses are skipped at its borders, and other loops with limits of a special form.

use super::integer::{I32, Int, U32, USIZE};
use super::writer::{Slice, Writer};

impl Writer {
    pub fn window_loop(&mut self) -> String {
        match self.rng.u8(..14) {
            0..3 => self.around_centre(),
            3 => self.every_other(),
            4 | 5 => self.after_even_start(),
            6 | 7 => self.two_limits(),
            8 | 9 => self.doubling(),
            10 | 11 => self.triangle(),
            _ => self.loaded_ends(),
        }
    }

    /// An access at `centre + step`, which is skipped if that is outside the input. The test may be off by one.
    fn bordered(&mut self, slice: &Slice, ty: Int, centre: &str, step: &str) -> String {
        let (at, len) = (
            format!("{centre}.wrapping_add({step})"),
            Self::length(slice, ty),
        );
        let below = self.pick(&["<", "<", "<", "<", "<", "<="]);
        let test = match ty.is_signed() {
            true => format!("{at} >= 0 && {at} {below} {len}"),
            false => format!("{at} {below} {len}"),
        };
        format!(
            "if {test} {{\n{}}}\n",
            self.mix_load(slice, &ty.cast(&at, USIZE))
        )
    }

    /// Neighbours in a straight line, each behind its own test.
    pub fn bordered_neighbours(&mut self) -> String {
        let (ty, slice, name) = (self.ty, self.input(), self.fresh("t"));
        let (centre, width) = (USIZE.cast(&self.here(), ty), self.uniform(ty));
        let mut text = format!("let {name} = {centre};\n");
        for _ in 0..self.rng.u8(3..6) {
            let step = match self.one_in(3) {
                true => width.clone(),
                false => self.literal(ty),
            };
            let step = step + self.pick(&["", ".wrapping_neg()"]);
            text += &self.bordered(&slice, ty, &name, &step);
        }
        text
    }

    fn around_centre(&mut self) -> String {
        let (ty, slice) = (self.pick(&[I32, Int("isize")]), self.input());
        let (centre, radius) = (self.here(), self.trips(ty));
        let range = format!("-{radius}{}{radius}", self.pick(&["..=", "..=", ".."]));
        let own = self.pick(&[ty, ty, USIZE, U32]);
        self.over(&range, ty, |writer| {
            let step = writer.variable(own);
            writer.bordered(&slice, own, &USIZE.cast(&centre, own), &step)
        })
    }

    /// An access that depends on the low bits of the counter. LLVM then writes `k + 1` as `k | 1`, which is the same
    /// only where the access is made.
    fn every_other(&mut self) -> String {
        let (ty, slice) = (self.pick(&[U32, U32, I32, USIZE]), self.input());
        let ([start, end], (mask, step)) = (
            self.bounds(ty),
            self.pick(&[(1, 1), (1, 1), (3, 2), (2, 2)]),
        );
        self.over(&format!("{start}..{end}"), ty, |writer| {
            let counter = writer.variable(ty);
            let access = writer.bordered(&slice, ty, &counter, &step.to_string());
            format!("if {counter} & {mask} == 0 {{\n{access}}}\n")
        })
    }

    /// Like `every_other`, but LLVM hoists `start | 1` out of a loop in which another access depends on `start`.
    fn after_even_start(&mut self) -> String {
        let (ty, name, slice) = (
            self.pick(&[U32, U32, I32, USIZE]),
            self.fresh("t"),
            self.input(),
        );
        let (here, offset, count) = (
            USIZE.cast(&self.here(), ty),
            self.uniform(ty),
            self.trips(ty),
        );
        let text = self.over(&format!("0..{count}"), ty, |writer| {
            let counter = writer.scope.names.last().expect("the counter").0.clone();
            let [moving, fixed] = [&*counter, "1"].map(|step| {
                let index = writer.arithmetic(&name, '+', step);
                writer.mix_load(&slice, &ty.cast(&index, USIZE))
            });
            format!(
                "if (0x2d5b_u32 >> ({counter} & 15)) & 1 != 0 {{\n{moving}}} \
                 else if {name} & 1 == 0 {{\n{fixed}}}\n"
            )
        });
        format!("let {name} = ({here} & 63) + ({offset} & 3);\n{text}")
    }

    /// Either of two counters can end the loop.
    fn two_limits(&mut self) -> String {
        let (ty, [a, b]) = (self.ty, [(); 2].map(|()| self.fresh("k")));
        let [[from, to], [start, end]] = [(); 2].map(|()| self.bounds(ty));
        let loads = [&a, &b].map(|counter| {
            let datum = self.datum(&ty.cast(counter, USIZE));
            self.mix(&datum)
        });
        let head = match self.one_in(2) {
            true => format!("for ({a}, {b}) in ({from}..{to}).zip({start}..{end}) {{"),
            false => format!(
                "let mut {b} = {start};\nfor {a} in {from}..{to} {{ if {b} >= {end} {{ break; }} {b} += 1;"
            ),
        };
        format!("{head} tick(); \n{}}}\n", loads.concat())
    }

    /// A counter that doubles or halves between constants, as in a scan.
    fn doubling(&mut self) -> String {
        let (ty, counter, here) = (self.ty, self.fresh("k"), self.here());
        let most = self.pick(&[4, 9, 16, 64, 256, 256]);
        let (start, test, advance) = match self.rng.u8(..3) {
            0 => (most, "> 0".to_owned(), "/= 2"),
            1 => (self.pick(&[1, 3]), format!("<= {most}"), "<<= 1"),
            _ => (1, format!("< {most}"), "*= 2"),
        };
        let index = self.arithmetic(&here, '+', &ty.cast(&counter, USIZE));
        let datum = self.datum(&index);
        let mut body = self.mix(&datum);
        if !self.one_in(4) {
            self.declare(&counter, ty);
            let range = format!("0..{}", self.trips(ty));
            let range = self.pick(&[range, format!("0..{counter}")]);
            body += &self.over(&range, ty, |writer| writer.block(0));
        }
        format!(
            "let mut {counter} = {start}{ty};\nwhile {counter} {test} {{ tick(); \n{body}{counter} {advance};\n}}\n"
        )
    }

    /// A nest between constants, whose inner loop depends on the outer counter and indexes a local array.
    fn triangle(&mut self) -> String {
        let (size, here, [array, j, k]) = (
            self.rng.u8(4..=10),
            self.here(),
            ["t", "k", "k"].map(|it| self.fresh(it)),
        );
        let inner = match self.rng.u8(..4) {
            0 => format!("0..={j}"),
            1 => format!("{j} + 1..{size}"),
            2 => format!("(0..{j}).rev()"),
            _ => format!("0..{j}"),
        };
        let index = self.arithmetic(&here, '+', &k);
        let (datum, total) = (self.datum(&index), self.mix(&format!("{array}[{j}]")));
        format!(
            "let mut {array} = [1u32; {size}];\nfor {j} in 0..{size}usize {{\nfor {k} in {inner} {{\n\
             {array}[{j}] = {array}[{j}].wrapping_mul(3) ^ {array}[{k}].wrapping_add({datum} as u32);\n}}\n{total}}}\n"
        )
    }

    /// `step_by` between two `u32`s from memory, as when several threads share a row of a CSR matrix.
    fn loaded_ends(&mut self) -> String {
        let (ty, here) = (self.pick(&[USIZE, USIZE, USIZE, U32]), self.here());
        let [mut start, end] = self.row_bounds(ty);
        if self.one_in(3) {
            start = format!("{start} + {}", USIZE.cast(&format!("({here} % 4)"), ty));
        }
        let range = format!("({start}..{end}).step_by({})", self.pick(&[2, 3, 4, 32]));
        self.over(&range, ty, |writer| {
            let index = writer.here();
            let datum = writer.datum(&index);
            writer.mix(&datum)
        })
    }
}
