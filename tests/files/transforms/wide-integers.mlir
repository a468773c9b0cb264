// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --arith-unsigned-when-equivalent | FileCheck %s --check-prefix=UNSIGNED
// RUN: laneflow opt %s --arith-int-range-narrowing=int-bitwidths-supported=64 | mlir-opt | FileCheck %s --check-prefix=NARROW
// RUN: laneflow opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=LICM

// The square of a 64-bit number may set the sign bit of an i128.
// CHECK-LABEL: func @product(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: %[[SIGN:.*]] = arith.cmpi sge
// CHECK: return %[[T]], %[[SIGN]], %[[T]]
func.func @product(%x: i64) -> (i1, i1, i1) {
  %zero = arith.constant 0 : i128
  %half = arith.constant 64 : i128
  %limit = arith.constant 18446744073709551616 : i128
  %wide = arith.extui %x : i64 to i128
  %square = arith.muli %wide, %wide : i128
  %high = arith.shrui %square, %half : i128
  %p = arith.cmpi ult, %wide, %limit : i128
  %q = arith.cmpi sge, %square, %zero : i128
  %r = arith.cmpi slt, %high, %limit : i128
  return %p, %q, %r : i1, i1, i1
}

// CHECK-LABEL: func @carried(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: return %[[T]]
func.func @carried(%n: i128) -> i1 {
  %zero = arith.constant 0 : i128
  %one = arith.constant 1 : i128
  %cap = arith.constant 20 : i128
  %last = scf.for %i = %zero to %n step %one iter_args(%now = %zero) -> i128 : i128 {
    %raised = arith.addi %now, %one : i128
    %capped = arith.minui %raised, %cap : i128
    scf.yield %capped : i128
  }
  %p = arith.cmpi ule, %last, %cap : i128
  return %p : i1
}

// UNSIGNED-LABEL: func @quotient(
// UNSIGNED: arith.divui
// NARROW-LABEL: func @quotient(
// NARROW: arith.divsi {{.*}} : i64
// LICM-LABEL: func @quotient(
// LICM: arith.divsi
// LICM-NEXT: scf.for
func.func @quotient(%m: memref<i256>, %x: i32 {llvm.noundef}, %a: index, %n: index) {
  %one = arith.constant 1 : i256
  %wide = arith.extui %x : i32 to i256
  %d = arith.addi %wide, %one : i256
  scf.for %i = %a to %n step %a {
    %q = arith.divsi %wide, %d : i256
    memref.store %q, %m[] : memref<i256>
  }
  return
}
