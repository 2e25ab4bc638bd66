//! The interpreter's state for one panic: what is known about memory, and the instructions added before the call.
//!
//! Each value of an interpreted function is represented by a value of the function that panics. A local variable of an
//! interpreted function gets an `alloca` that serves only as its name. Stores to it are remembered here and never
//! emitted, so the call can be replaced only if no remaining instruction needs that address.

use std::collections::HashSet;

use warpsmith_abi::message::{self, BEGIN, END, PARTS_BYTES, Part, RUN, Spec, WORD, WORDS};

use super::builders::OpenGroup;
use crate::llvm::{Module, Opcode, Value};

/// The most instructions to interpret for one panic. This limit is what ends loops and recursion.
const MOST_STEPS: usize = 5000;

/// A pointer, and a constant offset from it.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

impl Address {
    pub fn add(self, bytes: usize) -> Self {
        let offset = self.offset.wrapping_add(bytes as i64);
        Self { offset, ..self }
    }
}

/// Some bytes of memory.
#[derive(Clone, Copy)]
pub struct Extent(pub Address, pub usize);

impl Extent {
    fn bounds(self) -> (i128, i128) {
        let start = i128::from(self.0.offset);
        (start, start + self.1 as i128)
    }

    fn overlaps(self, other: Self) -> bool {
        let ((start, end), (other_start, other_end)) = (self.bounds(), other.bounds());
        self.0.base == other.0.base && start < other_end && other_start < end
    }

    fn contains(self, other: Self) -> bool {
        let ((start, end), (other_start, other_end)) = (self.bounds(), other.bounds());
        self.0.base == other.0.base && start <= other_start && other_end <= end
    }
}

pub struct Trace<'a> {
    pub module: &'a Module<'a>,
    /// The call that is being interpreted.
    pub site: Value,
    /// The writes to local variables, the latest last, each with its value if that is known.
    pub stores: Vec<(Extent, Option<Value>)>,
    /// The variables of the functions that were followed.
    pub variables: Vec<Value>,
    /// Inside an arm of a run-time branch: the index of the first of `variables` that may be written.
    pub case: Option<usize>,
    /// The memory that is safe to read whichever arm is taken.
    pub readable: Vec<Extent>,
    /// What stands for the `Formatter`, once the message has begun.
    pub formatter: Option<Value>,
    /// The options of the placeholder that is being formatted.
    pub spec: Spec,
    /// What has been written of the placeholder, field or case that is being formatted.
    pub parts: Vec<Part>,
    /// The builder that is taking fields.
    pub group: Option<OpenGroup>,
    /// The result of the call of `BEGIN`.
    record: Option<Value>,
    location: Option<Value>,
    words: usize,
    steps: usize,
}

impl<'a> Trace<'a> {
    /// Replaces `site` if it is a panic whose message the host can format, and says whether it has.
    pub fn replace(module: &'a Module<'a>, site: Value) -> bool {
        let original: HashSet<_> = site.block().instructions().into_iter().collect();
        let mut trace = Self {
            module,
            site,
            stores: stores_before(module, site),
            variables: Vec::new(),
            case: None,
            readable: Vec::new(),
            formatter: None,
            spec: Spec::PLAIN,
            parts: Vec::new(),
            group: None,
            record: None,
            location: None,
            words: 0,
            steps: 0,
        };
        let added = || {
            let instructions = site.block().instructions().into_iter().rev();
            instructions.filter(|instruction| !original.contains(instruction))
        };
        let is_followed = trace.follow_site().and_then(|()| trace.end()).is_some();
        let mut needs_variable = false;
        for instruction in added().filter(|instruction| instruction.callee().is_none()) {
            match instruction.is_used() {
                true => needs_variable |= trace.variables.contains(&instruction),
                false => instruction.erase(),
            }
        }
        let is_replaced = is_followed && !needs_variable;
        match is_replaced {
            true => site.erase(),
            false => added().for_each(Value::erase),
        }
        is_replaced
    }

