//! Connects the panic path to a kernel's two hidden parameters.
//!
//! `warpsmith-device` loads them by fixed names. In an entry those become the parameters' own, which
//! costs nothing until a thread panics. A function that was not inlined cannot see them, so a kernel
//! that reaches one starts by copying them to shared memory.

use super::description::KERNEL_MARK;
use super::items::{self, Item, Kind};

/// The last two parameters of every kernel, in order.
const HIDDEN: [&str; 2] = ["warpsmith_fault_record", "warpsmith_launch_tag"];
/// Their copy in shared memory. Every thread stores the same values there, so the accesses are
/// atomic and need no barrier.
const COPY: &str = "warpsmith_hidden_parameters";

/// Declares the copy, right after the header. Only modules that use it keep it.
pub fn declare_copy(items: &mut Vec<Item>) {
    let header = items
        .iter()
        .take_while(|item| item.kind == Kind::Header)
        .count();
    let copy = Item {
        kind: Kind::Variable,
        name: COPY.to_owned(),
        text: format!(".shared .align 8 .b8 {COPY}[16];\n"),
    };
    items.insert(header, copy);
}

pub fn connect(items: &mut [Item]) {
    for item in items.iter_mut() {
        match item.kind {
            Kind::Entry => name_hidden_parameters(item),
            Kind::Function => item.text = item.text.lines().map(load_from_copy).collect(),
            _ => {}
        }
    }
    for (entry, needed) in items::needs(items) {
        let uses_copy =
            |&i: &usize| items[i].kind == Kind::Function && items[i].text.contains(COPY);
        if needed.iter().any(uses_copy) {
            let text = &mut items[entry].text;
            *text = text.replacen(KERNEL_MARK, &format!("{}\t{KERNEL_MARK}", store_copy()), 1);
        }
    }
}

fn name_hidden_parameters(entry: &mut Item) {
    let head = entry.text.split('{').next().unwrap_or_default();
    let prefix = format!("{}_param_", entry.name);
    let parameters: Vec<_> = (items::names(head).filter(|name| name.starts_with(&prefix)))
        .map(str::to_owned)
        .collect();
    for (parameter, name) in parameters.iter().rev().zip(HIDDEN.iter().rev()) {
        entry.text = items::rename(&entry.text, parameter, name);
    }
}

fn load_from_copy(line: &str) -> String {
    match HIDDEN
        .iter()
        .position(|name| line.contains(&format!("[{name}]")))
    {
        Some(i) => {
            (line.replace("ld.param", "ld.relaxed.cta.shared"))
                .replace(HIDDEN[i], &format!("{COPY}+{}", 8 * i))
                + "\n"
        }
        None => format!("{line}\n"),
    }
}

fn store_copy() -> String {
    let stores = HIDDEN.iter().enumerate().map(|(i, name)| {
        format!(
            "\tld.param.u64 %hidden, [{name}];\n\tst.relaxed.cta.shared.u64 [{COPY}+{}], %hidden;\n",
            8 * i
        )
    });
    format!(
        "{{\n\t.reg .b64 %hidden;\n{}\t}}\n",
        stores.collect::<String>()
    )
}
