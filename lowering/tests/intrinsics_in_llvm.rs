//! The registry against the declarations that LLVM itself makes.
#![cfg(feature = "llvm")]

mod common;

use std::collections::HashMap;
use std::fmt::Write;

use laneflow_ir::dialects::llvm::{self, FuncType};
use laneflow_ir::{Context, Type, text};
use laneflow_lowering::intrinsics::{Intrinsic, Registry};

/// Some overload of an intrinsic.
fn sample(cx: &Context, intrinsic: &Intrinsic) -> FuncType {
    let types = [Type::I32, Type::F32, llvm::ptr_type(cx, 0), cx.vector_type(&[4], Type::I32)];
    let mut choices = (0..64).map(|choice: usize| [0, 2, 4].map(|shift| types[choice >> shift & 3]));
    choices.find_map(|overloads| intrinsic.signature(cx, &overloads)).expect("an overload of simple types")
}

/// LLVM IR that declares each symbol. Without the registry, all attributes are those that LLVM gives the name.
fn declarations(cx: &Context, functions: &[(String, FuncType)]) -> String {
    let mut source = String::new();
    for (symbol, ty) in functions {
        let parameters: Vec<_> = ty.parameters.iter().map(|&ty| cx.type_text(ty)).collect();
        let result = ty.result.map_or("()", |ty| cx.type_text(ty));
        writeln!(source, "llvm.func @\"{symbol}\"({}) -> {result}", parameters.join(", ")).unwrap();
    }
    let module = text::parse(cx, cx.add_source("all.mlir", source).unwrap()).unwrap();
    laneflow_lowering::llvm::spirv_ir(cx, &module, module.top()).unwrap_or_else(|error| panic!("{}", error.render(cx)))
}

#[test]
fn every_intrinsic_is_declared_as_llvm_declares_it() {
    let cx = common::context();
    let registry = Registry::of(&cx);
    let all: Vec<_> = registry.all().into_iter().filter(|one| one.name().starts_with("llvm.")).collect();
    let samples = all.iter().map(|one| sample(&cx, one));
    let functions: Vec<_> = all.iter().zip(samples).map(|(one, ty)| (one.symbol(&cx, &ty).unwrap(), ty)).collect();
    let ir = declarations(&cx, &functions);
    let groups: HashMap<_, _> =
        ir.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = ")).collect();
    let declared: HashMap<_, _> = ir
        .lines()
        .filter_map(|line| line.strip_prefix("declare ")?.split_once('@'))
        .filter_map(|(result, rest)| Some((rest.split_once('(')?.0, (result, rest))))
        .collect();
    assert!(all.len() > 2600);
    for (intrinsic, (symbol, ty)) in all.iter().zip(&functions) {
        // LLVM renames what is mangled wrongly, and gives its attributes only to what has the right type.
        let (result, rest) = declared.get(&**symbol).unwrap_or_else(|| panic!("LLVM has no {symbol}"));
        let theirs = groups[rest.rsplit(' ').next().unwrap()];
        let ours = intrinsic.to_string();
        let context = format!("{ours}\n{result}{rest}\n{theirs}");
        assert!(theirs.contains("nounwind"), "{context}");
        assert_eq!(attribute(theirs, "memory"), attribute(&ours, "memory"), "{context}");
        for flag in [" speculatable", " willreturn", " nocreateundeforpoison"] {
            assert_eq!(theirs.contains(flag), ours.contains(flag), "{context}");
        }
        let is_matrix =
            ["mma.", "ldmatrix.", "stmatrix.", "wmma."].iter().any(|family| symbol.contains(&format!("nvvm.{family}")));
        assert_eq!(theirs.contains("convergent") || is_matrix, intrinsic.behaviour().is_convergent, "{context}");
        let range = ty.result.and_then(|ty| intrinsic.behaviour().range_at(cx.int_width(ty)?));
        let range = range.map(|range| format!("i{} {}, {}", range.width, range.lower, range.upper));
        assert_eq!(attribute(result, "range"), range.as_deref(), "{context}");
        let immediates = |part: &str| part.rsplit_once('*').map_or(1, |(_, count)| count[..1].parse().unwrap());
        let immediates: usize =
            ours.split([',', '(', ')']).filter(|part| part.contains("const ")).map(immediates).sum();
        assert_eq!(rest.matches("immarg").count(), immediates, "{context}");
    }
}

/// What `name(...)` holds.
fn attribute<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("{name}("))?.1.split_once(')')?.0)
}

#[test]
fn what_an_embedder_adds_is_declared_with_its_attributes() {
    let mut cx = Context::new();
    let mut registry = Registry::default();
    let table = "my_mode(const unit: i32 in low|high) -> T=ints; memory(target_mem0: read) willreturn range(0..=5)
                 my_level=level() -> i16; pure nocreateundeforpoison range(1..=3)";
    registry.register(table).unwrap();
    registry.install(&mut cx);
    let emit = |source: &str| {
        let module = text::parse(&cx, cx.add_source("input.mlir", source).unwrap()).unwrap();
        laneflow_lowering::llvm::spirv_ir(&cx, &module, module.top()).map_err(|error| error.render(&cx))
    };
    let ir = emit(
        r#"llvm.func @level() -> i16
        llvm.func @f() {
          %unit = llvm.mlir.constant(1 : i32) : i32
          %a = llvm.call_intrinsic "llvm.my.mode"(%unit) : (i32) -> i8
          %b = llvm.call_intrinsic "llvm.my.mode"(%unit) : (i32) -> i64
          llvm.return
        }"#,
    );
    let ir = Registry::of(&cx).name_immediates(&ir.unwrap());
    for part in [
        "declare range(i8 0, 6) i8 @llvm.my.mode.i8(i32)",
        "declare range(i64 0, 6) i64 @llvm.my.mode.i64(i32)",
        "range(i16 1, 4) i16 @level()",
        "@llvm.my.mode.i8(/* unit=high */ i32 1)",
        "nounwind willreturn memory(target_mem0: read)",
        "nocreateundeforpoison nounwind speculatable willreturn memory(none)",
    ] {
        assert!(ir.contains(part), "no `{part}` in:\n{ir}");
    }
    assert!(
        emit("llvm.func @level() -> f32")
            .unwrap_err()
            .contains("1:1: error: `llvm.func` declares `level` with the wrong")
    );
}
