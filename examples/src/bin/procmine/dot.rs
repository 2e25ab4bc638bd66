//! The directly-follows graph, in the language of Graphviz.

use warpsmith_examples::procmine::{OUTSIDE, Step};

use crate::names::visible;
use crate::study::Study;
use crate::summary::duration;

const HEAD: &str = r##"digraph process {
  node [shape=box, style="rounded,filled", fillcolor="#dce9f5", color="#35506b", fontname="Helvetica"];
  edge [color="#35506b", fontname="Helvetica", fontsize=10];
  start [shape=circle, label="", width=0.25, fillcolor="#35506b"];
  end [shape=doublecircle, label="", width=0.2, fillcolor="#35506b"];
"##;
/// The style of an edge that the model does not allow.
const FORBIDDEN: &str = r##", style=dashed, color="#c0392b", fontcolor="#c0392b""##;
/// The width of the busiest edge, in points.
const WIDEST: f64 = 4.0;
/// A name's line ends at the first space past this many characters, or at twice as many.
const LINE: usize = 30;

/// Writes the graph. Nodes are identified by number, so an activity's name needs escaping only as a label.
pub fn graph(study: &Study) -> String {
    let (mined, mut dot) = (&study.mined, HEAD.to_owned());
    let counts = mined.edges.iter().map(|edge| edge.count);
    let busiest = counts.fold(mined.cases.len() as u32, u32::max);
    let arrow = |from, to, count: u32, detail: &str| {
        let id = |activity, outside: &str| match activity {
            OUTSIDE => outside.to_owned(),
            _ => format!("n{activity}"),
        };
        let width = 1.0 + (WIDEST - 1.0) * f64::from(count) / f64::from(busiest);
        let style = if study.forbids(Step { from, to }) {
            FORBIDDEN
        } else {
            ""
        };
        let (from, to) = (id(from, "start"), id(to, "end"));
        format!("  {from} -> {to} [label=\" {count}{detail}\", penwidth={width:.1}{style}];\n")
    };
    for &(number, node) in &mined.nodes {
        let name = label(study.activity(number));
        dot += &format!("  n{number} [label=\"{name}\\n{}\"];\n", node.count);
        dot.extend((node.starts > 0).then(|| arrow(OUTSIDE, number, node.starts, "")));
        dot.extend((node.ends > 0).then(|| arrow(number, OUTSIDE, node.ends, "")));
    }
    for edge in &mined.edges {
        let mean = format!("\\n {}", duration(edge.mean));
        dot += &arrow(edge.from, edge.to, edge.count, &mean);
    }
    dot + "}\n"
}

/// Escapes `name` for use between quotes, where Graphviz interprets backslashes and HTML entities. It also breaks long
/// names, since Graphviz limits the length of a string and the width of a node.
fn label(name: &str) -> String {
    let (mut label, mut width) = (String::new(), 0);
    for c in visible(name).chars() {
        if width >= 2 * LINE || width >= LINE && label.ends_with(' ') {
            label += "\\n\" + \"";
            width = 0;
        }
        match c {
            '"' | '\\' => label.extend(['\\', c]),
            '&' => label += "&amp;",
            _ => label.push(c),
        }
        width += 1;
    }
    label
}
