// In a block that no path reaches, an op may use its own result. No pass may follow such a cycle for ever.
// RUN: laneflow opt %s --canonicalize | FileCheck %s
// RUN: laneflow opt %s --cse --sccp --int-range-optimizations --loop-invariant-code-motion | mlir-opt

// CHECK-LABEL: @cycles
// CHECK-NEXT: return %arg0
func.func @cycles(%i: i32, %c: i1) -> i32 {
  return %i : i32
^dead:
  %zero = arith.constant 0 : i32
  %0 = arith.addi %0, %zero : i32
  %1 = arith.select %c, %1, %1 : i32
  %2 = arith.extsi %3 : i8 to i32
  %3 = arith.trunci %2 : i32 to i8
  %4 = vector.insert %0, %4[1] : i32 into vector<4xi32>
  %5 = vector.extract %4[0] : i32 from vector<4xi32>
  %6 = arith.addi %5, %1 : i32
  return %6 : i32
}
