//! Ops by which the host manages the device's memory and launches kernels.

use super::attributes;
use crate::dialects::{builtin, memref, rules};
use crate::row::{Control, Directive, Effects, Prop, Resolve, Slot, Traits};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, AttrKind, OpDef, OpRef, Result, Type, ops};

const DEFAULT_HANDLER: &str = "#gpu.select_object";
pub(super) const TOKEN: &str = "!gpu.async.token";
pub(super) const ASYNC: Directive = Directive { name: "Async", parse: parse_async, print: print_async };
pub(super) const DIRECTIVES: &[Directive] = &[
    ASYNC,
    Directive { name: "SizeType", parse: parse_size_type, print: print_size_type },
    Directive { name: "Arguments", parse: parse_arguments, print: print_arguments },
];

/// A row that may wait for tokens and give one. The arguments are the rest of its operands, results and syntax.
macro_rules! asynchronous {
    ($operands:literal, $results:literal, $syntax:literal) => {
        $crate::OpDef::new(
            concat!(
                "asyncDependencies: !gpu.async.token*, ",
                $operands,
                " -> ",
                $results,
                ", asyncToken: !gpu.async.token?"
            ),
            concat!("custom<Async>(type($asyncToken), $asyncDependencies) ", $syntax),
        )
        .directives($crate::dialects::gpu::host::DIRECTIVES)
        .verify($crate::dialects::rules::ranked_memrefs)
    };
}
pub(super) use asynchronous;

const REGISTERS: OpDef = OpDef::new("value: memref ->", "$value attr-dict `:` type($value)")
    .verify(|op| op.ensure(op.cx.shape(op.operand_type(0)).is_none(), "needs a memref with no rank"));

ops! {
    pub(super) OPS;
    WAIT = "gpu.wait" asynchronous!("", "", "attr-dict");
    ALLOC = "gpu.alloc" asynchronous!(
            "dynamic_sizes: index*, symbol_operands: index*",
            "memref: memref",
            "(`host_shared` $hostShared^)? ` ` `(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)"
        )
        .props(&[Prop::unit("hostShared")]).effects(Effects::ALLOCATE).verify(memref::verify_allocation);
    DEALLOC = "gpu.dealloc" asynchronous!("memref: memref", "", "$memref attr-dict `:` type($memref)").effects(Effects::FREE);
    MEMCPY = "gpu.memcpy" asynchronous!("dst: memref, src: memref", "", "$dst `,` $src `:` type($dst) `,` type($src) attr-dict")
        .effects(Effects::READ.union(Effects::WRITE))
        .verify(verify_copy);
    MEMSET = "gpu.memset" asynchronous!("dst: T=memref, value: elem(T)", "", "$dst `,` $value `:` type($dst) `,` type($value) attr-dict")
        .effects(Effects::WRITE);
    HOST_REGISTER = "gpu.host_register" REGISTERS;
    HOST_UNREGISTER = "gpu.host_unregister" REGISTERS;
    SET_DEFAULT_DEVICE = "gpu.set_default_device" OpDef::new("devIndex: i32 ->", "attr-dict $devIndex");
    LAUNCH_FUNC = "gpu.launch_func" asynchronous!(
            "gridSizeX: T=index|i32|i64, gridSizeY: T, gridSizeZ: T, blockSizeX: T, blockSizeY: T, blockSizeZ: T,
             clusterSizeX: T?, clusterSizeY: T?, clusterSizeZ: T?, dynamicSharedMemorySize: i32?, kernelOperands: any*, asyncObject: any?",
            "",
            "(` ` `<` $asyncObject^ `:` type($asyncObject) `>`)? $kernel
             (`clusters` `in` ` ` `(` $clusterSizeX^ `,` $clusterSizeY `,` $clusterSizeZ `)`)?
             `blocks` `in` ` ` `(` $gridSizeX `,` $gridSizeY `,` $gridSizeZ `)`
             `threads` `in` ` ` `(` $blockSizeX `,` $blockSizeY `,` $blockSizeZ `)` custom<SizeType>(type($gridSizeX))
             (`dynamic_shared_memory_size` $dynamicSharedMemorySize^)? custom<Arguments>($kernelOperands) attr-dict"
        )
        .props(&[Prop::symbol_ref("kernel")]).verify(verify_cluster).verify_symbols(verify_kernel)
        .verify_place(verify_launch_place);
    /// A module that has been compiled.
    BINARY = "gpu.binary" OpDef::new("->", "$sym_name custom<Handler>($offloadingHandler) attr-dict $objects")
        .directives(&[Directive { name: "Handler", parse: parse_handler, print: print_handler }])
        .props(&[Prop::symbol_name("sym_name"), Prop::any("offloadingHandler").optional(), Prop::array("objects")])
        .with(Traits::SYMBOL).verify(verify_binary);
}

