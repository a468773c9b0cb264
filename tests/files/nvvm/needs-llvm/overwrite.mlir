// RUN: laneflow compile %s --target sm_80 | FileCheck %s

// The two products are of different values, though their operands have one name.
// CHECK-COUNT-2: mul.lo.s32
llvm.func @k(%out: !llvm.ptr<1>, %x: i32) attributes {nvvm.kernel} {
  %before = llvm.mul %x, %x : i32
  llvm.store volatile %before, %out : i32, !llvm.ptr<1>
  nvvm.inline_ptx "add.u32 {$rw0}, {$rw0}, 1;" rw(%x : i32)
  %after = llvm.mul %x, %x : i32
  llvm.store volatile %after, %out : i32, !llvm.ptr<1>
  llvm.return
}
