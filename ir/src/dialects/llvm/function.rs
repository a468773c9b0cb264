//! Functions.

use super::attrs::{
    CALLING_CONVENTION, CONVENTION_PROP, CallingConvention, LINKAGE, Linkage, MEMORY_EFFECTS_PROP, UNNAMED_ADDR,
    UnnamedAddr, VISIBILITY, Visibility, parse_keyword, print_keywords,
};
use super::global::{COMDAT_PROP, GLOBAL, UNNAMED_ADDR_PROP, VISIBILITY_PROP, parse_comdat, print_comdat};
use super::keys::OPTIMIZE_NONE;
use super::types::{FuncType, is_compatible, void_type};
use crate::dialects::func;
use crate::dialects::keys;
use crate::row::{Control, Prop};
use crate::text::{Parser, Printer};
use crate::{Attr, AttrKind, Name, NewOp, OpRef, Result, Shape, Type, Value, families, ops};

families! {
    struct Return(value: Option<Value> = "any?") -> "" for RETURN;
    struct Func() -> "" for FUNC;
        required { sym_name: Name = keys::SYM_NAME.prop(), function_type: Type = keys::FUNCTION_TYPE.prop() }
        optional {
            sym_visibility: Attr = keys::SYM_VISIBILITY.prop(),
            linkage: Linkage = Prop::case("linkage", &LINKAGE),
            visibility: Visibility = VISIBILITY_PROP,
            unnamed_addr: UnnamedAddr = UNNAMED_ADDR_PROP,
            convention: CallingConvention = CONVENTION_PROP,
            comdat: Attr = COMDAT_PROP,
            arg_attrs: Attr = keys::ARG_ATTRS.prop(),
            res_attrs: Attr = keys::RES_ATTRS.prop(),
            memory_effects: Attr = MEMORY_EFFECTS_PROP,
            passthrough: Attr = Prop::array("passthrough"),
            reqd_work_group_size: Shape = Prop::ints("reqd_work_group_size", Type::I32),
            work_group_size_hint: Shape = Prop::ints("work_group_size_hint", Type::I32),
            intel_reqd_sub_group_size: i64 = Prop::int("intel_reqd_sub_group_size", Type::I32),
        }
        flags {
            dso_local = Prop::unit("dso_local"),
            convergent = Prop::unit("convergent"),
            no_unwind = Prop::unit("no_unwind"),
            will_return = Prop::unit("will_return"),
            no_inline = keys::NO_INLINE.prop(),
            always_inline = Prop::unit("always_inline"),
            inline_hint = Prop::unit("inline_hint"),
            optimize_none = OPTIMIZE_NONE.prop(),
        }
}

ops! {
    pub(super) FUNCTION_OPS;
    /// A function, or with an empty region the declaration of one. Its `function_type` is a [`FuncType`].
    FUNC = "llvm.func" Func::custom(parse_func, print_func)
        .regions(&["body"])
        .control(Control::Function)
        .verify(verify_func);
    /// Leaves a function, or gives a global its value.
    RETURN = "llvm.return" Return::row("attr-dict ($value^ `:` type($value))?").control(Control::Return).verify(verify_return);
}

/// The type of a [`FUNC`].
pub fn signature(function: OpRef<'_>) -> Option<&FuncType> {
    function.cx.type_as(function.type_prop("function_type")?)
}

/// Whether a [`FUNC`] is marked as a GPU's entry point, by an attribute or by its calling convention.
pub fn is_kernel(function: OpRef<'_>) -> bool {
    ["gpu.kernel", "nvvm.kernel"].iter().any(|mark| function.attr(mark).is_some())
        || matches!(function.case("CConv"), Some("spir_kernelcc" | "ptx_kernelcc"))
}

fn parse_func(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_keyword(p, op, "linkage", &LINKAGE);
    parse_keyword(p, op, "visibility_", &VISIBILITY);
    parse_keyword(p, op, "unnamed_addr", &UNNAMED_ADDR);
    parse_keyword(p, op, "CConv", &CALLING_CONVENTION);
    let start = p.offset();
    let header = func::parse_header(p, op)?;
    if header.results.len() > 1 {
        return Err(p.error_at(start, "an `llvm.func` has at most one result").help("return a struct"));
    }
    let result = header.results.first().copied().filter(|&ty| ty != void_type(p.cx));
    let ty = FuncType { result, parameters: header.inputs.into(), is_variadic: header.is_variadic };
    op.set_prop("function_type", p.cx.type_attr(p.cx.custom_type(ty)));
    if p.eat("vscale_range") {
        let &[least, most] = p.list("(", ")", Parser::integer::<u32>)?.as_slice() else {
            return Err(p.error_at(start, "`vscale_range` takes two numbers"));
        };
        let range = format!("#llvm.vscale_range<minRange = {least} : i32, maxRange = {most} : i32>");
        p.add_attrs(op, vec![(p.cx.name("vscale_range"), p.cx.attr(AttrKind::Opaque(range.into())))]);
    }
    parse_comdat(p, op)?;
    p.keyword_attr_dict(op)?;
    func::parse_body(p, op, &header.arguments)
}

fn print_func(p: &mut Printer<'_>, op: OpRef<'_>) {
    const KEYWORDS: [&str; 4] = ["linkage", "visibility_", "unnamed_addr", "CConv"];
    let Some(ty) = signature(op) else { return };
    print_keywords(p, op, &KEYWORDS);
    func::print_header(p, op, &ty.parameters, ty.result.as_slice(), ty.is_variadic);
    print_comdat(p, op);
    p.keyword_attr_dict(op, &[&func::HEADER_PROPS[..], &KEYWORDS, &["comdat"]].concat());
    func::print_body(p, op);
}

fn verify_func(op: OpRef<'_>) -> Result<()> {
    let ty = signature(op).ok_or_else(|| op.error("needs an `!llvm.func` type"))?;
    if let Some(&foreign) = ty.parameters.iter().chain(&ty.result).find(|&&ty| !is_compatible(op.cx, ty)) {
        return Err(op.error(format_args!("cannot pass {}, which LLVM IR does not have", op.cx.type_text(foreign))));
    }
    let linkage = op.case("linkage").unwrap_or("external");
    op.ensure(linkage != "common", "cannot have common linkage")?;
    op.ensure(op.prop("no_inline").and(op.prop("always_inline")).is_none(), "is both no_inline and always_inline")?;
    match op.body.region_entry(op.id, 0) {
        None => op.ensure(["external", "extern_weak"].contains(&linkage), "has no body, so it must be external"),
        Some(entry) => op.ensure(
            *op.body.types(op.body.arguments(entry).iter().copied()) == *ty.parameters,
            "needs a first block that takes its parameters",
        ),
    }
}

fn verify_return(op: OpRef<'_>) -> Result<()> {
    let wanted = match op.parent() {
        Some(parent) if parent.is(&GLOBAL) => parent.type_prop("global_type"),
        Some(parent) if parent.is(&FUNC) => signature(parent).and_then(|ty| ty.result),
        _ => return Ok(()),
    };
    let given = op.operands().first().map(|&value| op.body.ty(value));
    let text = |ty: Option<Type>| ty.map_or("nothing", |ty| op.cx.type_text(ty));
    op.ensure(given == wanted, format_args!("returns {}, but must return {}", text(given), text(wanted)))
}
