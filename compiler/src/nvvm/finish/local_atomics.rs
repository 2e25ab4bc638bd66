//! Atomics in local variables.
//!
//! PTX has no atomic access to a thread's own memory, and needs none: no other thread can reach it. So
//! where an address is local, or turns out to be, the plain instructions stand in.

/// `line`, or what does the same for a local address too.
pub fn guard(line: &str) -> String {
    guarded(line.trim()).unwrap_or_else(|| format!("{line}\n"))
}

fn guarded(instruction: &str) -> Option<String> {
    let (name, operands) = instruction
        .strip_suffix(';')?
        .split_once(char::is_whitespace)?;
    let parts: Vec<_> = name.split('.').collect();
    let has = |words: &[&str]| {
        parts
            .iter()
            .any(|part| words.iter().any(|word| part.starts_with(word)))
    };
    let is_atomic = parts[0] == "atom"
        || matches!(parts[0], "ld" | "st") && has(&["relaxed", "acquire", "release"]);
    if !is_atomic || has(&["global", "shared", "v2", "v4"]) || operands.contains(';') {
        return None;
    }
    // Other types come only from inline PTX, whose author knows where the address points.
    let ty = parts.last().filter(|ty| {
        ty.starts_with(['b', 'u', 's']) && ty[1..].parse::<u8>().is_ok_and(|bits| bits <= 64)
    })?;
    let operands: Vec<_> = operands.split(',').map(str::trim).collect();
    let space = if has(&["local"]) { ".local" } else { "" };
    let (address, plain) = match (parts[0], &operands[..]) {
        ("ld", [to, address]) => (address, vec![format!("ld{space}.{ty} {to}, {address}")]),
        ("st", [address, value]) => (address, vec![format!("st{space}.{ty} {address}, {value}")]),
        (_, [to, address, values @ ..]) => {
            let change = match (parts[parts.len() - 2], values) {
                ("exch", [value]) => vec![format!("mov.{ty} %new, {value}")],
                ("cas", [expected, value]) => vec![
                    format!("setp.eq.{ty} %same, %old, {expected}"),
                    format!("selp.{ty} %new, {value}, %old, %same"),
                ],
                (operation @ ("add" | "and" | "or" | "xor" | "min" | "max"), [value]) => {
                    vec![format!("{operation}.{ty} %new, %old, {value}")]
                }
                _ => return None,
            };
            let load = format!("ld{space}.{ty} %old, {address}");
            let finish = [
                format!("st{space}.{ty} {address}, %new"),
                format!("mov.{ty} {to}, %old"),
            ];
            (
                address,
                [load].into_iter().chain(change).chain(finish).collect(),
            )
        }
        _ => return None,
    };
    let test = match space {
        "" => {
            let base = address
                .trim_matches(['[', ']'])
                .split('+')
                .next()
                .filter(|base| base.starts_with('%'))?;
            format!("isspacep.local %own, {base};\n\t@!%own {instruction}")
        }
        _ => "mov.pred %own, 1;".to_owned(),
    };
    let plain: String = plain
        .iter()
        .map(|step| format!("\t@%own {step};\n"))
        .collect();
    let bits = &ty[1..];
    Some(format!(
        "\t{{\n\t.reg .pred %own, %same;\n\t.reg .b{bits} %old, %new;\n\t{test}\n{plain}\t}}\n"
    ))
}
