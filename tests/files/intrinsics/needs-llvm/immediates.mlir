// RUN: laneflow compile %s --target sm_100a --emit llvm > %t && FileCheck %s < %t && llvm-as %t -o /dev/null
// RUN: laneflow translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: define ptx_kernel void @k(
// CHECK: mma.tensor({{.*}}i1 %{{[a-z0-9]+}}, /* kind=tf32 */ i32 1, /* cta_group= */ i32 2, /* collector=lastuse */ i32 1)
// CHECK: mma.ws.shared({{.*}}, /* kind=tf32 */ i32 1, /* collector_buffer=b2 */ i32 2, /* collector=lastuse */ i32 1)
llvm.func @k(%d: !llvm.ptr<6>, %desc: i64, %form: i32, %add: i1) attributes {nvvm.kernel} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  llvm.call_intrinsic "llvm.nvvm.tcgen05.mma.tensor"(%d, %d, %desc, %form, %add, %one, %two, %one)
    : (!llvm.ptr<6>, !llvm.ptr<6>, i64, i32, i1, i32, i32, i32) -> ()
  llvm.call_intrinsic "llvm.nvvm.tcgen05.mma.ws.shared"(%d, %desc, %desc, %form, %add, %one, %two, %one)
    : (!llvm.ptr<6>, i64, i64, i32, i1, i32, i32, i32) -> ()
  llvm.return
}
