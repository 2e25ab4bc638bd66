//! BLAKE3, from LLVM's library. Cargo does not optimise a build script, so a hash in Rust would be many times slower.
//!
//! On Windows, `LLVM-C.dll` does not export it, so the `blake3` crate is used there.

pub type Digest = [u8; 32];

pub struct Hasher(State);

#[cfg(windows)]
type State = blake3::Hasher;

/// Has room for `llvm_blake3_hasher`, which takes 1,912 bytes.
#[cfg(not(windows))]
struct State(Box<[u64; 512]>);

#[cfg(not(windows))]
impl State {
    fn new() -> Self {
        let mut state = Self(Box::new([0; 512]));
        llvm!(llvm_blake3_hasher_init(state.0.as_mut_ptr().cast()));
        state
    }

    fn update(&mut self, bytes: &[u8]) {
        let state = self.0.as_mut_ptr().cast();
        llvm!(llvm_blake3_hasher_update(
            state,
            bytes.as_ptr(),
            bytes.len()
        ));
    }

    fn finalize(&mut self) -> Digest {
        let (state, mut digest) = (self.0.as_mut_ptr().cast(), Digest::default());
        llvm!(llvm_blake3_hasher_finalize(
            state,
            digest.as_mut_ptr(),
            digest.len()
        ));
        digest
    }
}

impl Hasher {
    pub fn new() -> Self {
        Self(State::new())
    }

    /// Adds the items and their number, so that where one list ends and the next starts matters too.
    pub fn add<T: Bytes>(&mut self, items: &[T]) -> &mut Self {
        let len = size_of_val(items);
        self.0.update(&len.to_ne_bytes());
        // SAFETY: the items have no padding, so each of their bytes is initialised.
        self.0
            .update(unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), len) });
        self
    }

    #[allow(clippy::useless_conversion, reason = "the crate has a type of its own")]
    pub fn finish(&mut self) -> Digest {
        self.0.finalize().into()
    }

    /// The first 128 bits, in hexadecimal.
    pub fn finish_as_name(&mut self) -> String {
        let digest = self.finish();
        format!(
            "{:032x}",
            u128::from_le_bytes(*digest.first_chunk().expect("it has 32"))
        )
    }
}

/// A type with no padding.
pub trait Bytes {}
impl Bytes for u8 {}
impl Bytes for u32 {}
impl<T: Bytes, const N: usize> Bytes for [T; N] {}