    /// Counts an instruction, and fails after too many.
    pub fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MOST_STEPS).then_some(())
    }

    pub fn address(&self, pointer: Value) -> Address {
        let (base, offset) = self.module.split_address(pointer);
        Address { base, offset }
    }

    pub fn pointer(&self, address: Address) -> Value {
        match address.offset {
            0 => address.base,
            offset => (self.module).before(self.site).step(address.base, offset),
        }
    }

    pub fn new_variable(&mut self) -> Value {
        *self.variables.push_mut(
            self.module
                .add_variable(self.site, self.module.integer(8, 0)),
        )
    }

    /// Remembers a store. Fails unless it is to a local variable of an interpreted function.
    pub fn store(&mut self, address: Address, value: Value) -> Option<()> {
        let writable = &self.variables[self.case.unwrap_or(0)..];
        (writable.contains(&address.base) && self.formatter != Some(address.base)).then(|| {
            let extent = Extent(address, self.module.stored_bytes(value));
            self.stores.push((extent, Some(value)));
        })
    }

    /// The value at `address`, in the type of `like`.
    pub fn load(&self, address: Address, like: Value, align: u32) -> Option<Value> {
        let module = self.module;
        let wanted = Extent(address, module.stored_bytes(like));
        let latest = (self.stores.iter()).rfind(|(stored, _)| stored.overlaps(wanted));
        if let Some(&(stored, Some(value))) = latest
            && stored.contains(wanted)
            && stored.1 == wanted.1
            && let Some(value) = self.convert(value, like)
        {
            return Some(value);
        }
        if self.variables.contains(&address.base) {
            return None;
        }
        if let Some(value) = self.load_constant(wanted) {
            return self.convert(value, like);
        }
        // The load will run whichever arm is taken, and a pointer in another variant of an enum may be invalid.
        let is_readable = || self.readable.iter().any(|known| known.contains(wanted));
        (self.case.is_none() || is_readable())
            .then(|| module.load(self.site, self.pointer(address), like, align))
    }

    pub fn load_pointer(&self, address: Address) -> Option<Value> {
        self.load(address, self.module.null_pointer(), 8)
    }

    /// An integer of up to 8 bytes, which is aligned to its size.
    pub fn load_integer(&self, address: Address, bytes: usize) -> Option<Value> {
        let like = self.module.integer(bytes as u32 * 8, 0);
        self.load(address, like, bytes as u32)
    }

    /// The bytes from `address` to the end of the constant that it is in.
    pub fn constant_bytes(&self, address: Address) -> Option<Vec<u8>> {
        let global = Some(address.base).filter(|base| base.is_global() && base.is_unwritten())?;
        let contents = (self.module.contents(global)).filter(|all| all.pointers.is_empty())?;
        Some(
            (contents
                .bytes
                .get(usize::try_from(address.offset).ok()?..)?)
            .to_vec(),
        )
    }

    pub fn constant_text(&self, start: Value, len: Value) -> Option<String> {
        let len = len.constant()? as usize;
        if len == 0 {
            return Some(String::new());
        }
        let bytes = self.constant_bytes(self.address(start))?;
        String::from_utf8(bytes.get(..len)?.to_vec()).ok()
    }

    fn load_constant(&self, Extent(address, len): Extent) -> Option<Value> {
        let global = Some(address.base).filter(|base| base.is_global() && base.is_unwritten())?;
        let (contents, start) = (
            self.module.contents(global)?,
            usize::try_from(address.offset).ok()?,
        );
        let mut pointers = contents.pointers.iter();
        if let Some(&(at, target)) = pointers.find(|(at, _)| start < at + 8 && *at < start + len) {
            return (at == start && len == 8).then_some(target);
        }
        let mut bytes = [0; 8];
        (bytes.get_mut(..len)?).copy_from_slice(contents.bytes.get(start..start + len)?);
        (len > 0).then(|| {
            self.module
                .integer(len as u32 * 8, u64::from_le_bytes(bytes))
        })
    }

    /// The result of loading the type of `like` from where `value`, of the same size, was stored.
    fn convert(&self, value: Value, like: Value) -> Option<Value> {
        let bits = |value: Value| {
            let of_pointer = (value.is_pointer() && value.is_generic()).then_some(64);
            value.integer_bits().or(value.float_bits()).or(of_pointer)
        };
        let has_integer = value.integer_bits().or(like.integer_bits()).is_some();
        match value.is_same_type(like) {
            true => Some(value),
            false => (has_integer && bits(value) == bits(like))
                .then(|| self.module.reinterpret(self.site, value, like)),
        }
    }

    /// Starts the report, and makes the `Formatter`.
    pub fn begin(&mut self, location: Value) -> Option<()> {
        self.record = Some(self.call(BEGIN, &[])?);
        self.location = Some(location);
        self.formatter = Some(self.new_variable());
        Some(())
    }

    /// The number that the next word will have.
    pub fn next_word(&self) -> u16 {
        self.words as u16
    }

    /// Sends an integer of up to 64 bits to the host, and gives the number of its word.
    pub fn send_word(&mut self, value: Value) -> Option<u16> {
        // The fields of an enum's inactive variant may be undefined.
        self.send(WORD, &[self.module.before(self.site).freeze(value)])
    }

    /// Sends `count` elements from `start`, and gives the number of the word that says where they are.
    pub fn send_run(&mut self, start: Value, count: Value, element_bytes: usize) -> Option<u16> {
        let size = self.module.integer(64, element_bytes as u64);
        // Not inside an arm: the elements would be read, and take room, whichever arm is taken.
        self.case.is_none().then_some(())?;
        self.send(RUN, &[start, count, size])
    }

    fn send(&mut self, helper: &str, arguments: &[Value]) -> Option<u16> {
        let word = (self.words < WORDS).then_some(self.next_word())?;
        self.words += 1;
        let first = [self.record?, self.module.integer(64, word)];
        self.call(helper, &[&first, arguments].concat())?;
        Some(word)
    }

    fn end(&mut self) -> Option<Value> {
        let parts = message::encode(std::mem::take(&mut self.parts));
        let len =
            (parts.len() <= PARTS_BYTES).then(|| self.module.integer(64, parts.len() as u64))?;
        self.call(
            END,
            &[
                self.record?,
                self.location?,
                self.module.add_constant(&parts),
                len,
            ],
        )
    }

    fn call(&self, helper: &str, arguments: &[Value]) -> Option<Value> {
        let helper = self.module.function(helper)?;
        Some(self.module.call_before(self.site, helper, arguments))
    }
}

