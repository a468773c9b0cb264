//! Addresses, loads, stores and atomics.

use super::{
    ATOMIC_OP, ArrayType, AtomicOp, AtomicOrdering, INBOUNDS, NO_WRAP, NoWrap, ORDERING, address_space, member_type,
    struct_type,
};
use crate::dialects::keys;
use crate::row::{Directive, Effects, Flags, Memory, Mixed, Prop, Slot, Values};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, Context, NewOp, OpRef, Result, Shape, Type, Value, families, ops};

/// Stands for an operand among the `rawConstantIndices` of a [`GETELEMENTPTR`].
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;

const VOLATILE: Prop = Prop::unit("volatile_");
const SYNCSCOPE: Prop = Prop::string("syncscope").optional();
const ORDERING_PROP: Prop = Prop::case("ordering", &ORDERING);
const NONTEMPORAL: Prop = Prop::unit("nontemporal");
const INVARIANT_GROUP: Prop = Prop::unit("invariantGroup");

families! {
    struct Alloca(array_size: Value = "int") -> "res: !llvm.ptr" for ALLOCA;
        required { elem_type: Type = Prop::ty("elem_type") }
        optional { alignment: i64 = keys::ALIGNMENT.prop() }
        flags { inalloca = Prop::unit("inalloca") }
    struct GetElementPtr(
        base: Value = "!llvm.ptr|vector",
        dynamic_indices: Values = "ints*",
    ) -> "res: !llvm.ptr|vector" for GETELEMENTPTR;
        required {
            raw_constant_indices: Shape = Prop::ints("rawConstantIndices", Type::I32),
            elem_type: Type = Prop::ty("elem_type"),
        }
        optional { no_wrap: Flags<NoWrap> = Prop::case("noWrapFlags", &NO_WRAP).native() }
    struct Load(addr: Value = "!llvm.ptr") -> "res: any" for LOAD;
        optional {
            alignment: i64 = keys::ALIGNMENT.prop(),
            ordering: AtomicOrdering = ORDERING_PROP,
            syncscope: Attr = SYNCSCOPE,
            dereferenceable: Attr = super::DEREFERENCEABLE,
        }
        flags {
            is_volatile = VOLATILE,
            nontemporal = NONTEMPORAL,
            invariant = Prop::unit("invariant"),
            invariant_group = INVARIANT_GROUP,
        }
    struct Store(value: Value = "any", addr: Value = "!llvm.ptr") -> "" for STORE;
        optional {
            alignment: i64 = keys::ALIGNMENT.prop(),
            ordering: AtomicOrdering = ORDERING_PROP,
            syncscope: Attr = SYNCSCOPE,
        }
        flags { is_volatile = VOLATILE, nontemporal = NONTEMPORAL, invariant_group = INVARIANT_GROUP }
    struct AtomicRmw(ptr: Value = "!llvm.ptr", val: Value = "T") -> "res: T" for ATOMICRMW;
        required { bin_op: AtomicOp = Prop::case("bin_op", &ATOMIC_OP), ordering: AtomicOrdering = ORDERING_PROP }
        optional { syncscope: Attr = SYNCSCOPE, alignment: i64 = keys::ALIGNMENT.prop() }
        flags { is_volatile = VOLATILE }
    struct CmpXchg(
        ptr: Value = "!llvm.ptr",
        cmp: Value = "T=int|!llvm.ptr",
        val: Value = "T",
    ) -> "res: !llvm.struct" for CMPXCHG;
        required {
            success_ordering: AtomicOrdering = Prop::case("success_ordering", &ORDERING),
            failure_ordering: AtomicOrdering = Prop::case("failure_ordering", &ORDERING),
        }
        optional { syncscope: Attr = SYNCSCOPE, alignment: i64 = keys::ALIGNMENT.prop() }
        flags { weak = Prop::unit("weak"), is_volatile = VOLATILE }
    struct Fence() -> "" for FENCE;
        required { ordering: AtomicOrdering = ORDERING_PROP }
        optional { syncscope: Attr = SYNCSCOPE }
    struct VaArg(arg: Value = "!llvm.ptr") -> "res: any" for VA_ARG;
}

