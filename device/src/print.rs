//! Printing from a kernel.

use core::fmt::Arguments;

/// Prints a line to the host's stdout, like CUDA's `printf`. The line appears when the host next waits for the launch.
///
/// It brings `core::fmt` into the kernel, which takes registers and a stack frame. A line of up to 255
/// bytes is never mixed with another thread's.
#[macro_export]
macro_rules! println {
    () => { $crate::println!("") };
    ($($format:tt)*) => { $crate::print_line(::core::format_args!($($format)*)) };
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub fn print_line(line: Arguments) {
    extern crate std;
    std::println!("{line}");
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[inline(never)]
pub fn print_line(line: Arguments) {
    use core::fmt::{Result, Write};

    unsafe extern "C" {
        fn vprintf(format: *const u8, arguments: *const *const u8) -> i32;
    }

    struct Pending([u8; 257], usize);

    impl Pending {
        fn flush(&mut self) {
            self.0[core::mem::take(&mut self.1)] = 0;
            // SAFETY: both texts end in a NUL. The user's is an argument, so a `%` in it stays one.
            unsafe { vprintf(c"%s".as_ptr().cast(), &self.0.as_ptr()) };
        }
    }

    impl Write for Pending {
        fn write_str(&mut self, text: &str) -> Result {
            for character in text.chars() {
                let mut encoded = [0; 4];
                // A NUL would end the text.
                let bytes = if character == '\0' {
                    b"\\0"
                } else {
                    character.encode_utf8(&mut encoded).as_bytes()
                };
                if self.1 + bytes.len() >= self.0.len() {
                    self.flush();
                }
                self.0[self.1..][..bytes.len()].copy_from_slice(bytes);
                self.1 += bytes.len();
            }
            Ok(())
        }
    }

    let mut pending = Pending([0; 257], 0);
    // A `Display` that fails leaves the line as far as it got.
    let _ = writeln!(pending, "{line}");
    pending.flush();
}
