//! Globals, and the other ops that stand beside functions in a module.

use super::attrs::{
    LINKAGE, Linkage, UNNAMED_ADDR, UnnamedAddr, VISIBILITY, Visibility, parse_keyword, print_keywords,
};
use super::types::array_type;
use crate::dialects::func;
use crate::dialects::keys;
use crate::row::{EnumDef, EnumSpelling, Lanes, Prop, PropKind, Traits};
use crate::text::{Parser, Printer};
use crate::{Attr, AttrKind, Context, Name, NewOp, OpRef, Result, Type, families, keywords, ops};

pub(super) const VISIBILITY_PROP: Prop = Prop::case("visibility_", &VISIBILITY).optional();
pub(super) const UNNAMED_ADDR_PROP: Prop = Prop::case("unnamed_addr", &UNNAMED_ADDR).optional();
pub(super) const COMDAT_PROP: Prop = Prop::symbol_ref("comdat").optional();
const LINKAGE_PROP: Prop = Prop::case("linkage", &LINKAGE);
const THREAD_LOCAL: Prop = Prop::unit("thread_local_");
const DEFINITION: Traits = Traits::SYMBOL.union(Traits::ISOLATED).union(Traits::SINGLE_BLOCK);

families! {
    struct Global() -> "" for GLOBAL;
        required { sym_name: Name = keys::SYM_NAME.prop(), global_type: Type = Prop::ty("global_type"), linkage: Linkage = LINKAGE_PROP }
        optional {
            visibility: Visibility = VISIBILITY_PROP,
            unnamed_addr: UnnamedAddr = UNNAMED_ADDR_PROP,
            comdat: Attr = COMDAT_PROP,
            value: Attr = Prop::any("value"),
            alignment: i64 = keys::ALIGNMENT.prop(),
            addr_space: i64 = Prop::int("addr_space", Type::I32),
            section: Attr = Prop::string("section"),
        }
        flags {
            thread_local = THREAD_LOCAL,
            constant = Prop::unit("constant"),
            dso_local = Prop::unit("dso_local"),
            externally_initialized = Prop::unit("externally_initialized"),
        }
    struct AddressOf() -> "res: !llvm.ptr" for ADDRESSOF;
        required { global_name: Attr = Prop::symbol_ref("global_name") }
    struct Alias() -> "" for ALIAS;
        required { sym_name: Name = keys::SYM_NAME.prop(), alias_type: Type = Prop::ty("alias_type"), linkage: Linkage = LINKAGE_PROP }
        optional { visibility: Visibility = VISIBILITY_PROP, unnamed_addr: UnnamedAddr = UNNAMED_ADDR_PROP }
        flags { thread_local = THREAD_LOCAL, dso_local = Prop::unit("dso_local") }
    struct IFunc() -> "" for IFUNC;
        required {
            sym_name: Name = keys::SYM_NAME.prop(),
            i_func_type: Type = Prop::ty("i_func_type"),
            resolver: Attr = Prop::symbol_ref("resolver"),
            resolver_type: Type = Prop::ty("resolver_type"),
            linkage: Linkage = LINKAGE_PROP,
        }
        optional { visibility: Visibility = VISIBILITY_PROP, unnamed_addr: UnnamedAddr = UNNAMED_ADDR_PROP }
    struct GlobalCtors() -> "" for GLOBAL_CTORS;
        required {
            ctors: Attr = Prop::array("ctors"),
            priorities: Attr = Prop::array("priorities"),
            data: Attr = Prop::array("data"),
        }
    struct GlobalDtors() -> "" for GLOBAL_DTORS;
        required {
            dtors: Attr = Prop::array("dtors"),
            priorities: Attr = Prop::array("priorities"),
            data: Attr = Prop::array("data"),
        }
    struct Comdat() -> "" for COMDAT;
        required { sym_name: Name = keys::SYM_NAME.prop() }
    struct ComdatSelector() -> "" for COMDAT_SELECTOR;
        required { sym_name: Name = keys::SYM_NAME.prop(), comdat: ComdatKind = Prop::case("comdat", &COMDAT_KIND) }
    struct LinkerOptions() -> "" for LINKER_OPTIONS;
        required { options: Attr = Prop::array("options") }
    struct ModuleFlags() -> "" for MODULE_FLAGS;
        required { flags: Attr = Prop::array("flags") }
    struct DsoLocalEquivalent() -> "res: !llvm.ptr" for DSO_LOCAL_EQUIVALENT;
        required { function_name: Attr = Prop::symbol_ref("function_name") }
    struct BlockAddress() -> "res: !llvm.ptr" for BLOCKADDRESS;
        required { block_addr: Attr = Prop::custom("block_addr", "#llvm.blockaddress") }
    struct BlockTag() -> "" for BLOCKTAG;
        required { tag: Attr = Prop::custom("tag", "#llvm.blocktag") }
}

ops! {
    pub(super) GLOBAL_OPS;
    /// A variable. It starts as its `value`, or as what its region returns.
    GLOBAL = "llvm.mlir.global" Global::custom(parse_global, print_global)
        .regions(&["initializer"]).with(DEFINITION).verify(verify_global);
    /// The address of a global or a function.
    ADDRESSOF = "llvm.mlir.addressof" AddressOf::row("$global_name attr-dict `:` type($res)")
        .pure().lanes(Lanes::Follows);
    /// Another name for the address that its region returns.
    ALIAS = "llvm.mlir.alias" Alias::custom(parse_alias, print_alias)
        .regions(&["initializer"]).with(DEFINITION);
    /// A function whose address a resolver chooses at load time.
    IFUNC = "llvm.mlir.ifunc" IFunc::custom(parse_ifunc, print_ifunc)
        .with(Traits::SYMBOL);
    GLOBAL_CTORS = "llvm.mlir.global_ctors"
        GlobalCtors::row("`ctors` `=` $ctors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict");
    GLOBAL_DTORS = "llvm.mlir.global_dtors"
        GlobalDtors::row("`dtors` `=` $dtors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict");
    COMDAT = "llvm.comdat" Comdat::row("$sym_name $body attr-dict").regions(&["body"])
        .with(DEFINITION.union(Traits::SYMBOL_TABLE).union(Traits::NO_TERMINATOR).union(Traits::OWNS_BODY));
    COMDAT_SELECTOR = "llvm.comdat_selector" ComdatSelector::row("$sym_name $comdat attr-dict")
        .with(Traits::SYMBOL);
    LINKER_OPTIONS = "llvm.linker_options" LinkerOptions::row("$options attr-dict");
    MODULE_FLAGS = "llvm.module_flags" ModuleFlags::row("$flags attr-dict");
    DSO_LOCAL_EQUIVALENT = "llvm.dso_local_equivalent"
        DsoLocalEquivalent::row("$function_name attr-dict `:` type($res)")
        .pure().lanes(Lanes::Follows);
    BLOCKADDRESS = "llvm.blockaddress" BlockAddress::row("$block_addr attr-dict `:` type($res)")
        .pure().lanes(Lanes::Follows);
    BLOCKTAG = "llvm.blocktag" BlockTag::row("$tag attr-dict");
}

keywords! {
    /// Which of several definitions the linker keeps.
    pub enum ComdatKind {
        Any("any"), ExactMatch("exactmatch"), Largest("largest"), NoDeduplicate("nodeduplicate"), SameSize("samesize"),
    }
}
/// How the text writes a [`ComdatKind`].
static COMDAT_KIND: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), ComdatKind::KEYWORDS);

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
