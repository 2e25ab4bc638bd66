//! rustc's own LLVM, followed by the link step of `warpsmith-build`.

#[macro_export]
#[doc(hidden)]
#[allow_internal_unstable(abi_ptx)]
macro_rules! entry_point {
    (fn $name:ident $parameters:tt $body:block) => {
        #[unsafe(export_name = concat!(module_path!(), "::", stringify!($name)))]
        unsafe extern "ptx-kernel" fn $name $parameters $body
    };
}

/// The link step moves whatever is in this section to constant memory.
#[macro_export]
#[doc(hidden)]
macro_rules! constant_static {
    ($item:item) => {
        #[unsafe(link_section = ".constant")]
        $item
    };
}
