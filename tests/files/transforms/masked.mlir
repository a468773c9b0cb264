// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s --check-prefixes=CHECK,RANGES
// RUN: laneflow opt %s --sccp | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --loop-invariant-code-motion | mlir-opt | FileCheck %s

// Under a mask the sum of four twos need not be 8, and the op must stay where it is.
// CHECK-LABEL: func @sums(
// RANGES: %[[EIGHT:.*]] = arith.constant 8 : i32
// CHECK: scf.for
// CHECK: %[[SOME:.*]] = vector.mask %{{.*}} { vector.reduction
// CHECK-NEXT: memref.store %[[SOME]]
// RANGES-NEXT: memref.store %[[EIGHT]]
func.func @sums(%m: memref<i32>, %mask: vector<4xi1>, %a: index, %n: index) {
  %twos = arith.constant dense<2> : vector<4xi32>
  scf.for %i = %a to %n step %a {
    %all = vector.reduction <add>, %twos : vector<4xi32> into i32
    %some = vector.mask %mask { vector.reduction <add>, %twos : vector<4xi32> into i32 } : vector<4xi1> -> i32
    memref.store %some, %m[] : memref<i32>
    memref.store %all, %m[] : memref<i32>
  }
  return
}