/// Whether it is a call that only tells the optimiser something.
pub fn is_hint(instruction: Value) -> bool {
    let hints = [
        "llvm.lifetime.",
        "llvm.assume",
        "llvm.experimental.noalias.",
    ];
    let callee = instruction.callee().map(Value::name);
    callee.is_some_and(|name| hints.iter().any(|hint| name.starts_with(hint)))
}

/// The stores to local variables on the only path to `site`, going back until anything else might write memory.
fn stores_before(module: &Module, site: Value) -> Vec<(Extent, Option<Value>)> {
    /// Each `{:width$}` has a check, and so ends a block.
    const MOST_BLOCKS: usize = 16;
    let earlier = |end: &Value| match end.branches_here()[..] {
        [branch] => Some(branch),
        _ => None,
    };
    let ends = std::iter::successors(Some(site), earlier).take(MOST_BLOCKS);
    let backwards = ends.flat_map(|end| {
        let instructions = end.block().instructions().into_iter().rev();
        instructions.skip_while(move |&other| other != end).skip(1)
    });
    let mut stores = Vec::new();
    for instruction in backwards {
        let callee = instruction.callee().map(Value::name);
        let (pointer, bytes, value) = match (instruction.opcode(), callee) {
            (Opcode::Store, _) if instruction.is_plain_access() => {
                let value = instruction.operand(0);
                (
                    instruction.operand(1),
                    module.stored_bytes(value),
                    Some(value),
                )
            }
            // rustc copies the padding of an argument that is a width.
            (_, Some(name)) if name.starts_with("llvm.memcpy.") => {
                match instruction.operand(2).constant() {
                    Some(bytes) => (instruction.operand(0), bytes as usize, None),
                    None => break,
                }
            }
            (Opcode::Store | Opcode::AtomicRmw | Opcode::CompareExchange, _) => break,
            (_, Some(_)) if !is_hint(instruction) => break,
            _ => continue,
        };
        let (base, offset) = module.split_address(pointer);
        if !matches!(base.opcode(), Opcode::Alloca) {
            break;
        }
        stores.push((Extent(Address { base, offset }, bytes), value));
    }
    stores.reverse();
    stores
}
