//! Writes a function for each op and intrinsic with each type, and has LLVM compile all that are vetted.

use std::fmt::Write;

use laneflow_ir::dialects::llvm::AtomicOp;
use laneflow_ir::{text, verify};

use super::*;
use crate::intrinsics::Table;
use crate::llvm::{Isolation, Nvptx, ptx, spirv_ir};

const INTS: [&str; 5] = ["i1", "i8", "i16", "i32", "i64"];
const FLOATS: [&str; 4] = ["f16", "bf16", "f32", "f64"];
const POINTERS: [&str; 3] = ["!llvm.ptr", "!llvm.ptr<1>", "!llvm.ptr<3>"];
/// With 0 for a scalar.
const LENGTHS: [usize; 4] = [0, 1, 2, 5];

fn context() -> Context {
    static NVVM: Table =
        Table::new(include_str!("../../../../targets/nvidia/src/intrinsics/table.txt"), &["llvm.nvvm."]);
    let mut cx = Context::new();
    Registry::include(&mut cx, &NVVM);
    cx
}

fn parse(cx: &Context, source: &str) -> Option<Module> {
    text::parse(cx, cx.add_source("test.mlir", source).ok()?).ok().filter(|module| verify(cx, module).is_ok())
}

fn is_vetted(cx: &Context, source: &str) -> Option<bool> {
    parse(cx, source).map(|module| for_nvptx(cx, &module, module.top()))
}

fn shaped(length: usize, element: &str) -> String {
    if length == 0 { element.into() } else { format!("vector<{length}x{element}>") }
}

/// A function named `@f` that applies a generic op to its parameters.
fn applying(op: &str, properties: &str, operands: &[&str], result: Option<&str>) -> String {
    let names: Vec<_> = (0..operands.len()).map(|number| format!("%a{number}")).collect();
    let parameters: Vec<_> = names.iter().zip(operands).map(|(name, ty)| format!("{name}: {ty}")).collect();
    let applied = format!("\"{op}\"({}) <{{{properties}}}> : ({})", names.join(", "), operands.join(", "));
    match result {
        Some(ty) => format!(
            "llvm.func @f({}) -> {ty} {{ %r = {applied} -> {ty} llvm.return %r : {ty} }}",
            parameters.join(", ")
        ),
        None => format!("llvm.func @f({}) {{ {applied} -> () llvm.return }}", parameters.join(", ")),
    }
}

fn calling(intrinsic: &str, operands: &[&str], result: Option<&str>) -> String {
    let sizes = format!("op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: {}, 0>", operands.len());
    let properties = format!("intrin = \"{intrinsic}\", fastmathFlags = #llvm.fastmath<afn>, {sizes}");
    applying("llvm.call_intrinsic", &properties, operands, result)
}

/// Compiles those of some functions that are vetted and that LLVM's verifier accepts, for two generations of chips.
#[track_caller]
fn assert_compile(mut cx: Context, functions: Vec<String>, at_least: usize) {
    let is_chosen =
        |module: Module| for_nvptx(&cx, &module, module.top()) && spirv_ir(&cx, &module, module.top()).is_ok();
    let vetted: Vec<_> = functions.iter().filter(|function| parse(&cx, function).is_some_and(is_chosen)).collect();
    assert!(vetted.len() >= at_least, "only {} of {} are vetted", vetted.len(), functions.len());
    let mut source = String::new();
    for (number, function) in vetted.iter().enumerate() {
        _ = writeln!(source, "{}", function.replace("@f(", &format!("@f{number}(")));
    }
    let module = parse(&cx, &source).unwrap();
    *cx.extension_mut() = Isolation::Always;
    for target in [Nvptx::new("sm_80", [7, 0]), Nvptx::new("sm_100a", [8, 6])] {
        ptx(&cx, &module, module.top(), target)
            .unwrap_or_else(|error| panic!("{}: {}", target.chip, error.render(&cx)));
    }
}

fn numbers() -> impl Iterator<Item = &'static str> + Clone {
    INTS.into_iter().chain(FLOATS)
}

#[test]
fn plain_ops_compile_for_every_type() {
    let mut functions = Vec::new();
    for length in LENGTHS {
        let types: Vec<_> =
            numbers().map(|element| shaped(length, element)).chain(POINTERS.map(String::from)).collect();
        let truth = shaped(length, "i1");
        for ty in &types {
            for op in PLAIN_OPS {
                match op.signature.split_once("->").map(|(operands, _)| operands.matches(':').count()) {
                    Some(1) => functions.extend(types.iter().map(|to| applying(op.name, "", &[ty], Some(to)))),
                    _ => functions.push(applying(op.name, "", &[ty, ty], Some(ty))),
                }
            }
            for compare in ["llvm.icmp", "llvm.fcmp"] {
                functions.push(applying(compare, "predicate = 4 : i64", &[ty, ty], Some(&truth)));
            }
            functions.push(applying("llvm.select", "", &[&truth, ty, ty], Some(ty)));
        }
    }
    for [from, to] in [["vector<8xi1>", "i8"], ["vector<4xi8>", "f32"], ["vector<3xi16>", "vector<6xi8>"]] {
        functions.extend([(from, to), (to, from)].map(|(from, to)| applying("llvm.bitcast", "", &[from], Some(to))));
    }
    assert_compile(context(), functions, 900);
}

