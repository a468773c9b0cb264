//! What stands beside the functions of a module, and what the module says of itself.

use std::fmt::Write;

use laneflow_ir::dialects::llvm::{self, Linkage};
use laneflow_ir::{Attr, OpRef, Result, Type};

use super::constants::constant;
use super::fields::Fields;
use super::listing::Listing;
use super::spelling::{Quoted, Symbol, Ty, list};
use super::unit::{Triple, Unit, symbol_name, untranslatable};
use super::{attributes, initializer, sizes};

const FLAG_BEHAVIOURS: [&str; 8] = ["error", "warning", "require", "override", "append", "append_unique", "max", "min"];

/// Writes an op of a module that is no function.
pub(super) fn write(out: &mut Listing, unit: &Unit<'_>, op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    match () {
        () if let Some(global) = llvm::Global::of(op) => return variable(out.line(op.loc()), unit, op, &global),
        () if let Some(alias) = llvm::Alias::of(op) => {
            let block = op.body.region_entry(op.id, 0).ok_or_else(|| op.error("needs an initializer"))?;
            let target = initializer::write(unit, op, block)?;
            let ty = op.body.last_op(block).map_or(Type::NONE, |last| op.body.op(cx, last).operand_type(0));
            // LLVM wants a type before a name, and none before an expression.
            let target = if target.starts_with('@') { format!("{} {target}", Ty(cx, ty)) } else { target };
            let line = out.line(op.loc());
            name_and_keywords(line, op, alias.linkage, true);
            _ = write!(line, " alias {}, {target}", Ty(cx, alias.alias_type));
        }
        () if let Some((ifunc, resolver)) = llvm::IFunc::of(op).zip(op.text(llvm::IFunc::resolver)) => {
            let line = out.line(op.loc());
            name_and_keywords(line, op, ifunc.linkage, true);
            _ = write!(
                line,
                " ifunc {}, {} {}",
                Ty(cx, ifunc.i_func_type),
                Ty(cx, ifunc.resolver_type),
                Symbol(resolver)
            );
        }
        () if op.is(&llvm::COMDAT) => {
            for selector in op.body.region_entry(op.id, 0).into_iter().flat_map(|block| op.body.ops(block)) {
                let selector = op.body.op(cx, selector);
                let kind = llvm::ComdatSelector::of(selector).ok_or_else(|| untranslatable(selector))?.comdat;
                _ = write!(out.line(selector.loc()), "${} = comdat {kind}", Quoted(symbol_name(selector).as_bytes()));
            }
        }
        () if op.is(&llvm::GLOBAL_CTORS) || op.is(&llvm::GLOBAL_DTORS) => {}
        () if let Some(llvm::LinkerOptions { options }) = llvm::LinkerOptions::of(op) => {
            let options = cx.items(Some(options)).iter().map(|&option| format!("!{}", string(op, Some(option))));
            named(out, op, "llvm.linker.options", &list(options).to_string());
        }
        () if let Some(llvm::ModuleFlags { flags }) = llvm::ModuleFlags::of(op) => {
            for &flag in cx.items(Some(flags)) {
                let flag = module_flag(Fields(cx.attr_text(flag)));
                let flag = flag.ok_or_else(|| op.error("has a flag whose value is neither an integer nor a string"))?;
                named(out, op, "llvm.module.flags", &flag);
            }
        }
        () => return Err(untranslatable(op)),
    }
    Ok(())
}

fn string(op: OpRef<'_>, attr: Option<Attr>) -> Quoted<'_> {
    Quoted(attr.and_then(|attr| op.cx.as_str(attr)).unwrap_or_default().as_bytes())
}

fn name_and_keywords(line: &mut String, op: OpRef<'_>, linkage: Linkage, is_defined: bool) {
    let linkage = if linkage == Linkage::External && is_defined { "" } else { linkage.keyword() };
    _ = write!(line, "{} = {linkage}", Symbol(symbol_name(op)));
    attributes::flags(line, op, &[(llvm::Global::dso_local, "dso_local")]);
    attributes::keyword(line, op, llvm::Global::visibility);
    attributes::flags(line, op, &[(llvm::Global::thread_local, "thread_local")]);
    attributes::keyword(line, op, llvm::Global::unnamed_addr);
}

fn variable(line: &mut String, unit: &Unit<'_>, op: OpRef<'_>, global: &llvm::Global) -> Result<()> {
    let ty = global.global_type;
    let value = match (global.value, op.body.region_entry(op.id, 0)) {
        (Some(value), _) => Some(constant(op, value, ty)?),
        (None, Some(block)) => Some(initializer::write(unit, op, block)?),
        (None, None) => (!matches!(global.linkage, Linkage::External | Linkage::ExternWeak)).then(|| "undef".into()),
    };
    if unit.triple == Triple::Nvptx && !matches!(value.as_deref(), None | Some("undef" | "poison" | "zeroinitializer"))
    {
        sizes::check_initialized(op, ty)?;
    }
    name_and_keywords(line, op, global.linkage, value.is_some());
    _ = write!(line, " addrspace({})", global.addr_space.unwrap_or(0));
    attributes::flags(line, op, &[(llvm::Global::externally_initialized, "externally_initialized")]);
    let kind = if global.constant { "constant" } else { "global" };
    _ = write!(line, " {kind} {} {}", Ty(op.cx, ty), value.unwrap_or_default());
    attributes::placement(line, op, ",");
    attributes::passthrough(line, op, "target_specific_attrs");
    Ok(())
}

/// Writes the one array of constructors and the one of destructors, from all ops that list some.
pub(super) fn write_structors(out: &mut Listing, ops: &[OpRef<'_>]) {
    use llvm::{GlobalCtors, GlobalDtors};
    for (def, key) in [(&llvm::GLOBAL_CTORS, GlobalCtors::ctors), (&llvm::GLOBAL_DTORS, GlobalDtors::dtors)] {
        let kind = key.name();
        let lists = ops.iter().filter(|op| op.is(def));
        let mut entries = Vec::new();
        for op in lists.clone() {
            let [functions, priorities, data] =
                [key, GlobalCtors::priorities, GlobalCtors::data].map(|key| op.cx.items(op.get(key)));
            let pointer = |attr| op.cx.as_str(attr).map_or("null".into(), |name| Symbol(name).to_string());
            entries.extend(functions.iter().zip(priorities).zip(data).map(|((&function, &priority), &data)| {
                let priority = op.cx.as_int(priority).unwrap_or(0);
                format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr {}, ptr {} }}", pointer(function), pointer(data))
            }));
        }
        if let Some(op) = lists.clone().next() {
            let count = entries.len();
            let entries = list(&entries);
            _ = write!(
                out.line(op.loc()),
                "@llvm.global_{kind} = appending global [{count} x {{ i32, ptr, ptr }}] [{entries}]"
            );
        }
    }
}

