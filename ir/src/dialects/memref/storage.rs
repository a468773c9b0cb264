//! Ops that allocate and free memory.

use crate::dialects::affine::AffineMap;
use crate::dialects::func::HANDS_ON;
use crate::dialects::rules::{self, ALIGNMENT};
use crate::row::{Directive, Effects, Memory, Slot, Traits, Values};
use crate::text::{Draft, Parser, Printer};
use crate::{AttrKind, DYNAMIC, OpDef, OpRef, Result, Value, families, ops};

families! {
    /// `memref.alloc` and `memref.alloca`.
    struct Allocation(dynamic_sizes: Values = "index*", symbol_operands: Values = "index*") -> "memref: memref";
        optional { alignment: i64 = ALIGNMENT }
    struct Realloc(
        source: Value = "memref",
        dynamic_result_size: Option<Value> = "index?",
    ) -> "result: memref" for REALLOC;
        optional { alignment: i64 = ALIGNMENT }
    struct Dealloc(memref: Value = "memref") -> "" for DEALLOC;
}

const ALLOCATES: OpDef =
    Allocation::row("`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)")
        .effects(Effects::ALLOCATE)
        .verify(verify_allocation);

ops! {
    pub(super) OPS;
    ALLOC = "memref.alloc" ALLOCATES;
    ALLOCA = "memref.alloca" ALLOCATES;
    REALLOC = "memref.realloc"
        Realloc::row("$source (`(` $dynamic_result_size^ `)`)? attr-dict `:` type($source) `to` type($result)")
        .verify(verify_realloc);
    /// Frees what `memref.alloca` allocates in its region when that ends.
    ALLOCA_SCOPE = "memref.alloca_scope" OpDef::new("-> results: any*", "custom<Results>(type($results)) $bodyRegion attr-dict")
        .directives(&[Directive { name: "Results", parse: parse_results, print: print_results }])
        .regions(&["bodyRegion"]).effects(Effects::empty()).with(Traits::RECURSIVE_EFFECTS.union(Traits::SINGLE_BLOCK))
        .implicit_terminator(&ALLOCA_SCOPE_RETURN)
        .verify(|op| rules::yields_results(op, rules::terminator(op, 0, &ALLOCA_SCOPE_RETURN)?));
    ALLOCA_SCOPE_RETURN = "memref.alloca_scope.return" HANDS_ON.pure().with(Traits::TERMINATOR)
        .verify(|op| rules::within(op, &ALLOCA_SCOPE));
    DEALLOC = "memref.dealloc" Dealloc::row("$memref attr-dict `:` type($memref)").effects(Effects::FREE)
        .accesses(Memory::Through("memref"));
}

pub(crate) fn verify_allocation(op: OpRef<'_>) -> Result<()> {
    rules::one_for_each_dynamic(op, "dynamic_sizes", rules::ranked(op, op.result_type())?)?;
    let symbols = super::view::placement(op, op.result_type()).0.map_or(0, |layout| match &op.cx[layout] {
        AttrKind::Strided { strides, offset } => {
            strides.iter().chain([offset]).filter(|&&number| number == DYNAMIC).count()
        }
        _ => op.cx.attr_as(layout).map_or(0, AffineMap::symbols),
    });
    op.ensure(op.group("symbol_operands").len() == symbols, format_args!("needs {symbols} symbols for its layout"))?;
    rules::alignment(op)
}

fn verify_realloc(op: OpRef<'_>) -> Result<()> {
    super::view::keeps_space_and_element(op).and_then(|()| super::view::has_no_layout(op))?;
    let [from, to] = [op.operand_type(0), op.result_type()].map(|ty| rules::dims(op, ty));
    op.ensure(from.len() == 1 && to.len() == 1, "needs memrefs of rank 1")?;
    rules::one_for_each_dynamic(op, "dynamic_result_size", to).and_then(|()| rules::alignment(op))
}

fn parse_results(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    p.arrow_types().map(|types| draft.types("results").extend(types))
}

fn print_results(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.arrow_types(&op.body.types(op.results()));
}
