//! Counters as JSON.

use super::{Counters, Counts};
use serde_json::{Value, json};

fn object(counts: &Counts) -> Value {
    json!({
        "instructions": counts.instructions,
        "thread_instructions": counts.thread_instructions,
        "active_lanes": counts.active_lanes(),
        "flops": counts.flops,
        "global_bytes_read": counts.global.bytes_read,
        "global_bytes_written": counts.global.bytes_written,
        "shared_bytes_read": counts.shared.bytes_read,
        "shared_bytes_written": counts.shared.bytes_written,
        "local_bytes_read": counts.local.bytes_read,
        "local_bytes_written": counts.local.bytes_written,
        "arithmetic_intensity": counts.arithmetic_intensity(),
        "global_requests": counts.global_requests,
        "sectors": counts.sectors,
        "sectors_per_request": counts.sectors_per_request(),
        "shared_requests": counts.shared_requests,
        "bank_conflicts": counts.bank_conflicts,
        "branches": counts.branches,
        "divergent_branches": counts.divergent_branches,
        "divergence": counts.divergence(),
    })
}

impl Counters {
    /// One object with the totals and ratios, and under `lines` the same for each `file` and `line`. A ratio whose
    /// denominator is zero is `null`, and so is the `file` of a line of the PTX itself.
    pub fn to_json(&self) -> Value {
        let lines = self.lines.iter().map(|line| {
            let mut value = object(&line.counts);
            value["file"] = json!(line.location.file);
            value["line"] = json!(line.location.line);
            value
        });
        let mut value = object(&self.total);
        value["kernel"] = json!(self.kernel);
        value["launches"] = json!(self.launches);
        value["threads"] = json!(self.threads);
        value["lines"] = lines.collect();
        value
    }
}
