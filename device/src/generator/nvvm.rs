//! Rust-CUDA's `rustc_codegen_nvvm`, which takes its orders from `nvvm_internal` attributes.

/// The entry keeps its mangled name, since libNVVM takes no `::` in one. The static makes rustc
/// generate it, and `used` makes the backend keep it visible.
///
/// Each slot is a tuple of one. The backend has rules of its own for structs, by which an empty one
/// is still a parameter; a tuple is passed as the stock generator passes its contents.
#[macro_export]
#[doc(hidden)]
macro_rules! entry_point {
    (fn $name:ident ($($parameter:ident: $type:ty,)*) $body:block) => {
        #[nvvm_internal::kernel]
        #[nvvm_internal::used]
        unsafe extern "C" fn $name($(($parameter,): ($type,)),*) $body

        #[used]
        static __ENTRY: unsafe extern "C" fn($(($type,)),*) = $name;
    };
}

#[macro_export]
#[doc(hidden)]
macro_rules! constant_static {
    ($item:item) => {
        #[nvvm_internal::addrspace(4)]
        $item
    };
}
