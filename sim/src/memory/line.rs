//! The unit in which memory is held and recorded.

use super::order::History;

/// The bytes that are recorded together.
pub(super) const LINE: usize = 64;

/// The bits of what is undefined. They are no small number, so that a use shows.
pub(crate) const GARBAGE: u64 = 0xDBDB_DBDB_DBDB_DBDB;

/// Bytes that the block has accessed, and who did.
pub(super) struct Line {
    /// Of the first byte.
    pub address: u64,
    pub data: [u8; LINE],
    pub histories: [History; LINE],
}
