//! Memory that lasts as long as the program.

use crate::dialects::keys;
use crate::dialects::rules::{self, ALIGNMENT};
use crate::row::{Directive, Lanes, Prop, Resolve, Slot, Traits};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, Context, Name, OpRef, Result, Type, TypeKind, families, ops};

families! {
    struct Global() -> "" for GLOBAL;
        required { sym_name: Name = keys::SYM_NAME.prop(), ty: Type = Prop::ty("type") }
        optional {
            sym_visibility: Attr = keys::SYM_VISIBILITY.prop(),
            initial_value: Attr = Prop::any("initial_value"),
            alignment: i64 = ALIGNMENT,
        }
        flags { constant = Prop::unit("constant") }
    struct GetGlobal() -> "result: memref" for GET_GLOBAL;
        required { name: Attr = Prop::symbol_ref("name") }
}

ops! {
    pub(super) OPS;
    /// Its `initial_value` is elements, `unit` for uninitialized memory, or absent for a declaration.
    GLOBAL = "memref.global" Global::row(
            "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<Contents>($type, $initial_value) attr-dict",
        )
        .directives(&[Directive { name: "Contents", parse: parse_contents, print: print_contents }])
        .with(Traits::SYMBOL)
        .verify(verify_global);
    GET_GLOBAL = "memref.get_global" GetGlobal::row("$name `:` type($result) attr-dict")
        .pure().verify_symbols(verify_get_global).lanes(Lanes::Follows);
}

fn tensor_like(cx: &Context, memref: Type) -> Type {
    cx.ty(TypeKind::Tensor { shape: cx.shape(memref).map(Into::into), element: cx.element(memref), encoding: None })
}

fn parse_contents(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let ty = p.ty()?;
    draft.set_prop("type", p.cx.type_attr(ty));
    if p.eat("=") {
        let value = if p.eat("uninitialized") { Attr::UNIT } else { p.elements_attr(tensor_like(p.cx, ty))? };
        draft.set_prop("initial_value", value);
    }
    Ok(())
}

fn print_contents(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" ").list(op.prop("type"), Printer::attr);
    if let Some(value) = op.prop("initial_value") {
        let text = op.cx.attr_text(value);
        let ty = op.cx.attr_type(value).map(|ty| op.cx.type_text(ty));
        p.text(" = ").text(ty.and_then(|ty| text.strip_suffix(ty)?.strip_suffix(" : ")).unwrap_or("uninitialized"));
    }
}

fn verify_global(op: OpRef<'_>) -> Result<()> {
    let is_static = |&ty: &Type| matches!(op.cx[ty], TypeKind::MemRef { .. }) && op.cx.element_count(ty).is_some();
    let ty = op.type_prop("type").filter(is_static).ok_or_else(|| op.error("needs a memref type of static shape"))?;
    let fits = |value| value == Attr::UNIT || op.cx.attr_type(value) == Some(tensor_like(op.cx, ty));
    op.ensure(op.prop("initial_value").is_none_or(fits), "needs an initial value of its shape and elements")?;
    rules::alignment(op)
}

fn verify_get_global(op: OpRef<'_>, resolve: Resolve<'_>) -> Result<()> {
    let global = op.prop("name").and_then(resolve).filter(|global| global.is(&GLOBAL));
    let ty = global.and_then(|global| global.type_prop("type"));
    let ty = ty.ok_or_else(|| {
        op.error(format_args!(
            "names `@{}`, which is no `memref.global` of its module",
            op.str("name").unwrap_or_default()
        ))
    })?;
    rules::has_type(op, "its result", op.result_type(), ty)
}
