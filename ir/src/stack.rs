//! Recursion as deep as the input nests.

/// Runs one level of a recursion over nested IR, on a fresh stack segment if the thread's own is nearly used up.
pub fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
