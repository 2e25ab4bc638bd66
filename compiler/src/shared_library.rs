//! Opens the compilers that come as shared libraries.

use std::path::Path;

use libloading::Library;

/// Opens LLVM or libNVVM. On Windows, the libraries that it depends on are also looked for beside it.
pub fn open(file: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: opening a compiler's library runs only its own initialisers.
    unsafe {
        cfg_select! {
            windows => {
                use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
                // That flag needs backslashes throughout.
                let file = std::path::PathBuf::from_iter(file.components());
                windows::Library::load_with_flags(file, LOAD_WITH_ALTERED_SEARCH_PATH).map(Library::from)
            }
            _ => Library::new(file),
        }
    }
}