ops! {
    pub(super) MEMORY_OPS;
    ALLOCA = "llvm.alloca" Alloca::row(
            "(`inalloca` $inalloca^)? $array_size `x` $elem_type attr-dict `:` functional-type(operands, results)",
        )
        .effects(Effects::ALLOCATE);
    /// See [`gep_indices`].
    GETELEMENTPTR = "llvm.getelementptr" GetElementPtr::row(
            "custom<NoWrap>($noWrapFlags) $base custom<Indices>($dynamic_indices, $rawConstantIndices) attr-dict \
             `:` functional-type(operands, results) `,` $elem_type",
        )
        .directives(&[
            Directive { name: "NoWrap", parse: parse_no_wrap, print: print_no_wrap },
            Directive { name: "Indices", parse: parse_indices, print: print_indices },
        ])
        .pure().verify(verify_gep);
    LOAD = "llvm.load" Load::row(
            "(`volatile` $volatile_^)? $addr (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)? \
             (`invariant` $invariant^)? (`invariant_group` $invariantGroup^)? (`dereferenceable` `` $dereferenceable^)? \
             attr-dict `:` type($addr) `->` type($res)",
        )
        .effects(Effects::READ.union(Effects::WRITE)).refine_effects(load_effects).verify(|op| verify_access(op, "release"))
        .accesses(Memory::Through("addr"));
    STORE = "llvm.store" Store::row(
            "(`volatile` $volatile_^)? $value `,` $addr (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)? \
             (`invariant_group` $invariantGroup^)? attr-dict `:` type($value) `,` type($addr)",
        )
        .effects(Effects::WRITE).verify(|op| verify_access(op, "acquire")).accesses(Memory::Through("addr"));
    ATOMICRMW = "llvm.atomicrmw" AtomicRmw::row(
            "(`volatile` $volatile_^)? $bin_op $ptr `,` $val (`syncscope` `(` $syncscope^ `)`)? $ordering \
             attr-dict `:` type($ptr) `,` type($val)",
        )
        .effects(Effects::READ.union(Effects::WRITE)).verify(verify_rmw);
    /// Its result is a struct of the old value and whether it was replaced.
    CMPXCHG = "llvm.cmpxchg" CmpXchg::row(
            "(`weak` $weak^)? (`volatile` $volatile_^)? $ptr `,` $cmp `,` $val (`syncscope` `(` $syncscope^ `)`)? \
             $success_ordering $failure_ordering attr-dict `:` type($ptr) `,` custom<Exchanged>(type($val), type($res))",
        )
        .directives(&[Directive { name: "Exchanged", parse: parse_exchanged, print: |p, op, _| _ = p.text(" ").ty(op.operand_type(2)) }])
        .effects(Effects::READ.union(Effects::WRITE)).verify(verify_cmpxchg);
    FENCE = "llvm.fence" Fence::row("(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict")
        .verify(|op| op.ensure(!is_weaker(op, "ordering", "acquire"), "is acquire, release, acq_rel or seq_cst"));
    VA_ARG = "llvm.va_arg" VaArg::row("$arg attr-dict `:` functional-type($arg, $res)");
}

/// The indices of a [`GETELEMENTPTR`]: a number, or the operand that stands in its place.
pub fn gep_indices(op: OpRef<'_>) -> impl Iterator<Item = Mixed> {
    let mut values = op.operands()[1..].iter().copied();
    let raw = op.ints("rawConstantIndices").unwrap_or_default();
    raw.into_iter().filter_map(move |index| {
        if index == DYNAMIC_INDEX { values.next().map(Mixed::Value) } else { Some(Mixed::Constant(index)) }
    })
}

/// A [`GETELEMENTPTR`] that steps `index` elements from `base`, a pointer of type `ty`.
pub fn element_address(cx: &Context, base: Value, ty: Type, element: Type, index: Value) -> NewOp {
    NewOp::new(&GETELEMENTPTR)
        .operands([base, index])
        .prop("rawConstantIndices", cx.i32s_attr(&[DYNAMIC_INDEX]))
        .prop("elem_type", cx.type_attr(element))
        .result(ty)
}

/// Others can observe a volatile load, and an ordered one publishes their writes.
fn load_effects(op: OpRef<'_>) -> Effects {
    let is_plain = op.prop("volatile_").is_none() && is_weaker(op, "ordering", "monotonic");
    if is_plain { Effects::READ } else { Effects::READ | Effects::WRITE }
}

fn is_weaker(op: OpRef<'_>, prop: &str, than: &str) -> bool {
    op.enum_value(prop) < ORDERING.value(than)
}

fn verify_alignment(op: OpRef<'_>) -> Result<()> {
    op.ensure(
        op.int("alignment").is_none_or(|bytes| bytes.count_ones() <= 1),
        "needs an alignment that is a power of 2",
    )
}

