//! The `llvm` dialect: LLVM IR as MLIR writes it. Nothing here links LLVM.
//!
//! A row's static is the op's name in upper case, without `mlir.`: `llvm.mlir.constant` is [`CONSTANT`] and
//! `llvm.intr.fma` is [`INTR_FMA`]. Metadata other than a [`DebugNode`], such as `tbaa` or a loop annotation, is kept as text.

mod aggregate;
mod arithmetic;
mod attrs;
mod behaviour;
mod branch;
mod call;
mod callee;
mod debug;
mod function;
mod global;
mod host;
mod intrinsics;
mod keys;
mod memory;
mod predicated;
mod range;
mod types;

pub use aggregate::*;
pub use arithmetic::*;
pub use attrs::*;
pub use behaviour::*;
pub use branch::*;
pub use call::*;
pub use callee::*;
pub use debug::DebugNode;
pub use function::*;
pub use global::*;
pub use host::*;
pub use intrinsics::*;
pub use keys::*;
pub use memory::*;
pub use predicated::*;
pub use range::*;
pub use types::*;

use crate::Dialect;

/// MLIR's properties that some rows leave among the attributes, because few ops have them and no pass needs them.
const KEPT_AS_ATTRIBUTES: &str = "access_groups alias_scopes noalias_scopes tbaa loop_annotation arg_attrs \
    res_attrs dbg_exprs target_specific_attrs address_space dso_local section alignment personality garbageCollector \
    function_entry_count vscale_range frame_pointer target_cpu tune_cpu target_features reciprocal_estimates \
    prefer_vector_width no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math denormal_fp_math denormal_fp_math_f32 \
    fp_contract instrument_function_entry instrument_function_exit vec_type_hint uwtable_kind arm_streaming \
    arm_locally_streaming arm_streaming_compatible arm_new_za arm_in_za arm_out_za arm_inout_za arm_preserves_za";

pub(super) static DIALECT: Dialect = Dialect::new(
    "llvm",
    &[
        AGGREGATE_OPS,
        ARITHMETIC_OPS,
        BRANCH_OPS,
        CALL_OPS,
        FUNCTION_OPS,
        GLOBAL_OPS,
        HOST_OPS,
        INTRINSIC_OPS,
        MEMORY_OPS,
        PREDICATED_OPS,
    ],
)
.enums(&[&FASTMATH, &OVERFLOW_ATTR, &LINKAGE, &CALLING_CONVENTION, &TAIL_CALL])
.types(TYPES)
.attrs(ATTRS)
.keeps_as_attributes(KEPT_AS_ATTRIBUTES);

pub(super) static DEBUG_INFO: Dialect = Dialect::new("llvm", &[]).attrs(debug::DEBUG_ATTRS);
