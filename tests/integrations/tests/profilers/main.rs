//! What NVIDIA's profilers would see: NVTX ranges, and the names and lines in machine code.

mod machine_code;
mod nvtx;
