//! The registry of intrinsics, as an embedder meets it.

mod common;

use laneflow_ir::dialects::llvm::{self, FuncType, MemoryLocation};
use laneflow_ir::row::Effects;
use laneflow_ir::{Context, Type};
use laneflow_lowering::Targets;
use laneflow_lowering::intrinsics::{Registry, Severity};

fn stock() -> Registry {
    Registry::of(&common::context()).clone()
}

fn findings(table: &str) -> String {
    stock().register(table).unwrap_or_else(|findings| findings).to_string()
}

#[test]
fn the_standard_tables_have_no_findings() {
    assert_eq!(stock().check_standard().to_string(), "");
}

#[test]
fn an_entry_reads_back_as_it_is_shown() {
    let standard = stock();
    for intrinsic in standard.all().into_iter().step_by(101) {
        let shown = format!("my.{intrinsic}");
        let mut registry = stock();
        registry.register(&shown).unwrap();
        assert_eq!(registry.find(&format!("my.{}", intrinsic.name())).unwrap().to_string(), shown);
    }
}

#[test]
fn a_name_may_not_look_like_an_overload_of_another() {
    let beside = |suffix: &str| findings(&format!("my.load(T=ptr)\nmy.load.{suffix}()"));
    for suffix in ["i32", "p0", "f16", "bf16", "v4i8", "nxv2f32", "a3i1", "sl_i32s", "i32.wide"] {
        assert!(beside(suffix).starts_with(&format!("2: error: `my.load.{suffix}` could be an overload")), "{suffix}");
    }
    for suffix in ["i", "p", "v", "v4", "idx", "i32x", "p0q", "wide.i32"] {
        assert_eq!(beside(suffix), "", "{suffix}");
    }
    assert_eq!(findings("my.load(p0)\nmy.load.i32()"), "");
    // Either of the two may be a standard one.
    assert!(findings("llvm.fabs.f32(f32)").contains("overload of `llvm.fabs`"));
    assert!(findings("llvm.nvvm.shfl.sync.up(T=any)").contains("`llvm.nvvm.shfl.sync.up.i32` could be"));
}

#[test]
fn a_default_name_that_is_spelled_out_is_only_noted() {
    let mut registry = stock();
    let notes = registry.register("my_add=llvm.my.add()\nmy_sub_sat=llvm.my.sub_sat()").unwrap();
    assert_eq!(notes.iter().map(|note| (note.line, note.severity)).collect::<Vec<_>>(), [(1, Severity::Note)]);
    assert!(registry.find("llvm.my.add").and(registry.find("llvm.my.sub_sat")).is_some());
}

#[test]
fn a_table_with_an_error_adds_nothing() {
    let mut registry = stock();
    assert!(registry.register("my_good()\nllvm.trap()").unwrap_err()[0].message.contains("already"));
    assert!(registry.find("llvm.my.good").is_none());
}

#[test]
fn mistakes_are_named() {
    for (table, complaint) in [
        ("f() -> i32*258", "at most 257 results, and this one has 258"),
        ("f(i32*99999999999999)", "at most 4096 parameters"),
        ("f(int)", "`int` is not a type"),
        ("f(U=ints)", "`T` needs its class"),
        ("f(const x: f32)", "an immediate is an integer"),
        ("f(const a*/b: i32)", "is not a count"),
        ("f() -> f32; range(0..=1)", "a range needs one result"),
        ("f() -> i8; range(0..=256)", "does not fit"),
        ("f(); memory(stack: read)", "`stack` is not one of"),
        ("f(); fast", "`fast` is not one of"),
        ("f{a,b()", "is not closed"),
        ("a..b()", "is not a name"),
        ("f", "has no signature"),
        ("()", "has no name"),
    ] {
        assert!(findings(table).contains(complaint), "{table}: {}", findings(table));
    }
}

#[test]
fn results_and_overloads_give_the_type_and_the_symbol() {
    let cx = Context::new();
    let mut registry = stock();
    registry.register("my_wide(U=ptr) -> T=any, i32*256; memory(read, target_mem1: write)").unwrap();
    let wide = registry.find("llvm.my.wide").unwrap();
    let pair = cx.vector_type(&[2], Type::BF16);
    let ty = wide.signature(&cx, &[pair, llvm::ptr_type(&cx, 3)]).unwrap();
    assert_eq!(llvm::struct_fields(&cx, ty.result.unwrap()).unwrap().len(), 257);
    assert_eq!(wide.symbol(&cx, &ty).unwrap(), "llvm.my.wide.v2bf16.p3");
    assert_eq!(wide.symbol(&cx, &FuncType { result: Some(pair), ..ty }), None);
    assert_eq!(wide.signature(&cx, &[pair, Type::I32]), None);
    let at = |location| wide.behaviour().memory.at(location);
    assert_eq!([at(MemoryLocation::Errno), at(MemoryLocation::Target1)], [Effects::READ, Effects::WRITE]);
}

#[test]
fn a_range_takes_the_width_of_the_type() {
    let registry = stock();
    let ends =
        |name, width| registry.find(name).unwrap().behaviour().range_at(width).map(|r| (r.width, r.lower, r.upper));
    assert_eq!(ends("llvm.scmp", 64), Some((64, -1, 2)));
    assert_eq!(ends("llvm.scmp", 2), Some((2, -1, -2)));
    assert_eq!(ends("llvm.scmp", 1), None);
    assert_eq!(ends("_Z32__spirv_BuiltInLocalInvocationIdi", 64), Some((64, 0, 1024)));
}

#[test]
fn every_standard_intrinsic_is_found_by_its_name() {
    let registry = stock();
    for intrinsic in registry.all() {
        assert_eq!(registry.find(intrinsic.name()).map(|found| found.name()), Some(intrinsic.name()));
    }
}

#[test]
fn the_tables_of_targets_outlast_an_install_and_the_other_way_round() {
    let mut own = Registry::default();
    own.register("my_own()").unwrap();
    let mut cx = Context::new();
    Targets::register(&mut cx, &laneflow_nvidia::CHIPS[0]);
    own.install(&mut cx);
    Targets::register(&mut cx, &laneflow_intel::PVC);
    for name in ["llvm.my.own", "llvm.nvvm.activemask", "intel_sub_group_block_read_ui"] {
        assert!(Registry::of(&cx).find(name).is_some(), "{name}");
    }
}
