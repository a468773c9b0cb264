// RUN: laneflow opt %s --convert-nvvm-to-llvm --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @overwrite
// CHECK: %[[BOTH:.*]] = llvm.inline_asm {{.*}}"add.u32 $0, $2, %tid.x; mov.b32 $1, $0;", "=r,=r,r,0,~{memory}"
// CHECK: %[[NEW:.*]] = llvm.extractvalue %[[BOTH]][0]
// CHECK: %[[RESULT:.*]] = llvm.extractvalue %[[BOTH]][1]
// CHECK: llvm.add %[[NEW]], %[[RESULT]]
llvm.func @overwrite(%x: i32, %y: i32) -> i32 {
  %z = nvvm.inline_ptx "add.u32 {$rw0}, {$r0}, %tid.x; mov.b32 {$w0}, %0;" ro(%y : i32) rw(%x : i32) -> i32
  %sum = llvm.add %x, %z : i32
  llvm.return %sum : i32
}

// -----

llvm.func @read_elsewhere(%x: i32) -> i32 {
  // expected-error @+1 {{overwrites a value that another block reads}}
  nvvm.inline_ptx "add.u32 {$rw0}, {$rw0}, 1;" rw(%x : i32)
  llvm.br ^next
^next:
  // expected-note @+1 {{it is read here}}
  llvm.return %x : i32
}

// -----

llvm.func @no_such_operand(%x: i32) {
  // expected-error @+1 {{has no operand for}}
  nvvm.inline_ptx "st.b32 [{$r1}], {$r0};" ro(%x : i32)
  llvm.return
}

// -----

llvm.func @varying_scale(%d: !llvm.ptr<6>, %a: i64, %shape: i32, %keep: i1) {
  // expected-error @+1 {{needs `scale` to be a constant from 0 to 15}}
  nvvm.tcgen05.mma %d, %a, %a, %shape, %keep scale = %a
    {kind = #nvvm.tcgen05_mma_kind<f16>, ctaGroup = #nvvm.cta_group<cta_1>} : (!llvm.ptr<6>, i64, i64, i32, i1, i64)
  llvm.return
}
