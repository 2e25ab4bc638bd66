//! Includes what `warpsmith_build::kernels()` left for a kernel; see `warpsmith_abi::embedding`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;
use warpsmith_abi::embedding::{
    CULPRIT_FILE, DOUBTS_FILE, DeBin, FAILURE_FILE, FOLDER_VARIABLE, Listed, NO_PROGRAMS_HELP,
    NO_PROGRAMS_VARIABLE, PROGRAMS_VARIABLE, TextFile, list_file,
};

use crate::agreement;

/// An expression for the kernel's `Option<Embedded>`, which is `None` unless its library ships it. It needs the constant `__PATH`.
pub fn kernel(name: &Ident) -> TokenStream {
    if env::var_os("WARPSMITH_NO_PTX").is_some() {
        return nothing();
    }
    if env::var_os(PROGRAMS_VARIABLE).is_none() {
        let message = "nothing builds this kernel for the GPU; add `warpsmith-build` to `[build-dependencies]`, and a `build.rs` with `fn main() { warpsmith_build::kernels(); }`";
        return quote_spanned!(name.span()=> ::core::compile_error!(#message));
    }
    let not_shipped = quote!(::core::option::Option::None);
    let Some(folder) = shipped_folder() else {
        return not_shipped;
    };
    let folder = PathBuf::from(folder);
    if let Ok(failure) = fs::read_to_string(folder.join(FAILURE_FILE)) {
        let culprit = fs::read_to_string(folder.join(CULPRIT_FILE)).ok();
        let own_crate = env::var("CARGO_CRATE_NAME").ok();
        return match culprit.filter(|path| path.split("::").next() == own_crate.as_deref()) {
            Some(culprit) => report_at_culprit(name, &culprit, &failure),
            None => report_late(name, &failure),
        };
    }
    // The comparison of the two builds is the same for every kernel of a package, so make it only once.
    static COMPARED: Once = Once::new();
    let mut difference = None;
    COMPARED.call_once(|| {
        difference =
            read(&folder.join(DOUBTS_FILE)).and_then(|doubts| agreement::difference(&doubts))
    });
    if let Some(difference) = difference {
        return report_late(name, &difference);
    }
    let list = folder.join(list_file(&name.unraw().to_string()));
    let Some(namesakes) = read::<Vec<Listed>>(&list) else {
        return not_shipped;
    };
    let namesakes = namesakes.iter().map(|listed| embedded(&folder, listed));
    quote!(::warpsmith::__private::Embedded::find(&[#(#namesakes),*], __PATH))
}

/// The folder of the kernels that the crate being compiled ships. Only a `no_std` library has one.
fn shipped_folder() -> Option<OsString> {
    // Cargo sets the first for binaries and examples, and the second for tests and benchmarks.
    let is_library = ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"].map(env::var_os) == [None, None];
    env::var_os(FOLDER_VARIABLE).filter(|_| is_library)
}

/// An item that fails the build, if this kernel would be compiled when its program is linked and the target's linker
/// does not allow that.
pub fn refuse_if_unlinkable(name: &Ident) -> Option<TokenStream> {
    let why = env::var(NO_PROGRAMS_VARIABLE)
        .ok()
        .filter(|_| shipped_folder().is_none())?;
    let report = report_late(name, &format!("{why}\n{NO_PROGRAMS_HELP}"));
    Some(quote!(const _: ::core::option::Option<::warpsmith::__private::Embedded> = #report;))
}

fn read<T: DeBin>(file: &Path) -> Option<T> {
    T::deserialize_bin(&fs::read(file).ok()?).ok()
}

fn nothing() -> TokenStream {
    quote!(::core::option::Option::Some(
        ::warpsmith::__private::Embedded::NOTHING
    ))
}

fn embedded(
    folder: &Path,
    Listed {
        path,
        images,
        texts,
    }: &Listed,
) -> TokenStream {
    let images = folder.join(images).display().to_string();
    let texts = texts.iter().map(|TextFile { name, is_shared }| {
        let file = folder.join(name).display().to_string();
        match is_shared {
            true => shared_text(file),
            false => quote!(::warpsmith::__private::Text::Own(
                ::core::include_str!(#file)
            )),
        }
    });
    quote! {
        ::warpsmith::__private::Embedded {
            path: #path,
            images: ::core::include_bytes!(#images),
            texts: &[#(#texts),*],
        }
    }
}

/// An expression for PTX that several kernels share. They cannot refer to it by a path, since any module may be
/// private. So they use a linker symbol, which the first kernel to be expanded defines.
fn shared_text(file: String) -> TokenStream {
    static DEFINED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&file);
    let function = format_ident!("warpsmith_ptx_{hash:016x}");
    // A crate's unit tests can be linked with the crate itself.
    let [symbol, in_tests] = ["", "_in_tests"].map(|end| format!("{function}{end}"));
    let is_first = DEFINED
        .lock()
        .is_ok_and(|mut defined| defined.insert(file.clone()));
    let definition = is_first.then(|| {
        quote! {
            #[cfg_attr(not(test), unsafe(export_name = #symbol))]
            #[cfg_attr(test, unsafe(export_name = #in_tests))]
            #[inline(never)]
            fn text() -> &'static str {
                ::core::include_str!(#file)
            }
        }
    });
    quote! {{
        #definition
        unsafe extern "Rust" {
            #[cfg_attr(test, link_name = #in_tests)]
            safe fn #function() -> &'static str;
        }
        ::warpsmith::__private::Text::Shared(#function)
    }}
}

/// Fails the build with the GPU's errors, but only when code is generated. Most mistakes fail on the
/// host too, and rustc then stops earlier with its own report, which is the one that editors show.
fn report_late(name: &Ident, failure: &str) -> TokenStream {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    if REPORTED.swap(true, Ordering::Relaxed) {
        return nothing();
    }
    failing_if(quote!(true), name, failure)
}

/// Like `report_late`, for errors that were caused by the kernel whose path is `culprit`. They are reported at that
/// kernel.
fn report_at_culprit(name: &Ident, culprit: &str, failure: &str) -> TokenStream {
    let embedded = quote!(::warpsmith::__private::Embedded);
    let is_culprit = quote!(#embedded::find(&[#embedded { path: #culprit, ..#embedded::NOTHING }], __PATH).is_some());
    let check = failing_if(is_culprit, name, failure);
    // Nothing defines the function. So no program links, even if a `cfg` hides the culprit from the host.
    quote! {{
        unsafe extern "Rust" {
            safe fn a_kernel_does_not_build_for_the_gpu();
        }
        #[used]
        static UNDEFINED: fn() = a_kernel_does_not_build_for_the_gpu;
        #check
    }}
}

fn failing_if(condition: TokenStream, name: &Ident, failure: &str) -> TokenStream {
    let nothing = nothing();
    let fail = quote_spanned!(name.span()=> const { ::core::assert!(!FAILS, "{}", FAILURE) });
    quote! {{
        const FAILS: bool = #condition;
        const FAILURE: &str = #failure;
        fn gpu_build<T>() {
            #fail
        }
        #[used]
        static GENERATED: fn() = gpu_build::<()>;
        #nothing
    }}
}
