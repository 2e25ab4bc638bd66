//! Connects the panic path to a kernel's two hidden parameters, and to its cluster; see `passes::hidden`.

use warpsmith_abi::annotations::LEAVE_CLUSTER;
use warpsmith_abi::{HIDDEN_PARAMETERS, Options};
use warpsmith_ptx::{Item, ItemKind};

use super::entries::rename;
use crate::generator::HIDDEN_COPY;

/// Says of a name whether a kernel with these options really calls it. Only one with clusters leaves its cluster.
pub fn is_called_in(options: &Options) -> impl Fn(&str) -> bool {
    |name| name != LEAVE_CLUSTER || options.fixed_cluster().is_some()
}

/// Joins the `text` of each of a kernel's items.
pub fn connect(
    items: &[&Item],
    options: &Options,
    entry: &str,
    text: impl Fn(&Item) -> String,
) -> String {
    let loads = |text: &str| {
        HIDDEN_PARAMETERS
            .iter()
            .position(|name| text.contains(&format!("[{name}]")))
    };
    let has_copy = items
        .iter()
        .any(|item| item.kind == ItemKind::Function && loads(item.text).is_some());
    let mut joined = String::new();
    if has_copy {
        joined += &format!(".shared .align 8 .b8 {HIDDEN_COPY}[16];\n");
    }
    for item in items {
        let (text, is_entry) = (text(item), matches!(item.kind, ItemKind::Entry(_)));
        let mut store = (is_entry && has_copy).then(store_copy);
        for line in text.lines() {
            match loads(line).filter(|_| !is_entry) {
                Some(i) => {
                    let place = format!("{HIDDEN_COPY}+{}", 8 * i);
                    joined += &line
                        .replace("ld.param", "ld.relaxed.cta.shared")
                        .replace(HIDDEN_PARAMETERS[i], &place);
                }
                None => joined += line,
            }
            joined.push('\n');
            joined.extend(store.take_if(|_| line == "{"));
        }
    }
    if options.fixed_cluster().is_none() {
        return joined.replace(&format!("call {LEAVE_CLUSTER}, ();"), "");
    }
    // Its functions differ from those of the other kernels, so they need names of their own.
    let is_function = |name: &str| {
        items
            .iter()
            .any(|item| item.kind == ItemKind::Function && item.name == name)
    };
    rename(&format!(".func {LEAVE_CLUSTER}();\n{joined}"), |name| {
        is_function(name).then(|| format!("{name}${entry}"))
    })
}

fn store_copy() -> String {
    let stores = HIDDEN_PARAMETERS.iter().enumerate().map(|(i, name)| {
        format!("\tld.param.u64 %hidden, [{name}];\n\tst.relaxed.cta.shared.u64 [{HIDDEN_COPY}+{}], %hidden;\n", 8 * i)
    });
    format!(
        "\t{{\n\t.reg .b64 %hidden;\n{}\t}}\n",
        stores.collect::<String>()
    )
}
