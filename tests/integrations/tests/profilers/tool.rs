//! An NVTX tool that prints each range. The numbers and the layouts are those of `nvtxTypes.h`.

#[repr(C)]
struct Callbacks {
    size: usize,
    table_of: extern "C" fn(module: u32, table: &mut *const *mut usize, len: &mut u32) -> i32,
}

const CALLBACKS: u32 = 1;
const CORE: u32 = 1;
const RANGE_PUSH_WIDE: usize = 10;
const RANGE_POP: usize = 11;

extern "C" fn push(name: *const char) -> i32 {
    // SAFETY: it is a wide string that ends in a NUL.
    let name = (0..).map(|i| unsafe { *name.add(i) });
    eprintln!("nvtx push {}", String::from_iter(name.take_while(|&c| c != '\0')));
    0
}

extern "C" fn pop() -> i32 {
    eprintln!("nvtx pop");
    0
}

#[unsafe(no_mangle)]
extern "C" fn InitializeInjectionNvtx2(export: extern "C" fn(u32) -> &'static Callbacks) -> i32 {
    let (mut table, mut len) = (std::ptr::null(), 0);
    (export(CALLBACKS).table_of)(CORE, &mut table, &mut len);
    assert!(RANGE_POP < len as usize);
    // SAFETY: the table has a pointer to each function's slot.
    unsafe {
        **table.add(RANGE_PUSH_WIDE) = push as *const () as usize;
        **table.add(RANGE_POP) = pop as *const () as usize;
    }
    1
}
