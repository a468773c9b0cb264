//! LLVM IR and PTX from the `llvm` dialect.
#![cfg(feature = "llvm")]

mod common;

use laneflow_ir::{BodyId, Context, Module, Result, text, verify};
use laneflow_lowering::llvm::{Nvptx, nvptx_ir, ptx, spirv_ir};

const AMPERE: Nvptx<'_> = Nvptx::new("sm_80", [7, 0]);

/// The output, or the error as a user sees it.
fn emit(source: &str, emitter: impl Fn(&Context, &Module, BodyId) -> Result<String>) -> Result<String, String> {
    let cx = common::context();
    let output = text::parse(&cx, cx.add_source("input.mlir", source).unwrap())
        .and_then(|module| verify(&cx, &module).and_then(|()| emitter(&cx, &module, module.top())));
    output.map_err(|error| error.render(&cx))
}

fn to_ptx(source: &str) -> Result<String, String> {
    emit(source, |cx, module, scope| {
        laneflow_lowering::check_names(cx, module, scope, &laneflow_nvidia::CHIPS[0])?;
        ptx(cx, module, scope, AMPERE)
    })
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

const KERNEL: &str = r#"
llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64 x f32>
llvm.func @scale(%p: !llvm.ptr<1> {llvm.align = 16 : i64, llvm.noalias}, %c: i1)
    attributes {gpu.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, intel_reqd_sub_group_size = 16 : i32} {
  %tid = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> (i32 {llvm.range = #llvm.constant_range<i64, 0, 32>})
  %at = llvm.getelementptr inbounds %p[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
  %x = llvm.load %at : !llvm.ptr<1> -> f32
  %third = llvm.mlir.constant(0.3 : f32) : f32
  llvm.cond_br %c, ^join(%x : f32), ^join(%third : f32)
^join(%y: f32):
  %z = llvm.intr.fma(%y, %x, %third) {fastmathFlags = #llvm.fastmath<nnan>} : (f32, f32, f32) -> f32
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %old = llvm.atomicrmw fadd %tile, %z syncscope("block") monotonic : !llvm.ptr<3>, f32
  llvm.store %old, %at : f32, !llvm.ptr<1>
  llvm.return
}"#;

#[test]
fn attributes_and_flags_reach_llvm() {
    let kernel = "define spir_kernel void @scale(ptr addrspace(1) noalias align 16";
    let parts =
        ["range(i32 0, 32)", "call nnan float @llvm.fma.f32(", "0x3FD3333340000000", "!intel_reqd_sub_group_size"];
    assert_has(&emit(KERNEL, spirv_ir).unwrap(), &[&parts[..], &[kernel, "getelementptr inbounds float"]].concat());
}

#[test]
fn nvidia_ir_is_optimized() {
    let ir = emit(KERNEL, |cx, module, scope| nvptx_ir(cx, module, scope, AMPERE)).unwrap();
    assert_has(&ir, &["define ptx_kernel void @scale", "select i1", r#""nvvm.reqntid"="32,1,1""#]);
}

#[test]
fn threads_get_the_same_ptx() {
    let first = to_ptx(KERNEL).unwrap();
    assert_has(&first, &[".version 7.0", ".target sm_80", ".entry scale", ".reqntid 32, 1, 1", "fma.rn.f32"]);
    std::thread::scope(|threads| (0..4).for_each(|_| _ = threads.spawn(|| assert_eq!(to_ptx(KERNEL).unwrap(), first))));
}

#[test]
fn errors_of_llvm_are_located_and_survived() {
    for (op, complaint) in [
        (r#"llvm.call_intrinsic "llvm.nvvm.wgmma.fence.sync.aligned"() : () -> ()"#, "Cannot select"),
        (r#"llvm.call_intrinsic "llvm.nvvm.nothing"() : () -> ()"#, "unknown intrinsic"),
        (r#"llvm.call_intrinsic "llvm.nvvm.bar.warp.sync"(%x) : (f32) -> ()"#, "intrinsic"),
        ("%y = llvm.intr.log(%x) : (f32) -> f32 llvm.store %y, %p : f32, !llvm.ptr", "no libcall"),
    ] {
        let source = format!("llvm.func @f(%x: f32, %p: !llvm.ptr) {{\n{op}\nllvm.return\n}}");
        assert_has(&to_ptx(&source).unwrap_err(), &["input.mlir:2:", complaint]);
    }
    assert!(to_ptx(KERNEL).is_ok());
}

#[test]
fn ptx_refuses_a_name_that_it_cannot_spell() {
    let source = "llvm.func @\"größe\"() attributes {gpu.kernel} { llvm.return }";
    assert_has(&to_ptx(source).unwrap_err(), &["input.mlir:1:", "`größe`, which PTX cannot spell"]);
    assert!(emit(source, spirv_ir).is_ok());
}

#[test]
fn every_form_of_instruction_is_accepted() {
    let source = include_str!("instructions.mlir");
    let parts =
        ["<{ i8 1, half 0xH3C00 }>", "[2 x <2 x i16>] [<2 x i16> <i16 1, i16 -2>", "@llvm.masked.load.v4f32.p1("];
    assert_has(&emit(source, spirv_ir).unwrap(), &parts);
}
