//! Ops that read and write the elements of a memref.

use crate::dialects::arith::{ATOMIC_KIND, AtomicKind};
use crate::dialects::rules::{self, ALIGNMENT, NONTEMPORAL};
use crate::row::{Effects, Memory, Prop, Traits, Values};
use crate::{Attr, OpRef, Result, Value, families, ops};

const UPDATES: Effects = Effects::READ.union(Effects::WRITE);
/// A promise of MLIR 23, which is safe to make no use of.
const INVARIANT: Prop = Prop::any("invariant").optional();

families! {
    struct Load(memref: Value = "T=memref", indices: Values = "index*") -> "result: elem(T)" for LOAD;
        optional { nontemporal: bool = NONTEMPORAL, alignment: i64 = ALIGNMENT, invariant: Attr = INVARIANT }
    struct Store(value: Value = "elem(T)", memref: Value = "T=memref", indices: Values = "index*") -> "" for STORE;
        optional { nontemporal: bool = NONTEMPORAL, alignment: i64 = ALIGNMENT }
    struct AtomicRmw(
        value: Value = "elem(T)",
        memref: Value = "T=memref",
        indices: Values = "index*",
    ) -> "result: elem(T)" for ATOMIC_RMW;
        required { kind: AtomicKind = Prop::case("kind", &ATOMIC_KIND) }
    struct GenericAtomicRmw(
        memref: Value = "T=memref",
        indices: Values = "index*",
    ) -> "result: elem(T)" for GENERIC_ATOMIC_RMW;
    struct AtomicYield(result: Value = "any") -> "" for ATOMIC_YIELD;
    struct CopyMemory(source: Value = "memref", target: Value = "memref") -> "" for COPY;
}

ops! {
    pub(super) OPS;
    LOAD = "memref.load" Load::row("$memref `[` $indices `]` attr-dict `:` type($memref)")
        .effects(Effects::READ).verify(verify_indices).accesses(Memory::Through("memref"));
    STORE = "memref.store" Store::row("$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)")
        .effects(Effects::WRITE).verify(verify_indices).accesses(Memory::Through("memref"));
    ATOMIC_RMW = "memref.atomic_rmw" AtomicRmw::row(
            "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` type($result)",
        )
        .effects(UPDATES).verify(verify_atomic).accesses(Memory::Through("memref"));
    /// Replaces an element with what its region makes of it, atomically.
    GENERIC_ATOMIC_RMW = "memref.generic_atomic_rmw"
        GenericAtomicRmw::row("$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict")
        .regions(&["atomic_body"]).effects(UPDATES).with(Traits::SINGLE_BLOCK).verify(verify_generic_atomic)
        .accesses(Memory::Through("memref"));
    ATOMIC_YIELD = "memref.atomic_yield" AtomicYield::row("$result attr-dict `:` type($result)")
        .pure().with(Traits::TERMINATOR).verify(|op| rules::within(op, &GENERIC_ATOMIC_RMW));
    COPY = "memref.copy" CopyMemory::row("$source `,` $target attr-dict `:` type($source) `to` type($target)")
        .effects(UPDATES).verify(|op| super::view::verify_alike(op, op.operand_type(0), op.operand_type(1)))
        .accesses(Memory::Addressable);
}

fn verify_indices(op: OpRef<'_>) -> Result<()> {
    rules::indexes(op, "memref", "indices")
}

fn verify_atomic(op: OpRef<'_>) -> Result<()> {
    verify_indices(op)?;
    let kind = op.case("kind").unwrap_or_default();
    let ty = op.result_type();
    let is_float = op.cx.float_format(ty).is_some();
    let is_number = is_float || matches!(op.cx[ty], crate::TypeKind::Int(_, crate::Signedness::Signless));
    let applies = is_number && (kind == "assign" || kind.ends_with('f') == is_float);
    op.ensure(applies, format_args!("cannot apply `{kind}` to {}", op.cx.type_text(ty)))
}

fn verify_generic_atomic(op: OpRef<'_>) -> Result<()> {
    verify_indices(op)?;
    let takes_element = matches!(rules::entry_arguments(op, 0), &[old] if op.body.ty(old) == op.result_type());
    op.ensure(takes_element, "needs a block that takes one element")?;
    op.ensure(
        op.body.walk_within(op.id).all(|inner| op.body.def(inner).effects.is_empty()),
        "needs a region with no effects",
    )?;
    rules::yields_results(op, rules::terminator(op, 0, &ATOMIC_YIELD)?)
}
