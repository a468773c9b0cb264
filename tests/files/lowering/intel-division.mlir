// RUN: laneflow opt %s --xevm-attach-target=chip=pvc --convert-lane-code-to-llvm | FileCheck %s
// Intel's `fdiv` and `sqrt` are estimates, so only `fastmath` may leave them as they are.

gpu.module @kernels {
  // One reciprocal serves the whole row.
  // CHECK-LABEL: @row(
  // CHECK-NOT: llvm.fdiv
  // CHECK: llvm.fdiv {{.*}}fastmath<afn>
  // CHECK-NOT: llvm.fdiv
  // CHECK-COUNT-4: llvm.fptrunc {{.*}} f64 to f32
  // CHECK-NOT: llvm.fdiv
  func.func @row(%row: vector<4xf32>, %sum: f32) -> vector<4xf32> {
    %sums = vector.broadcast %sum : f32 to vector<4xf32>
    %shares = arith.divf %row, %sums : vector<4xf32>
    return %shares : vector<4xf32>
  }

  // CHECK-LABEL: @cheap(
  // CHECK-NOT: f64
  // CHECK: llvm.fmul
  // CHECK-NEXT: llvm.fdiv {{.*}}fastmath<arcp>
  // CHECK-NEXT: native_sqrt
  func.func @cheap(%x: f32, %y: f32) -> f32 {
    %eight = arith.constant 8.0 : f32
    %eighth = arith.divf %x, %eight : f32
    %quotient = arith.divf %eighth, %y fastmath<arcp> : f32
    %root = math.sqrt %quotient fastmath<afn> : f32
    return %root : f32
  }

  // CHECK-LABEL: @written_in_llvm(
  // CHECK-COUNT-2: llvm.fdiv {{.*}}fastmath<afn>
  // CHECK-COUNT-2: ocl_rsqrt
  // CHECK-NOT: llvm.intr.sqrt
  llvm.func @written_in_llvm(%x: vector<2xf16>, %y: vector<2xf16>) -> vector<2xf16> {
    %quotient = llvm.fdiv %x, %y : vector<2xf16>
    %root = llvm.intr.sqrt(%quotient) : (vector<2xf16>) -> vector<2xf16>
    llvm.return %root : vector<2xf16>
  }
}
