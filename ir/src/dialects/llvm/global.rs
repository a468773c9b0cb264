//! Globals, and the other ops that stand beside functions in a module.

use super::*;
use crate::dialects::func;
use crate::row::{EnumDef, EnumSpelling, Prop, PropKind, Traits};
use crate::text::{Parser, Printer};
use crate::{Attr, AttrKind, Context, NewOp, OpDef, OpRef, Result, Type, ops};

pub(super) const VISIBILITY_PROP: Prop = Prop::case("visibility_", &VISIBILITY).optional();
pub(super) const UNNAMED_ADDR_PROP: Prop = Prop::case("unnamed_addr", &UNNAMED_ADDR).optional();
pub(super) const COMDAT_PROP: Prop = Prop::symbol_ref("comdat").optional();
const NAME: Prop = Prop::symbol_name("sym_name");
const LINKAGE_PROP: Prop = Prop::case("linkage", &LINKAGE);
const THREAD_LOCAL: Prop = Prop::unit("thread_local_");
const DEFINITION: Traits = Traits::SYMBOL.union(Traits::ISOLATED).union(Traits::SINGLE_BLOCK);

ops! {
    pub(super) GLOBAL_OPS;
    /// A variable. It starts as its `value`, or as what its region returns.
    GLOBAL = "llvm.mlir.global" OpDef::custom("->", parse_global, print_global)
        .props(&[
            NAME, Prop::ty("global_type"), LINKAGE_PROP, VISIBILITY_PROP, UNNAMED_ADDR_PROP, THREAD_LOCAL, COMDAT_PROP,
            Prop::unit("constant"), Prop::any("value").optional(), ALIGNMENT_PROP, Prop::int("addr_space", Type::I32).optional(),
            Prop::unit("dso_local"), Prop::unit("externally_initialized"), Prop::string("section").optional(),
        ])
        .regions(&["initializer"]).with(DEFINITION).verify(verify_global);
    /// The address of a global or a function.
    ADDRESSOF = "llvm.mlir.addressof" OpDef::new("-> res: !llvm.ptr", "$global_name attr-dict `:` type($res)")
        .props(&[Prop::symbol_ref("global_name")]).pure();
    /// Another name for the address that its region returns.
    ALIAS = "llvm.mlir.alias" OpDef::custom("->", parse_alias, print_alias)
        .props(&[NAME, Prop::ty("alias_type"), LINKAGE_PROP, VISIBILITY_PROP, UNNAMED_ADDR_PROP, THREAD_LOCAL, Prop::unit("dso_local")])
        .regions(&["initializer"]).with(DEFINITION);
    /// A function whose address a resolver chooses at load time.
    IFUNC = "llvm.mlir.ifunc" OpDef::custom("->", parse_ifunc, print_ifunc)
        .props(&[
            NAME, Prop::ty("i_func_type"), Prop::symbol_ref("resolver"), Prop::ty("resolver_type"), LINKAGE_PROP,
            VISIBILITY_PROP, UNNAMED_ADDR_PROP,
        ])
        .with(Traits::SYMBOL);
    GLOBAL_CTORS = "llvm.mlir.global_ctors"
        OpDef::new("->", "`ctors` `=` $ctors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict")
        .props(&[Prop::array("ctors"), Prop::array("priorities"), Prop::array("data")]);
    GLOBAL_DTORS = "llvm.mlir.global_dtors"
        OpDef::new("->", "`dtors` `=` $dtors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict")
        .props(&[Prop::array("dtors"), Prop::array("priorities"), Prop::array("data")]);
    COMDAT = "llvm.comdat" OpDef::new("->", "$sym_name $body attr-dict").props(&[NAME]).regions(&["body"])
        .with(DEFINITION.union(Traits::SYMBOL_TABLE).union(Traits::NO_TERMINATOR).union(Traits::OWNS_BODY));
    COMDAT_SELECTOR = "llvm.comdat_selector" OpDef::new("->", "$sym_name $comdat attr-dict")
        .props(&[NAME, Prop::case("comdat", &COMDAT_KIND)]).with(Traits::SYMBOL);
    LINKER_OPTIONS = "llvm.linker_options" OpDef::new("->", "$options attr-dict").props(&[Prop::array("options")]);
    MODULE_FLAGS = "llvm.module_flags" OpDef::new("->", "$flags attr-dict").props(&[Prop::array("flags")]);
    DSO_LOCAL_EQUIVALENT = "llvm.dso_local_equivalent" OpDef::new("-> res: !llvm.ptr", "$function_name attr-dict `:` type($res)")
        .props(&[Prop::symbol_ref("function_name")]).pure();
    BLOCKADDRESS = "llvm.blockaddress" OpDef::new("-> res: !llvm.ptr", "$block_addr attr-dict `:` type($res)")
        .props(&[Prop::custom("block_addr", "#llvm.blockaddress")]).pure();
    BLOCKTAG = "llvm.blocktag" OpDef::new("->", "$tag attr-dict").props(&[Prop::custom("tag", "#llvm.blocktag")]);
}