fn verify_access(op: OpRef<'_>, forbidden: &str) -> Result<()> {
    super::has_llvm_types(op)?;
    verify_alignment(op)?;
    match op.case("ordering").unwrap_or("not_atomic") {
        "not_atomic" => op.ensure(op.prop("syncscope").is_none(), "has a syncscope only if it is atomic"),
        ordering if ordering == forbidden || ordering == "acq_rel" => {
            Err(op.error(format_args!("cannot be {ordering}")))
        }
        _ => op.ensure(op.prop("alignment").is_some(), "is atomic, so it needs an alignment"),
    }
}

fn verify_rmw(op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    let ty = op.result_type();
    let kind = op.case("bin_op").unwrap_or_default();
    let is_int = matches!(cx.int_width(ty), Some(8 | 16 | 32 | 64 | 128));
    let fits = match kind {
        "xchg" => is_int || cx.float_format(ty).is_some() || address_space(cx, ty).is_some(),
        _ if kind.starts_with('f') => cx.float_format(cx.element(ty)).is_some(),
        _ => is_int,
    };
    verify_alignment(op)?;
    op.ensure(fits, format_args!("cannot apply `{kind}` to {}", cx.type_text(ty)))?;
    op.ensure(!is_weaker(op, "ordering", "monotonic"), "is at least monotonic")
}

fn verify_cmpxchg(op: OpRef<'_>) -> Result<()> {
    let is_ordered = ["success_ordering", "failure_ordering"].iter().all(|prop| !is_weaker(op, prop, "monotonic"));
    verify_alignment(op)?;
    op.ensure(is_ordered, "is at least monotonic")?;
    op.ensure(!matches!(op.case("failure_ordering"), Some("release" | "acq_rel")), "cannot release when it fails")?;
    op.ensure(op.result_type() == struct_type(op.cx, &[op.operand_type(2), Type::I1]), "returns its value and an i1")
}

fn parse_exchanged(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let ty = p.ty()?;
    draft.types("val").push(ty);
    draft.types("res").push(struct_type(p.cx, &[ty, Type::I1]));
    Ok(())
}

fn verify_gep(op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    let raw = op.ints("rawConstantIndices").unwrap_or_default();
    let dynamic = raw.iter().filter(|&&index| index == DYNAMIC_INDEX).count();
    super::has_llvm_types(op)?;
    op.ensure(dynamic == op.operands().len() - 1, format_args!("needs {dynamic} index operands"))?;
    let Some(mut ty) = op.type_prop("elem_type") else { return Ok(()) };
    for (position, index) in gep_indices(op).enumerate().skip(1) {
        let sequence = cx.type_as::<ArrayType>(ty).map(|array| array.element);
        let inner =
            sequence.or(cx.vector_shape(ty).map(|_| cx.element(ty))).or_else(|| member_type(cx, ty, index.constant()?));
        ty = inner
            .ok_or_else(|| op.error(format_args!("cannot step into {} with index {position}", cx.type_text(ty))))?;
    }
    Ok(())
}

fn parse_no_wrap(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let mut flags = 0;
    while p.peek() != b'%' {
        let flag = if p.sees("inbounds") { Some(INBOUNDS) } else { NO_WRAP.value(p.peek_word()) };
        flags |= flag.ok_or_else(|| p.expected("`inbounds`, `nusw`, `nuw` or a pointer"))?;
        p.word()?;
        p.eat("|");
    }
    if flags != 0 {
        draft.set_prop("noWrapFlags", NO_WRAP.attr(p.cx, flags));
    }
    Ok(())
}

fn print_no_wrap(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    let mut text = String::new();
    if let Some(flags @ 1..) = op.enum_value("noWrapFlags") {
        NO_WRAP.write(flags, &mut text);
        p.text(" ").text(&text.replace("inbounds_flag|nusw", "inbounds"));
    }
}

fn parse_indices(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let raw = p.list("[", "]", |p| match p.peek() {
        b'%' => p.operand().map(|operand| draft.operands("dynamic_indices").push(operand)).map(|()| DYNAMIC_INDEX),
        _ => p.integer::<i32>().map(i64::from),
    })?;
    draft.set_prop("rawConstantIndices", p.cx.i32s_attr(&raw));
    Ok(())
}

fn print_indices(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    let indices = p.text("[").list(gep_indices(op), |p, index| match index {
        Mixed::Constant(number) => p.int(number),
        Mixed::Value(value) => p.value(value),
    });
    indices.text("]");
}