fn parse_async(p: &mut Parser<'_>, draft: &mut Draft, slots: &[Slot]) -> Result<()> {
    if p.eat("async") {
        draft.types(slots[0].name()).push(p.type_named(TOKEN)?);
    }
    if p.peek() == b'[' {
        draft.operands("asyncDependencies").extend(p.list("[", "]", Parser::operand)?);
    }
    Ok(())
}

pub(super) fn print_async(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    if op.results().next_back().is_some_and(|last| op.cx.type_text(op.body.ty(last)) == TOKEN) {
        p.text(" async");
    }
    if !op.group("asyncDependencies").is_empty() {
        p.text(" [").values(op.group("asyncDependencies")).text("]");
    }
}

fn parse_size_type(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    draft.types("gridSizeX").push(if p.eat(":") { p.ty()? } else { Type::INDEX });
    Ok(())
}

fn print_size_type(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    let ty = rules::group_type(op, "gridSizeX");
    if ty != Type::INDEX {
        p.text(" : ").ty(ty);
    }
}

fn parse_arguments(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    if p.eat("args") {
        for (operand, ty) in p.list("(", ")", |p| Ok((p.operand()?, p.colon_type()?)))? {
            draft.operands("kernelOperands").push(operand);
            draft.types("kernelOperands").push(ty);
        }
    }
    Ok(())
}

fn print_arguments(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    if !op.group("kernelOperands").is_empty() {
        p.text(" args(").list(op.group("kernelOperands"), |p, &value| p.typed_values(&[value])).text(")");
    }
}

fn parse_handler(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let written = if p.peek() == b'<' { p.list("<", ">", Parser::attr)?.pop() } else { None };
    draft.set_prop("offloadingHandler", written.unwrap_or_else(|| p.cx.attr(AttrKind::Opaque(DEFAULT_HANDLER.into()))));
    Ok(())
}

fn print_handler(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    if let Some(handler) = op.prop("offloadingHandler").filter(|&attr| op.cx.attr_text(attr) != DEFAULT_HANDLER) {
        p.text(" <").attr(handler).text(">");
    }
}

fn verify_copy(op: OpRef<'_>) -> Result<()> {
    rules::ranked_memrefs(op)?;
    memref::verify_alike(op, rules::group_type(op, "dst"), rules::group_type(op, "src"))
}

fn verify_binary(op: OpRef<'_>) -> Result<()> {
    rules::in_module(op)?;
    attributes::lists(op, "objects", "#gpu.object<", "`#gpu.object`s")?;
    attributes::handler(op)
}

pub(super) fn verify_cluster(op: OpRef<'_>) -> Result<()> {
    let [x, y, z] = ["clusterSizeX", "clusterSizeY", "clusterSizeZ"].map(|group| op.group(group).len());
    op.ensure(x == y && y == z, "needs all three sizes of a cluster, or none")
}

fn verify_launch_place(op: OpRef<'_>, around: &[OpRef<'_>], resolve: Resolve<'_>) -> Result<()> {
    attributes::in_container(op, around)?;
    // MLIR looks for the kernel's module only from the body of a function of the container.
    let is_checked = around.get(1).is_some_and(|outer| outer.is(&builtin::MODULE));
    let Some(AttrKind::SymbolRef(path)) = op.prop("kernel").filter(|_| is_checked).map(|name| &op.cx[name]) else {
        return Ok(());
    };
    let name = &op.cx[path[0]];
    let exists = resolve(op.cx.symbol_attr(name)).is_some_and(|found| found.is(&super::MODULE) || found.is(&BINARY));
    op.ensure(
        exists || around[0].def().control != Control::Function,
        format_args!("names `@{name}`, which is no `gpu.module` beside it"),
    )
}

fn verify_kernel(op: OpRef<'_>, resolve: Resolve<'_>) -> Result<()> {
    let Some((name, AttrKind::SymbolRef(path))) = op.prop("kernel").map(|name| (name, &op.cx[name])) else {
        return Ok(());
    };
    // MLIR checks no launch outside a function, and some tests of other projects rely on that.
    if op.body.def(op.body.root()).control != Control::Function {
        return Ok(());
    }
    op.ensure(path.len() > 1, "names its kernel as `@module::@kernel`")?;
    // Device code may name a module further out than its own symbols reach, and a binary does not list its kernels.
    if resolve(op.cx.symbol_attr(&op.cx[path[0]])).is_none_or(|container| container.is(&BINARY)) {
        return Ok(());
    }
    let kernel = resolve(name).filter(|kernel| kernel.attr(super::function::KERNEL) == Some(Attr::UNIT));
    let kernel = kernel.ok_or_else(|| {
        op.error(format_args!("launches `{}`, which is no kernel of its module", op.cx.attr_text(name)))
    })?;
    let passed = op.cx.function_type(&op.body.types(op.group("kernelOperands").iter().copied()), &[]);
    let taken = kernel.type_prop("function_type").filter(|_| kernel.is(&super::FUNC)).unwrap_or(passed);
    rules::has_type(op, "the launch", passed, taken)
        .map_err(|error| error.note(kernel.loc(), "the kernel is declared here"))
}
