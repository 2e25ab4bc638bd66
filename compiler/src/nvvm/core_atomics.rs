// Not a module of this crate: `core_edits` adds it to `core::sync::atomic`.
// In PTX a volatile access is a relaxed atomic one, and a fence beside it gives it an ordering.

#[inline(always)]
unsafe fn gpu_fence<const ORDER: AO>() {
    // SAFETY: a fence has no precondition.
    unsafe {
        match ORDER {
            AO::Relaxed => {}
            AO::SeqCst => crate::arch::asm!("fence.sc.sys;", options(nostack)),
            _ => crate::arch::asm!("fence.acq_rel.sys;", options(nostack)),
        }
    }
}

#[inline(always)]
unsafe fn gpu_compiler_fence<const ORDER: AO>() {
    // SAFETY: this is no instruction; the optimiser only takes it to touch memory.
    unsafe { crate::arch::asm!("", options(nostack)) }
}

#[inline(always)]
unsafe fn gpu_load<T: Copy, const ORDER: AO>(from: *const T) -> T {
    // SAFETY: the caller passes the address of an atomic.
    unsafe {
        if let AO::SeqCst = ORDER {
            gpu_fence::<ORDER>();
        }
        let value = intrinsics::volatile_load(from);
        if !matches!(ORDER, AO::Relaxed) {
            gpu_fence::<{ AO::Acquire }>();
        }
        value
    }
}

#[inline(always)]
unsafe fn gpu_store<T: Copy, const ORDER: AO>(to: *mut T, value: T) {
    // SAFETY: the caller passes the address of an atomic.
    unsafe {
        gpu_fence::<ORDER>();
        intrinsics::volatile_store(to, value);
    }
}
