// RUN: laneflow opt %s --sccp | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --pass-pipeline='builtin.module(func.func(sccp))' | FileCheck %s --check-prefix=ALONE

// ALONE-LABEL: func private @scale(
// ALONE: arith.mulf
func.func private @scale(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %y = arith.mulf %x, %two : f32
  return %y : f32
}

// CHECK-LABEL: func @through_a_call(
// CHECK: %[[K:.*]] = arith.constant dense<3.0{{.*}}> : vector<4xf32>
// CHECK: return %[[K]]
// ALONE-LABEL: func @through_a_call(
// ALONE: vector.broadcast
func.func @through_a_call() -> vector<4xf32> {
  %x = arith.constant 1.5 : f32
  %y = func.call @scale(%x) : (f32) -> f32
  %v = vector.broadcast %y : f32 to vector<4xf32>
  return %v : vector<4xf32>
}

// The branch that would change the carried value never runs.
// CHECK-LABEL: func @optimistic(
// CHECK: %[[K:.*]] = arith.constant 30 : i32
// CHECK: return %[[K]]
func.func @optimistic(%a: index, %n: index) -> i32 {
  %one = arith.constant 1 : index
  %table = arith.constant dense<[[10, 20], [30, 40]]> : vector<2x2xi32>
  %row = scf.for %i = %a to %n step %one iter_args(%r = %one) -> index {
    %same = arith.cmpi eq, %r, %one : index
    %next = scf.if %same -> index {
      scf.yield %r : index
    } else {
      scf.yield %i : index
    }
    scf.yield %next : index
  }
  %entry = vector.extract %table[%row, 0] : i32 from vector<2x2xi32>
  return %entry : i32
}
