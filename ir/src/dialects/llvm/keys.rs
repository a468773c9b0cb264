//! The attributes that the dialect's ops carry in their dictionaries.

use crate::row::{Key, Prop};
use crate::{Attr, Type};

/// Keeps a function as it is written.
pub const OPTIMIZE_NONE: Key<()> = Key::attribute(Prop::unit("optimize_none"));
/// The function that handles a function's exceptions.
pub const PERSONALITY: Key<Attr> = Key::attribute(Prop::symbol_ref("personality"));
/// The name of a function's garbage collector.
pub const GARBAGE_COLLECTOR: Key<Attr> = Key::attribute(Prop::string("garbageCollector"));
/// The scopes that an access or a call does not alias.
pub const NOALIAS_SCOPES: Key<Attr> = Key::attribute(Prop::array("noalias_scopes"));
/// The attributes of a parameter that points to the callee's own copy of something.
pub const COPIED_PARAMETER: [&str; 3] = ["llvm.byval", "llvm.inalloca", "llvm.preallocated"];
/// How often a function was entered in a profile.
pub const ENTRY_COUNT: Key<i64> = Key::attribute(Prop::int("function_entry_count", Type::I64));
/// Hints for the loop that a branch or an `scf` op closes.
pub const LOOP_ANNOTATION: Key<Attr> = Key::attribute(Prop::any("loop_annotation"));
/// The range of the result of an intrinsic's op.
pub const RESULT_RANGE: Key<Attr> = Key::attribute(super::range::RANGE_PROP);
/// The debug information of a global.
pub const DEBUG_EXPRESSIONS: Key<Attr> = Key::attribute(Prop::array("dbg_exprs"));
/// Marks an `llvm.landingpad` that every exception enters.
pub const IS_CLEANUP: Key<()> = Key::new(Prop::unit("cleanup"));
/// A module's data layout, in LLVM's notation.
pub const DATA_LAYOUT: Key<Attr> = Key::attribute(Prop::string("llvm.data_layout"));
/// A module's data layout, in MLIR's.
pub const DATA_LAYOUT_SPEC: Key<Attr> = Key::attribute(Prop::any("dlti.dl_spec"));
/// The machine that a module is for.
pub const TARGET_TRIPLE: Key<Attr> = Key::attribute(Prop::string("llvm.target_triple"));
/// A module's own lines of assembly.
pub const MODULE_ASM: Key<Attr> = Key::attribute(Prop::array("llvm.module_asm"));
/// The libraries that a module must be linked with.
pub const DEPENDENT_LIBRARIES: Key<Attr> = Key::attribute(Prop::array("llvm.dependent_libraries"));
