//! The part of an error enum that every family shares.

/// Declares a family's `Error`, whose first variant is `Device`. Each of its own variants has a message, as `thiserror`
/// takes it. Macro hygiene hides the shorthand `.0` from a message's arguments, so use `#[error(fmt = ..)]` for that.
///
/// A family that is built on another ends with `wraps Variant(family);`. That adds a variant for the other family's
/// errors, and a conversion for `?`. The conversion keeps a failure of the device as `Device`, so a caller finds it in
/// one place, however deep it arose.
macro_rules! family_error {
    (
        $(#[$doc:meta])*
        pub enum Error { $($variants:tt)* }
        $($(#[$wrapper_doc:meta])* wraps $wrapper:ident($family:ident);)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, thiserror::Error)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the messages say what the fields are")]
        pub enum Error {
            /// The device refused a call, or failed.
            #[error(transparent)]
            Device(#[from] warpsmith::Error),
            $(
                $(#[$wrapper_doc])*
                #[error(transparent)]
                $wrapper($crate::$family::Error),
            )?
            $($variants)*
        }

        $(impl From<$crate::$family::Error> for Error {
            fn from(error: $crate::$family::Error) -> Self {
                match error {
                    $crate::$family::Error::Device(error) => Self::Device(error),
                    other => Self::$wrapper(other),
                }
            }
        })?
    };
}

pub(crate) use family_error;
