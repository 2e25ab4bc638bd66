//! Rust-CUDA's `rustc_codegen_nvvm`, which takes its orders from `nvvm_internal` attributes.

#[macro_export]
#[doc(hidden)]
macro_rules! constant_static {
    ($item:item) => {
        #[nvvm_internal::addrspace(4)]
        $item
    };
}

/// The backend keeps no static for its own sake, but it keeps a function that is marked `used`. rustc generates that
/// function because a second static points at it.
#[macro_export]
#[doc(hidden)]
macro_rules! kept_static {
    (static $name:ident: $type:ty = $value:expr;) => {
        static $name: $type = $value;

        #[nvvm_internal::used]
        fn address() -> &'static $type {
            &$name
        }

        #[used]
        static GENERATED: fn() -> &'static $type = address;
    };
}
