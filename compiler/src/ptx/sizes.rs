//! Has a specialised entry load its lengths and extents as 32 bits. `ptxas` then keeps each in one
//! register, and multiplies by it in one instruction.

/// Takes the entry `name`. The sizes are the 64-bit parameters that its conditions use whole, and each that is
/// narrowed adds one more.
pub fn narrow(text: &str, name: &str, conditions: &mut Vec<String>) -> String {
    let mut narrowed = |line: &str| {
        let load = line.trim_start().strip_prefix("ld.param.b64")?;
        let place = load
            .split_once(&format!("[{name}_param_"))?
            .1
            .strip_suffix("];")?;
        let (index, offset) = place.split_once('+').unwrap_or((place, "0"));
        let size = format!("Parameter({index}, {offset}, 8)");
        let mut uses = conditions
            .iter()
            .flat_map(|condition| condition.split(&size).skip(1));
        uses.find(|steps| !takes_a_field(steps))?;
        let fits = format!("{size}, Number({}), Less", 1u64 << 32);
        if !conditions.contains(&fits) {
            conditions.push(fits);
        }
        Some(format!("\tld.param.u32{load}"))
    };
    let lines = text
        .lines()
        .map(|line| narrowed(line).unwrap_or_else(|| line.to_owned()));
    lines.map(|line| line + "\n").collect()
}

/// Whether the steps after a parameter mask or shift it, as for one of several fields in a word.
fn takes_a_field(steps: &str) -> bool {
    let steps: Vec<_> = steps.split(", ").skip(1).take(2).collect();
    match steps[..] {
        [first, "And" | "Divide"] if first.starts_with("Number") => true,
        _ => steps.first().is_some_and(|first| first.starts_with("Wrap")),
    }
}
