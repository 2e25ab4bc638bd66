//! BLAKE3, from LLVM's library. Cargo does not optimise a build script, so a hash in Rust would be many times slower.

pub type Digest = [u8; 32];

/// Has room for `llvm_blake3_hasher`, which takes 1,912 bytes.
pub struct Hasher(Box<[u64; 512]>);

impl Hasher {
    pub fn new() -> Self {
        let mut hasher = Self(Box::new([0; 512]));
        llvm!(llvm_blake3_hasher_init(hasher.0.as_mut_ptr().cast()));
        hasher
    }

    /// Adds the items and their number, so that where one list ends and the next starts matters too.
    pub fn add<T: Bytes>(&mut self, items: &[T]) -> &mut Self {
        let (state, len) = (self.0.as_mut_ptr().cast(), size_of_val(items));
        llvm!(llvm_blake3_hasher_update(
            state,
            (&raw const len).cast(),
            size_of::<usize>()
        ));
        llvm!(llvm_blake3_hasher_update(state, items.as_ptr().cast(), len));
        self
    }

    pub fn finish(&mut self) -> Digest {
        let mut digest = Digest::default();
        llvm!(llvm_blake3_hasher_finalize(
            self.0.as_mut_ptr().cast(),
            digest.as_mut_ptr(),
            digest.len()
        ));
        digest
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
