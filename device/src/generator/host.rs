//! The host build generates no kernels, but checks the same code.

#[macro_export]
#[doc(hidden)]
macro_rules! entry_point {
    (fn $name:ident $parameters:tt $body:block) => {
        const _: () = {
            unsafe fn $name $parameters $body
            let _ = $name;
        };
    };
}

#[macro_export]
#[doc(hidden)]
macro_rules! describe {
    ($($nothing:tt)*) => {};
}

#[macro_export]
#[doc(hidden)]
macro_rules! shared_static {
    ($name:ident: $array:ty) => {
        static mut $name: ::core::mem::MaybeUninit<$array> = ::core::mem::MaybeUninit::uninit();
    };
}
