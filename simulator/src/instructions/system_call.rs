//! The functions that the driver provides: `vprintf`, `__assertfail`, `malloc` and `free`.

use crate::FaultKind;
use crate::lanes::{each, first};
use crate::machine::{Context, Outcome};
use crate::printf;
use crate::program::{Decoder, Passed, Result};

/// Output beyond this is dropped, as it is when a GPU's buffer is full.
const MAX_OUTPUT_BYTES: usize = 64 << 20;

pub fn emit(d: &mut Decoder, name: &str, arguments: Vec<Passed>, results: Vec<Passed>) -> Result {
    let sizes = |values: &[Passed]| values.iter().map(|value| value.size()).collect::<Vec<_>>();
    match (name, &sizes(&arguments)[..], &sizes(&results)[..]) {
        ("vprintf", [8, 8], [4]) => d.effect(move |context, lanes| {
            each(lanes).try_for_each(|lane| {
                let [format, list] = context.arguments(&arguments, lane);
                let count = print(context, lane, format, list)?;
                context.give_result(&results, lane, count as u64);
                Ok(())
            })
        }),
        ("malloc", [8], [8]) => d.effect(move |context, lanes| {
            for lane in each(lanes) {
                let [size] = context.arguments(&arguments, lane);
                let address = context
                    .run
                    .program
                    .globals
                    .memory
                    .allocate_on_heap(size as usize);
                context.give_result(&results, lane, address.unwrap_or(0));
            }
            Ok(())
        }),
        ("free", [8], []) => d.effect(move |context, lanes| {
            each(lanes).try_for_each(|lane| match context.arguments(&arguments, lane) {
                [0] => Ok(()),
                [address] => {
                    let freed = context.run.program.globals.memory.free_on_heap(address);
                    freed.map_err(|error| context.illegal(lane, format!("`free`: {error}")))
                }
            })
        }),
        ("__assertfail", [8, 8, 4, 8, 8], []) => d.effect(move |context, lanes| {
            let lane = first(lanes);
            let [message, file, line, function] = context.arguments(&arguments, lane);
            let mut text = |address| string(context, lane, address, usize::MAX);
            let (message, place) = (
                text(message)?,
                format!("{}:{line}, in {}", text(file)?, text(function)?),
            );
            Err(context.fault(lane, FaultKind::Assertion { message, place }))
        }),
        _ => {
            return Err(format!(
                "`{name}` is not defined, and the simulator does not provide it"
            ));
        }
    }
    Ok(())
}

/// A C string, or its first `limit` bytes.
fn string(context: &mut Context, lane: usize, address: u64, limit: usize) -> Outcome<String> {
    if address == 0 {
        return Ok("(null)".into());
    }
    let mut bytes = Vec::new();
    while bytes.len() < limit {
        match context.peek(address.wrapping_add(bytes.len() as u64), 1, lane)? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// One thread's variadic arguments, each aligned to its size.
struct Arguments<'a, 'b> {
    context: &'a mut Context<'b>,
    lane: usize,
    next: u64,
    taken: i32,
}

impl printf::Arguments for Arguments<'_, '_> {
    type Error = Box<crate::Fault>;

    fn next(&mut self, size: usize) -> Outcome<u64> {
        let address = self.next.checked_next_multiple_of(size as u64).unwrap_or(0);
        self.next = address.wrapping_add(size as u64);
        self.taken += 1;
        self.context.peek(address, size, self.lane)
    }

    fn string(&mut self, address: u64, limit: usize) -> Outcome<String> {
        string(self.context, self.lane, address, limit)
    }
}

/// Returns how many arguments it took, as CUDA's `printf` does.
fn print(context: &mut Context, lane: usize, format: u64, list: u64) -> Outcome<i32> {
    if format == 0 {
        return Ok(-1);
    }
    let format = string(context, lane, format, usize::MAX)?;
    let mut arguments = Arguments {
        context,
        lane,
        next: list,
        taken: 0,
    };
    let text = printf::format(&format, &mut arguments)?;
    let mut output = arguments
        .context
        .run
        .output
        .lock()
        .expect("nothing panics under this lock");
    if output.len() < MAX_OUTPUT_BYTES {
        output.push_str(&text);
    }
    Ok(arguments.taken)
}
