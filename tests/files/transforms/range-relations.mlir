// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s

// A counter is below its bound. The next one may not be, nor may a negative one as an unsigned number.
// CHECK-LABEL: func @counter(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: %[[NEXT:.*]] = arith.cmpi slt
// CHECK: %[[UNSIGNED:.*]] = arith.cmpi ult
// CHECK: call @see(%[[T]], %[[T]], %[[NEXT]], %[[UNSIGNED]])
func.func @counter(%from: index, %to: index) {
  %one = arith.constant 1 : index
  scf.for %i = %from to %to step %one {
    %next = arith.addi %i, %one : index
    %p = arith.cmpi slt, %i, %to : index
    %q = arith.cmpi sle, %next, %to : index
    %r = arith.cmpi slt, %next, %to : index
    %s = arith.cmpi ult, %i, %to : index
    func.call @see(%p, %q, %r, %s) : (i1, i1, i1, i1) -> ()
  }
  return
}

// CHECK-LABEL: func @operands(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: %[[WRAPS:.*]] = arith.cmpi sgt
// CHECK: call @see(%[[T]], %[[T]], %[[T]], %[[WRAPS]])
func.func @operands(%x: i32, %n: i32) {
  %one = arith.constant 1 : i32
  %rest = arith.remui %x, %n : i32
  %least = arith.minsi %x, %n : i32
  %promised = arith.addi %x, %one overflow<nsw> : i32
  %wraps = arith.addi %x, %one : i32
  %p = arith.cmpi ult, %rest, %n : i32
  %q = arith.cmpi slt, %least, %promised : i32
  %r = arith.cmpi ne, %promised, %x : i32
  %s = arith.cmpi sgt, %wraps, %x : i32
  func.call @see(%p, %q, %r, %s) : (i1, i1, i1, i1) -> ()
  return
}

func.func private @see(i1, i1, i1, i1)
