//! Keeps the optimiser from moving what threads meet at.

use super::text::Function;

/// Forbids moving or copying any call to where fewer threads make it, since any might reach a barrier
/// or a shuffle. LLVM then lifts the mark from functions that it can see do not.
pub fn mark(function: &mut Function) {
    function.mark("convergent");
    // A direct call has the attributes of its callee. Inline assembly and pointers have none.
    function.rewrite(|line, _| {
        let call = line.code.strip_prefix("call ")?;
        let callee = call
            .split(' ')
            .find(|word| *word == "asm" || word.starts_with(['@', '%']) && word.contains('('));
        let is_direct = callee.is_some_and(|callee| callee.starts_with('@'));
        (!is_direct).then(|| line.with(&format!("{} convergent", line.code)))
    });
}

/// libNVVM drops the ordering of a read-modify-write, so spell it with fences.
pub fn keep_orderings(function: &mut Function) {
    function.rewrite(|line, _| {
        if !line.code.starts_with("atomicrmw ") && !line.code.starts_with("cmpxchg ") {
            return None;
        }
        // A compare-exchange ends with two, for success and for failure.
        let has = |ordering| line.code.rsplit(' ').take(2).any(|word| word == ordering);
        let fence =
            |kind| format!("call void asm sideeffect \"fence.{kind}.sys;\", \"~{{memory}}\"()\n");
        let before = match () {
            () if has("seq_cst") => fence("sc"),
            () if has("acq_rel") || has("release") => fence("acq_rel"),
            () => String::new(),
        };
        let acquires = has("seq_cst") || has("acq_rel") || has("acquire");
        let after = if acquires {
            fence("acq_rel")
        } else {
            String::new()
        };
        Some(format!("{before}{}\n{after}", line.with(&line.code)))
    });
}
