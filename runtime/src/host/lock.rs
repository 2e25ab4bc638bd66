//! Taking a mutex without regard to poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No user code runs under our locks, so a thread that panicked elsewhere leaves them usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
