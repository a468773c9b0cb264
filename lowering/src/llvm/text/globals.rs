//! What stands beside the functions of a module, and what the module says of itself.

use std::fmt::Write;

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Attr, AttrKind, OpRef, Result, Type};

use super::fields::Fields;
use super::spelling::{self, Quoted, Symbol, Ty, list};
use super::{Listing, Triple, Unit, attributes, initializer, sizes, untranslatable};

const FLAG_BEHAVIOURS: [&str; 8] = ["error", "warning", "require", "override", "append", "append_unique", "max", "min"];

/// Writes an op of a module that is no function.
pub(super) fn write(out: &mut Listing, unit: &Unit<'_>, op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    match op.name() {
        "llvm.mlir.global" => return variable(out.line(op.loc()), unit, op),
        "llvm.mlir.alias" => {
            let block = op.body.region_entry(op.id, 0).ok_or_else(|| op.error("needs an initializer"))?;
            let (target, line) = (initializer::write(unit, op, block)?, out.line(op.loc()));
            let ty = op.body.last_op(block).map_or(Type::NONE, |last| op.body.op(cx, last).operand_type(0));
            // LLVM wants a type before a name, and none before an expression.
            let target = if target.starts_with('@') { format!("{} {target}", Ty(cx, ty)) } else { target };
            name_and_keywords(line, op, true);
            _ = write!(line, " alias {}, {target}", type_prop(op, "alias_type"));
        }
        "llvm.mlir.ifunc" => {
            let (line, resolver) = (out.line(op.loc()), Symbol(op.str("resolver").unwrap_or_default()));
            name_and_keywords(line, op, true);
            _ = write!(line, " ifunc {}, {} {resolver}", type_prop(op, "i_func_type"), type_prop(op, "resolver_type"));
        }
        "llvm.comdat" => {
            for selector in op.body.region_entry(op.id, 0).into_iter().flat_map(|block| op.body.ops(block)) {
                let selector = op.body.op(cx, selector);
                let kind = selector.case("comdat").ok_or_else(|| untranslatable(selector))?;
                _ = write!(
                    out.line(selector.loc()),
                    "${} = comdat {kind}",
                    string(selector, selector.prop("sym_name"))
                );
            }
        }
        "llvm.mlir.global_ctors" | "llvm.mlir.global_dtors" => {}
        "llvm.linker_options" => {
            let options = cx.items(op.prop("options")).iter().map(|&option| format!("!{}", string(op, Some(option))));
            named(out, op, "llvm.linker.options", &list(options).to_string());
        }
        "llvm.module_flags" => {
            for &flag in cx.items(op.prop("flags")) {
                let flag = module_flag(Fields(cx.attr_text(flag)));
                let flag = flag.ok_or_else(|| op.error("has a flag whose value is neither an integer nor a string"))?;
                named(out, op, "llvm.module.flags", &flag);
            }
        }
        _ => return Err(untranslatable(op)),
    }
    Ok(())
}

fn type_prop<'a>(op: OpRef<'a>, name: &str) -> Ty<'a> {
    Ty(op.cx, op.type_prop(name).unwrap_or(Type::NONE))
}

