//! The PTX that runs forms: one thread for each case, in blocks of one warp.

use crate::element::Element;
use crate::form::{Column, Form, Route};
use std::fmt::Write;

/// The architecture and the PTX version that a module targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The number in `.target`.
    pub architecture: u32,
    /// `.version`, as major and minor.
    pub version: (u32, u32),
}

impl Target {
    /// The latest architecture that the simulator has, and the first PTX with all its forms.
    pub const LATEST: Self = Self {
        architecture: 90,
        version: (8, 7),
    };
}

/// The largest cell of memory that a thread can have.
const CELL_BYTES: usize = 16;

fn register_type(column: Column) -> String {
    match column.element {
        Element::Predicate => "pred".into(),
        _ => format!("b{}", 8 * column.bytes()),
    }
}

fn declarations(form: &Form, ptx: &mut String) {
    for (letter, columns) in [('i', &form.inputs), ('o', &form.outputs)] {
        for (index, &(route, column)) in columns.iter().enumerate() {
            let _ = match route {
                Route::Register => write!(ptx, ".reg .{} {letter}{index}; ", register_type(column)),
                Route::Matrix => write!(ptx, ".reg .b64 {letter}{index}; "),
                Route::Cell { .. } if letter == 'i' => write!(ptx, ".reg .b64 cell; "),
                Route::Cell { .. } | Route::Carry => Ok(()),
            };
        }
    }
    for (letter, count, bytes) in &form.temporaries {
        let _ = write!(ptx, ".reg .b{} {letter}_<{count}>; ", 8 * bytes);
    }
}

fn header(target: Target) -> String {
    let (major, minor) = target.version;
    let architecture = target.architecture;
    format!(".version {major}.{minor}\n.target sm_{architecture}\n.address_size 64\n")
}

/// The smallest module that shows whether a form loads.
pub fn probe(form: &Form, target: Target) -> String {
    let mut ptx = header(target) + ".entry probe() { ";
    declarations(form, &mut ptx);
    ptx + &form.code + "; }"
}

/// Copies a cell. The lanes wait for each other, since some forms use their neighbours' cells.
fn copy(bytes: usize, from: (&str, &str), to: (&str, &str)) -> String {
    let (ty, value) = match bytes {
        CELL_BYTES => ("v2.b64".into(), "{low, high}"),
        _ => (format!("b{}", 8 * bytes), "low"),
    };
    let sync = "bar.warp.sync -1;";
    format!(
        "{sync} ld.{}.{ty} {value}, [{}]; st.{}.{ty} [{}], {value}; {sync}",
        from.0, from.1, to.0, to.1
    )
}

/// The address of the thread's value in each column, or of the warp's first for a matrix.
fn places(form: &Form, columns: &[(Route, Column)], buffer: &str, mut at: usize) -> Vec<String> {
    let place = |&(route, column): &(Route, Column)| {
        let start = at;
        at += form.cases() * column.bytes();
        match route {
            Route::Matrix => format!(
                "mad.wide.u32 #, first, {}, {buffer}; add.u64 #, #, {start};",
                column.bytes()
            ),
            _ => format!("{buffer}{}+{start}", column.bytes()),
        }
    };
    columns.iter().map(place).collect()
}

/// One form, whose columns start at these offsets in the two buffers.
fn block(form: &Form, input: usize, output: usize) -> String {
    let sources = places(form, &form.inputs, "from", input);
    let results = places(form, &form.outputs, "to", output);
    let (mut before, mut after) = (String::from("{ "), String::new());
    declarations(form, &mut before);
    // A cell of global memory is updated in place, where its result belongs.
    let global_cell = (form.outputs.iter().zip(&results))
        .find(|((route, _), _)| matches!(route, Route::Cell { .. }))
        .map_or("", |(_, place)| place);
    for (index, (&(route, column), from)) in form.inputs.iter().zip(&sources).enumerate() {
        let ty = register_type(column);
        before += &match route {
            Route::Register if column.element == Element::Predicate => {
                format!("ld.global.u8 word, [{from}]; setp.ne.u32 i{index}, word, 0;")
            }
            Route::Register => format!("ld.global.{ty} i{index}, [{from}];"),
            // The carry is the last input, so no other instruction comes between setting it and the form.
            Route::Carry => format!("ld.global.u8 word, [{from}]; add.cc.u32 word, word, -1;"),
            Route::Matrix => from.replace('#', &format!("i{index}")),
            Route::Cell { shared, generic } => {
                let (space, place) = if shared {
                    ("shared", "own")
                } else {
                    ("global", global_cell)
                };
                let convert = if generic {
                    format!("cvta.{space}.u64 cell, cell;")
                } else {
                    String::new()
                };
                let fill = copy(column.bytes(), ("global", from), (space, place));
                format!("{fill} mov.u64 cell, {place}; {convert}")
            }
        };
    }
    for (index, (&(route, column), to)) in form.outputs.iter().zip(&results).enumerate() {
        match route {
            Route::Register if column.element == Element::Predicate => {
                after += &format!("selp.u32 word, 1, 0, o{index}; st.global.u8 [{to}], word;");
            }
            Route::Register => {
                after += &format!("st.global.{} [{to}], o{index};", register_type(column))
            }
            Route::Carry => after += &format!("addc.u32 word, 0, 0; st.global.u8 [{to}], word;"),
            Route::Matrix => before += &to.replace('#', &format!("o{index}")),
            Route::Cell { shared: true, .. } => {
                after += &copy(column.bytes(), ("shared", "own"), ("global", to))
            }
            Route::Cell { shared: false, .. } => {}
        }
    }
    format!("{before}\n{};\n{after} }}\n", form.code)
}

/// A module whose kernel `forms` runs each form, for as many cases as it has threads. Its parameters
/// are the operands of all the forms in a row, and the room for their results.
pub fn module(forms: &[Form], target: Target) -> String {
    let (mut ptx, all_cells) = (header(target), 32 * CELL_BYTES);
    ptx += &format!(
        ".visible .entry forms(.param .u64 operands, .param .u64 results) {{
        .shared .align {CELL_BYTES} .b8 cells[{all_cells}];
        .reg .b32 word, lane, first, case; .reg .b64 low, high, own, from, to, from<17>, to<17>;
        ld.param.u64 from, [operands]; cvta.to.global.u64 from, from;
        ld.param.u64 to, [results]; cvta.to.global.u64 to, to;
        mov.u32 lane, %tid.x; mov.u32 first, %ctaid.x; shl.b32 first, first, 5; add.u32 case, first, lane;
        mov.u64 own, cells; mad.wide.u32 own, lane, {CELL_BYTES}, own;\n"
    );
    for bytes in [1, 2, 4, 8, 16] {
        for buffer in ["from", "to"] {
            let _ = writeln!(
                ptx,
                "mad.wide.u32 {buffer}{bytes}, case, {bytes}, {buffer};"
            );
        }
    }
    let (mut input, mut output) = (0, 0);
    for form in forms {
        ptx += &block(form, input, output);
        (input, output) = (input + form.input_bytes(), output + form.output_bytes());
    }
    ptx + "ret;\n}\n"
}
