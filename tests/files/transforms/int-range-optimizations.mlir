// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s

// CHECK-LABEL: func @masks(
// CHECK: scf.for %[[I:.*]] = %
// CHECK-NEXT: memref.store %[[I]], %{{.*}}[%[[I]]]
func.func @masks(%m: memref<?xindex>) {
  %zero = arith.constant 0 : index
  %step = arith.constant 16 : index
  %size = arith.constant 64 : index
  scf.for %i = %zero to %size step %step {
    %end = arith.addi %i, %step : index
    %inside = arith.cmpi ule, %end, %size : index
    scf.if %inside {
      %wrapped = arith.remui %i, %size : index
      %clamped = arith.minsi %i, %size : index
      memref.store %wrapped, %m[%clamped] : memref<?xindex>
    }
  }
  return
}

// CHECK-LABEL: func @never_runs(
// CHECK-NEXT: return %arg1
func.func @never_runs(%byte: i8, %x: i32) -> i32 {
  %from = arith.constant 300 : i32
  %to = arith.extui %byte : i8 to i32
  %sum = scf.for %i = %from to %to step %x iter_args(%s = %x) -> i32 : i32 {
    %next = arith.addi %s, %i : i32
    scf.yield %next : i32
  }
  return %sum : i32
}

// CHECK-LABEL: func private @uncalled(
// CHECK: arith.cmpi
// CHECK: scf.for
// CHECK-NEXT: memref.store
func.func private @uncalled(%m: memref<?xi1>, %a: index, %n: index) {
  %p = arith.cmpi ult, %a, %n : index
  scf.for %i = %a to %n step %a {
    memref.store %p, %m[%i] : memref<?xi1>
  }
  return
}