#[test]
fn values_of_every_type_move_through_memory_vectors_and_calls() {
    let mut functions = Vec::new();
    for element in numbers() {
        for length in LENGTHS.into_iter().chain([64]) {
            let ty = &shaped(length, element);
            let pair = &format!("!llvm.struct<({ty}, i1)>");
            for (pointer, alignment) in POINTERS.into_iter().zip([1, 16, 4]) {
                let aligned = format!("alignment = {alignment} : i64");
                functions.push(applying("llvm.load", &aligned, &[pointer], Some(ty)));
                functions.push(applying("llvm.store", &aligned, &[ty, pointer], None));
            }
            functions.push(applying("llvm.extractelement", "", &[ty, "i32"], Some(element)));
            functions.push(applying("llvm.insertelement", "", &[ty, element, "i32"], Some(ty)));
            functions.push(applying("llvm.insertvalue", "position = array<i64: 0>", &[pair, ty], Some(pair)));
            let kernel = applying("llvm.store", "", &[pair, "!llvm.ptr<1>"], None);
            functions.push(kernel.replacen(") {", ") attributes {nvvm.kernel} {", 1));
            let callee = format!("@g{}", functions.len());
            functions.push(format!(
                "llvm.func {callee}({ty}) -> {pair} llvm.func @f(%a: {ty}) {{ \
                 %r = llvm.call {callee}(%a) : ({ty}) -> {pair} llvm.return }}"
            ));
        }
    }
    assert_compile(context(), functions, 450);
}

#[test]
fn atomics_compile_for_every_type() {
    let mut functions = Vec::new();
    let orderings = [AtomicOrdering::Monotonic, AtomicOrdering::AcqRel, AtomicOrdering::SeqCst];
    for (ordering, scope) in orderings.into_iter().zip(["syncscope = \"device\", ", "syncscope = \"block\", ", ""]) {
        let ordering = ordering as u32;
        functions.push(applying("llvm.fence", &format!("{scope}ordering = {ordering} : i64"), &[], None));
        for (ty, pointer) in numbers().flat_map(|ty| POINTERS.map(|pointer| (ty, pointer))) {
            for &kind in AtomicOp::ALL {
                let properties = format!("{scope}bin_op = {} : i64, ordering = {ordering} : i64", kind as u32);
                functions.push(applying("llvm.atomicrmw", &properties, &[pointer, ty], Some(ty)));
            }
            let properties = format!("{scope}success_ordering = {ordering} : i64, failure_ordering = 2 : i64");
            functions.push(applying(
                "llvm.cmpxchg",
                &properties,
                &[pointer, ty, ty],
                Some(&format!("!llvm.struct<({ty}, i1)>")),
            ));
        }
    }
    assert_compile(context(), functions, 500);
}

#[test]
fn intrinsics_compile_for_every_overload() {
    let cx = context();
    let scalars = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
    let mut overloads = scalars.to_vec();
    overloads.extend([2, 5].into_iter().flat_map(|length| scalars.map(|element| cx.vector_type(&[length], element))));
    overloads.extend([GENERIC, GLOBAL, SHARED].map(|space| llvm::ptr_type(&cx, space)));
    let mut functions = Vec::new();
    for intrinsic in Registry::of(&cx).all() {
        let mut signatures: Vec<_> = overloads.iter().filter_map(|&ty| intrinsic.signature(&cx, &[ty])).collect();
        signatures.dedup();
        for signature in signatures {
            let Some(symbol) = intrinsic.symbol(&cx, &signature) else { continue };
            let operands: Vec<_> = signature.parameters.iter().map(|&ty| cx.type_text(ty)).collect();
            let mut function = calling(&symbol, &operands, signature.result.map(|ty| cx.type_text(ty)));
            // The only immediates of vetted intrinsics are their last arguments.
            if let Some(ty) = operands.last().filter(|_| intrinsic.to_string().contains("const ")) {
                let constant = format!(" {{ %zero = llvm.mlir.zero : {ty} ");
                function =
                    function.replacen(" { ", &constant, 1).replacen(&format!("%a{})", operands.len() - 1), "%zero)", 1);
            }
            functions.push(function);
        }
    }
    assert_compile(cx, functions, 350);
}

#[test]
fn what_llvm_dies_on_is_not_vetted() {
    let cx = context();
    let stored = |ty: &str| format!("llvm.store %r, %p : {ty}, !llvm.ptr");
    for (members, ops) in [
        ("", format!("%r = llvm.intr.log(%x) : (f32) -> f32 {}", stored("f32"))),
        ("", format!("%r = llvm.call_intrinsic \"llvm.tanh.f32\"(%x) : (f32) -> f32 {}", stored("f32"))),
        ("", "llvm.call_intrinsic \"llvm.nvvm.wgmma.fence.sync.aligned\"() : () -> ()".into()),
        ("", "llvm.fence syncscope(\"cluster\") acq_rel".into()),
        ("", "%r = llvm.atomicrmw add %g, %n monotonic {alignment = 1 : i64} : !llvm.ptr<1>, i32".into()),
        ("", format!("%w = llvm.load %p : !llvm.ptr -> f128 %r = llvm.fmul %w, %w : f128 {}", stored("f128"))),
        ("", format!("%r = llvm.alloca %n x i8 : (i32) -> !llvm.ptr {}", stored("!llvm.ptr"))),
        ("", "llvm.inline_asm has_side_effects \"use $1;\", \"l\" %p : (!llvm.ptr) -> ()".into()),
        ("llvm.func @\"a b\"() { llvm.return }", String::new()),
    ] {
        let source = format!(
            "{members} llvm.func @f(%x: f32, %n: i32, %p: !llvm.ptr, %g: !llvm.ptr<1>) {{ {ops} llvm.return }}"
        );
        assert_eq!(is_vetted(&cx, &source), Some(false), "{source}");
        let module = parse(&cx, &source).unwrap();
        assert!(ptx(&cx, &module, module.top(), Nvptx::new("sm_80", [7, 0])).is_err(), "{source}");
    }
}
