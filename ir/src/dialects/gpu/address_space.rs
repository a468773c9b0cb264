//! Where a memref lies.

use crate::keywords;
use crate::row::{EnumDef, EnumSpelling};

keywords! {
    /// The memory spaces of a memref.
    pub enum AddressSpace { Global("global") = 1, Workgroup("workgroup"), Private("private") }
}
/// How the text writes an [`AddressSpace`].
pub static ADDRESS_SPACE: EnumDef = EnumDef::new(EnumSpelling::Angled("gpu", "address_space"), AddressSpace::KEYWORDS);