static COMDAT_KIND: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I64), &["any", "exactmatch", "largest", "nodeduplicate", "samesize"]);

pub(super) fn parse_comdat(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    if p.eat("comdat") {
        p.expect("(")?;
        op.set_prop("comdat", p.prop(PropKind::SymbolRef)?);
        p.expect(")")?;
    }
    Ok(())
}

pub(super) fn print_comdat(p: &mut Printer<'_>, op: OpRef<'_>) {
    if let Some(comdat) = op.prop("comdat") {
        p.text(" comdat(").attr(comdat).text(")");
    }
}

/// The properties that [`parse_name`] reads.
const BEFORE_NAME: [&str; 6] = ["linkage", "visibility_", "thread_local_", "unnamed_addr", "constant", "sym_name"];

/// Reads a symbol's name and the keywords before it.
fn parse_name(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let flag = |p: &mut Parser<'_>, op: &mut NewOp, prop: &str| {
        if op.def().prop_index(prop).is_some() && p.eat(prop.trim_end_matches('_')) {
            op.set_prop(prop, Attr::UNIT);
        }
    };
    op.set_prop("linkage", LINKAGE.attr(p.cx, 0));
    parse_keyword(p, op, "linkage", &LINKAGE);
    parse_keyword(p, op, "visibility_", &VISIBILITY);
    flag(p, op, "thread_local_");
    parse_keyword(p, op, "unnamed_addr", &UNNAMED_ADDR);
    flag(p, op, "constant");
    op.set_prop("sym_name", p.prop(PropKind::SymbolName)?);
    Ok(())
}

fn print_name(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").text(op.case("linkage").unwrap_or("external"));
    print_keywords(p, op, &["visibility_"]);
    p.text(op.prop("thread_local_").map_or("", |_| " thread_local"));
    print_keywords(p, op, &["unnamed_addr"]);
    p.text(op.prop("constant").map_or(" ", |_| " constant ")).symbol(op.str("sym_name").unwrap_or_default());
}

/// The type of a global whose value is a string.
fn string_type(cx: &Context, value: Option<Attr>) -> Option<Type> {
    let length = match &cx[value?] {
        AttrKind::Str(text) => cx[*text].len(),
        AttrKind::Bytes(bytes) => bytes.len(),
        _ => return None,
    };
    Some(array_type(cx, length as u64, Type::I8))
}

fn parse_global(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_name(p, op)?;
    let value = p.list("(", ")", Parser::attr)?.pop();
    op.set_prop("value", value);
    op.set_prop("addr_space", p.cx.int_attr(0, Type::I32));
    parse_comdat(p, op)?;
    p.attr_dict(op)?;
    let ty = string_type(p.cx, value).filter(|_| !p.sees(":")).map_or_else(|| p.colon_type(), Ok)?;
    op.set_prop("global_type", p.cx.type_attr(ty));
    func::parse_body(p, op, &[])
}

fn print_global(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_name(p, op);
    p.text("(").list(op.prop("value"), Printer::attr).text(")");
    print_comdat(p, op);
    p.attr_dict(op, &[&BEFORE_NAME[..], &["value", "comdat", "global_type"]].concat());
    if string_type(op.cx, op.prop("value")).is_none() {
        p.text(" : ").list(op.type_prop("global_type"), Printer::ty);
    }
    func::print_body(p, op);
}

fn verify_global(op: OpRef<'_>) -> Result<()> {
    let has_region = op.body.region_entry(op.id, 0).is_some();
    op.ensure(!has_region || op.prop("value").is_none(), "has a value or an initializer region, not both")?;
    let fits = string_type(op.cx, op.prop("value")).is_none_or(|ty| Some(ty) == op.type_prop("global_type"));
    op.ensure(fits, "holds a string, so its type is an array of as many i8")
}

fn parse_alias(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_name(p, op)?;
    p.attr_dict(op)?;
    op.set_prop("alias_type", p.cx.type_attr(p.colon_type()?));
    p.region(&[]).map(|region| op.push_region(region))
}

fn print_alias(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_name(p, op);
    p.attr_dict(op, &[&BEFORE_NAME[..], &["alias_type"]].concat());
    func::print_body(p.text(" : ").list(op.type_prop("alias_type"), Printer::ty), op);
}

fn parse_ifunc(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_name(p, op)?;
    op.set_prop("i_func_type", p.cx.type_attr(p.colon_type()?));
    p.expect(",")?;
    op.set_prop("resolver_type", p.prop(PropKind::Type)?);
    op.set_prop("resolver", p.prop(PropKind::SymbolRef)?);
    p.attr_dict(op)
}

fn print_ifunc(p: &mut Printer<'_>, op: OpRef<'_>) {
    const TYPES: [&str; 2] = ["i_func_type", "resolver_type"];
    print_name(p, op);
    p.text(" : ").list(TYPES.iter().filter_map(|prop| op.type_prop(prop)), Printer::ty);
    p.text(" ").list(op.prop("resolver"), Printer::attr);
    p.attr_dict(op, &[&BEFORE_NAME[..], &TYPES, &["resolver"]].concat());
}
