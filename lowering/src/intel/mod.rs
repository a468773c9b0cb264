//! The back end for Intel's Xe chips.

mod backend;
mod block;
pub(crate) mod builtins;
mod butterfly;
mod dpas;
mod mangle;
mod math;
mod registers;
mod rounding;
mod select;
mod target;
pub mod xevm;

pub(crate) use backend::check_subgroup_size;
#[doc(hidden)]
pub use registers::wants_large_register_file;
pub(crate) use target::Xe;

/// SPIR-V's numbers for scopes and memory semantics.
mod spirv_names {
    use rspirv::spirv::{MemorySemantics, Scope};

    pub const CROSS_DEVICE: i64 = Scope::CrossDevice as i64;
    pub const DEVICE: i64 = Scope::Device as i64;
    pub const WORKGROUP: i64 = Scope::Workgroup as i64;
    pub const SUBGROUP: i64 = Scope::Subgroup as i64;
    pub const INVOCATION: i64 = Scope::Invocation as i64;
    pub const ACQUIRE_RELEASE: i64 = MemorySemantics::ACQUIRE_RELEASE.bits() as i64;
    pub const WORKGROUP_MEMORY: i64 = MemorySemantics::WORKGROUP_MEMORY.bits() as i64;
    pub const GLOBAL_MEMORY: i64 = MemorySemantics::CROSS_WORKGROUP_MEMORY.bits() as i64;
}
