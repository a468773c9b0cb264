// RUN: laneflow opt %s --xevm-attach-target=chip=pvc --convert-lane-code-to-llvm | FileCheck %s
// Intel's compiler crashes if a chain of `xor` shuffles starts from the result of another. A shuffle by zero parts them.

gpu.module @kernels {
  // CHECK-LABEL: @kept_and_reduced_again(
  // CHECK: %[[ZERO:.*]] = llvm.mlir.constant(0 : i32)
  // CHECK: %[[PRODUCT:.*]] = llvm.fmul
  // CHECK-NEXT: %[[OTHER:.*]] = llvm.call {{.*}}ShuffleXor{{.*}}(%[[PRODUCT]],
  // CHECK-NEXT: %[[PAIR:.*]] = llvm.fadd %[[PRODUCT]], %[[OTHER]]
  // CHECK-NEXT: %[[OTHER_PAIR:.*]] = llvm.call {{.*}}ShuffleXor{{.*}}(%[[PAIR]],
  // CHECK-NEXT: %[[KEPT:.*]] = llvm.fadd %[[PAIR]], %[[OTHER_PAIR]]
  // CHECK-NEXT: %[[COPY:.*]] = llvm.call {{.*}}ShuffleXor{{.*}}(%[[KEPT]], %[[ZERO]])
  // CHECK-NEXT: %[[AGAIN:.*]] = llvm.call {{.*}}ShuffleXor{{.*}}(%[[COPY]],
  // CHECK-NEXT: llvm.fadd %[[COPY]], %[[AGAIN]]
  func.func @kept_and_reduced_again(%x: f32) -> (f32, f32) {
    %square = arith.mulf %x, %x : f32
    %kept = gpu.subgroup_reduce add %square uniform cluster(size = 4) : (f32) -> f32
    %again = gpu.subgroup_reduce add %kept uniform cluster(size = 2) : (f32) -> f32
    return %kept, %again : f32, f32
  }

  // Once this is inlined, its argument may be such a result.
  // CHECK-LABEL: @of_argument(
  // CHECK: %[[ZERO:.*]] = llvm.mlir.constant(0 : i32)
  // CHECK: llvm.call {{.*}}ShuffleXor{{.*}}(%arg0, %[[ZERO]])
  func.func @of_argument(%x: i32) -> i32 {
    %sum = gpu.subgroup_reduce add %x uniform : (i32) -> i32
    return %sum : i32
  }
}
