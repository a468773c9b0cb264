// RUN: not laneflow translate --mlir-to-llvmir --split-input-file %s 2>&1 | FileCheck %s

// CHECK: :[[#@LINE+2]]:1: error: `llvm.func` declares `llvm.nvvm.read.ptx.sreg.tid.x` with the wrong signature
// CHECK: help: it is llvm.nvvm.read.ptx.sreg.tid.x() -> i32;
llvm.func @llvm.nvvm.read.ptx.sreg.tid.x() -> f32

// -----

llvm.func @f(%x: i32) {
  // CHECK: :[[#@LINE+1]]:8: error: `llvm.call_intrinsic` calls `llvm.sqrt` with the wrong signature
  %y = llvm.call_intrinsic "llvm.sqrt.f32"(%x) : (i32) -> i32
  llvm.return
}

// -----

llvm.func @f(%d: !llvm.ptr<6>, %desc: i64, %form: i32, %add: i1) {
  %three = llvm.mlir.constant(3 : i32) : i32
  // CHECK: :[[#@LINE+1]]:3: error: `llvm.call_intrinsic` needs a constant from 1 to 2 as `cta_group`
  llvm.call_intrinsic "llvm.nvvm.tcgen05.mma.shared"(%d, %desc, %desc, %form, %add, %three, %three, %three)
    : (!llvm.ptr<6>, i64, i64, i32, i1, i32, i32, i32) -> ()
  llvm.return
}

// -----

// CHECK: :[[#@LINE+1]]:1: error: `func.func` cannot be translated to LLVM IR
func.func private @f()