/// Adds a node to named metadata, which takes only nodes that have a number.
fn named(out: &mut Listing, op: OpRef<'_>, name: &str, operands: &str) {
    let number = (3 << 30) + out.line_count();
    _ = write!(out.line(op.loc()), "!{name} = !{{!{number}}} !{number} = !{{{operands}}}");
}

fn module_flag(flag: Fields<'_>) -> Option<String> {
    let &[behaviour, key, value] = &flag.items().collect::<Vec<_>>()[..] else { return None };
    let behaviour = FLAG_BEHAVIOURS.iter().position(|&known| known == behaviour.0)? + 1;
    let value = value.string().map(|text| format!("!{text}")).or_else(|| Some(format!("i32 {}", value.number()?)))?;
    Some(format!("i32 {behaviour}, !{}, {value}", key.string()?))
}

/// Writes the attributes of the module op. They come before everything else.
pub(super) fn write_header(out: &mut Listing, module: OpRef<'_>) -> Result<()> {
    let cx = module.cx;
    let line = out.line(module.loc());
    let layout = match (module.text(llvm::DATA_LAYOUT), module.get(llvm::DATA_LAYOUT_SPEC)) {
        (None, Some(spec)) => data_layout(Fields(cx.attr_text(spec))),
        (layout, _) => Some(layout.unwrap_or_default().to_owned()),
    };
    let layout = layout.ok_or_else(|| module.error("has a `dlti.dl_spec` that LLVM has no data layout for"))?;
    let triple = string(module, module.get(llvm::TARGET_TRIPLE));
    _ = write!(line, "target triple = {triple} target datalayout = {}", Quoted(layout.as_bytes()));
    for &text in cx.items(module.get(llvm::MODULE_ASM)) {
        _ = write!(line, " module asm {}", string(module, Some(text)));
    }
    let libraries =
        cx.items(module.get(llvm::DEPENDENT_LIBRARIES)).iter().map(|&name| ("llvm.dependent-libraries", name));
    let texts = ["llvm.ident", "llvm.commandline"].into_iter().filter_map(|name| Some((name, module.attr(name)?)));
    texts
        .chain(libraries)
        .for_each(|(name, text)| named(out, module, name, &format!("!{}", string(module, Some(text)))));
    Ok(())
}

fn data_layout(spec: Fields<'_>) -> Option<String> {
    let mut parts = Vec::new();
    for (key, value) in spec.entries() {
        let (key, value) = if key.is_empty() { (value.items().next()?.0, value.items().nth(1)?) } else { (key, value) };
        // `dense<8>` stands for as many as its type has, and `dense<[8, 16]>` lists them.
        let numbers = |count: usize| {
            let given = value.colon_parts().next()?.items().next()?;
            let numbers = given
                .number()
                .map_or_else(|| given.items().map(Fields::number).collect(), |one| Some(vec![one; count]));
            numbers.map(|numbers: Vec<i64>| numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(":"))
        };
        let nonzero = |letter: char| value.number().map(|number| (number != 0).then(|| format!("{letter}{number}")));
        parts.extend(match key.trim_matches('"') {
            "dlti.endianness" => Some(if value.0 == "\"big\"" { "E" } else { "e" }.to_owned()),
            "dlti.mangling_mode" => Some(format!("m:{}", value.0.trim_matches('"'))),
            "dlti.program_memory_space" => nonzero('P')?,
            "dlti.global_memory_space" => nonzero('G')?,
            "dlti.alloca_memory_space" => nonzero('A')?,
            "dlti.stack_alignment" => nonzero('S')?,
            "dlti.legal_int_widths" => {
                let widths = value.items().filter_map(|width| Some(width.colon_parts().last()?.0));
                Some(format!("n{}", widths.collect::<Vec<_>>().join(":")))
            }
            "dlti.function_pointer_alignment" => {
                let is_dependent = value.get("function_dependent")?.number()? != 0;
                Some(format!("F{}{}", if is_dependent { 'n' } else { 'i' }, value.items().next()?.number()?))
            }
            "index" => None,
            pointer if pointer.starts_with("!llvm.ptr") => {
                Some(format!("p{}:{}", Fields(pointer).items().next().unwrap_or_default().0, numbers(3)?))
            }
            number if number.starts_with(['i', 'f']) => Some(format!("{number}:{}", numbers(2)?)),
            _ => return None,
        });
    }
    Some(parts.join("-"))
}
