//! The host build generates no kernels, but checks the same code.

#[macro_export]
#[doc(hidden)]
macro_rules! constant_static {
    ($item:item) => {
        $item
    };
}