fn string(op: OpRef<'_>, attr: Option<Attr>) -> Quoted<'_> {
    Quoted(attr.and_then(|attr| op.cx.as_str(attr)).unwrap_or_default().as_bytes())
}

fn name_and_keywords(line: &mut String, op: OpRef<'_>, is_defined: bool) {
    let linkage = op.case("linkage").unwrap_or("external");
    let linkage = if linkage == "external" && is_defined { "" } else { linkage };
    _ = write!(line, "{} = {linkage}", Symbol(op.str("sym_name").unwrap_or_default()));
    attributes::flags(line, op, &[("dso_local", "dso_local")]);
    attributes::keyword(line, op, "visibility_");
    attributes::flags(line, op, &[("thread_local_", "thread_local")]);
    attributes::keyword(line, op, "unnamed_addr");
}

fn variable(line: &mut String, unit: &Unit<'_>, op: OpRef<'_>) -> Result<()> {
    let ty = type_prop(op, "global_type");
    let value = match (op.prop("value"), op.body.region_entry(op.id, 0)) {
        (Some(value), _) => Some(spelling::constant(op, value, ty.1)?),
        (None, Some(block)) => Some(initializer::write(unit, op, block)?),
        (None, None) => (!matches!(op.case("linkage"), Some("external" | "extern_weak"))).then(|| "undef".into()),
    };
    if unit.triple == Triple::Nvptx && !matches!(value.as_deref(), None | Some("undef" | "poison" | "zeroinitializer"))
    {
        sizes::check_initialized(op, ty.1)?;
    }
    name_and_keywords(line, op, value.is_some());
    _ = write!(line, " addrspace({})", op.int("addr_space").unwrap_or(0));
    attributes::flags(line, op, &[("externally_initialized", "externally_initialized")]);
    let kind = op.prop("constant").map_or("global", |_| "constant");
    _ = write!(line, " {kind} {ty} {}", value.unwrap_or_default());
    placement(line, op, ",");
    attributes::passthrough(line, op, "target_specific_attrs");
    Ok(())
}

/// Writes the section, the comdat and the alignment of a variable or a function.
pub(super) fn placement(line: &mut String, op: OpRef<'_>, separator: &str) {
    op.attr("section").inspect(|&section| _ = write!(line, "{separator} section {}", string(op, Some(section))));
    if let Some(AttrKind::SymbolRef(path)) = op.prop("comdat").map(|comdat| &op.cx[comdat]) {
        path.last().inspect(|&&name| _ = write!(line, "{separator} comdat(${})", Quoted(op.cx[name].as_bytes())));
    }
    if let Some(bytes @ 1..) = op.int("alignment") {
        _ = write!(line, "{separator} align {bytes}");
    }
}

/// Writes the one array of constructors and the one of destructors, from all ops that list some.
pub(super) fn write_structors(out: &mut Listing, ops: &[OpRef<'_>]) {
    for (def, kind) in [(&llvm::GLOBAL_CTORS, "ctors"), (&llvm::GLOBAL_DTORS, "dtors")] {
        let (lists, mut entries) = (ops.iter().filter(|op| op.is(def)), Vec::new());
        for op in lists.clone() {
            let [functions, priorities, data] = [kind, "priorities", "data"].map(|prop| op.cx.items(op.prop(prop)));
            let pointer = |attr| op.cx.as_str(attr).map_or("null".into(), |name| Symbol(name).to_string());
            entries.extend(functions.iter().zip(priorities).zip(data).map(|((&function, &priority), &data)| {
                let priority = op.cx.as_int(priority).unwrap_or(0);
                format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr {}, ptr {} }}", pointer(function), pointer(data))
            }));
        }
        if let Some(op) = lists.clone().next() {
            let (count, entries) = (entries.len(), list(&entries));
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
    let (cx, line) = (module.cx, out.line(module.loc()));
    let layout = match (module.str("llvm.data_layout"), module.attr("dlti.dl_spec")) {
        (None, Some(spec)) => data_layout(Fields(cx.attr_text(spec))),
        (layout, _) => Some(layout.unwrap_or_default().to_owned()),
    };
    let layout = layout.ok_or_else(|| module.error("has a `dlti.dl_spec` that LLVM has no data layout for"))?;
    let triple = string(module, module.attr("llvm.target_triple"));
    _ = write!(line, "target triple = {triple} target datalayout = {}", Quoted(layout.as_bytes()));
    for &text in cx.items(module.attr("llvm.module_asm")) {
        _ = write!(line, " module asm {}", string(module, Some(text)));
    }
    let libraries =
        cx.items(module.attr("llvm.dependent_libraries")).iter().map(|&name| ("llvm.dependent-libraries", name));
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
