//! Allocations whose size a launch decides. One that the machine cannot serve is an error, and no abort.

use std::collections::TryReserveError;

/// A copy of some items.
pub(crate) fn copy<T: Copy>(items: &[T]) -> Result<Vec<T>, TryReserveError> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// One byte `count` times.
pub(crate) fn filled(byte: u8, count: usize) -> Result<Vec<u8>, TryReserveError> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(count)?;
    bytes.resize(count, byte);
    Ok(bytes)
}
