// A loop may run no times, and dividing by poison or branching on it is undefined.
// RUN: laneflow opt %s --loop-invariant-code-motion | mlir-opt --allow-unregistered-dialect | FileCheck %s

func.func private @any() -> i32
func.func private @defined() -> (i32 {llvm.noundef})

// No divisor has 0 in its range.
// CHECK-LABEL: func @may_be_poison(
// CHECK-NOT: arith.divui
// CHECK: scf.for
// CHECK-COUNT-4: arith.divui
func.func @may_be_poison(%m: memref<?xi32>, %x: i32, %a: index, %n: index,
                         %ranged: i32 {llvm.range = #llvm.constant_range<i32, 1, 9>}) {
  %one = arith.constant 1 : i32
  %loaded = memref.load %m[%a] : memref<?xi32>
  %called = func.call @any() : () -> i32
  %d0 = arith.ori %x, %one : i32
  %d1 = arith.ori %loaded, %one : i32
  %d2 = arith.ori %called, %one : i32
  scf.for %i = %a to %n step %a {
    %q0 = arith.divui %x, %d0 : i32
    %q1 = arith.divui %x, %d1 : i32
    %q2 = arith.divui %x, %d2 : i32
    %q3 = arith.divui %x, %ranged : i32
    "test.use"(%q0, %q1, %q2, %q3) : (i32, i32, i32, i32) -> ()
  }
  return
}

// CHECK-LABEL: func @proved(
// CHECK-COUNT-5: arith.divui
// CHECK: scf.for
func.func @proved(%m: memref<?xi32>, %x: i32, %marked: i32 {llvm.noundef}, %a: index, %n: index) {
  %one = arith.constant 1 : i32
  %loaded = memref.load %m[%a] : memref<?xi32>
  %frozen = llvm.freeze %loaded : i32
  %called = func.call @defined() : () -> i32
  %size = gpu.block_dim x
  %d0 = arith.ori %marked, %one : i32
  %d1 = arith.ori %frozen, %one : i32
  %d2 = arith.ori %called, %one : i32
  %zero = arith.constant 0 : i32
  %next = arith.addi %x, %one : i32
  %is_positive = arith.cmpi sgt, %next, %zero : i32
  scf.if %is_positive {
    %d3 = arith.ori %x, %one : i32
    scf.for %i = %a to %n step %a {
      %q0 = arith.divui %x, %d0 : i32
      %q1 = arith.divui %x, %d1 : i32
      %q2 = arith.divui %x, %d2 : i32
      %q3 = arith.divui %x, %d3 : i32
      %q4 = arith.divui %n, %size : index
      "test.use"(%q0, %q1, %q2, %q3, %q4) : (i32, i32, i32, i32, index) -> ()
    }
  }
  return
}

// A branch on a select says nothing of the arm that was not chosen.
// CHECK-LABEL: func @behind_a_select(
// CHECK: scf.for
// CHECK-NEXT: arith.divui
func.func @behind_a_select(%c: i1, %x: i1, %y: i32, %a: index, %n: index) {
  %either = arith.select %c, %c, %x : i1
  scf.if %either {
    %two = arith.constant 2 : i32
    %wide = arith.extui %x : i1 to i32
    %d = arith.ori %wide, %two : i32
    scf.for %i = %a to %n step %a {
      %q = arith.divui %y, %d : i32
      "test.use"(%q) : (i32) -> ()
    }
  }
  return
}

// CHECK-LABEL: func @branches(
// CHECK-NEXT: %[[FROZEN:.*]] = llvm.freeze %arg0
// CHECK-NEXT: scf.if %[[FROZEN]]
// CHECK-NOT: llvm.freeze
// CHECK: scf.if %arg1
// CHECK: scf.for
// CHECK-NEXT: scf.index_switch %arg2
func.func @branches(%c: i1, %marked: i1 {llvm.noundef}, %k: index, %a: index, %n: index) {
  scf.for %i = %a to %n step %a {
    %first = scf.if %c -> index { scf.yield %a : index } else { scf.yield %n : index }
    %second = scf.if %marked -> index { scf.yield %a : index } else { scf.yield %n : index }
    %third = scf.index_switch %k -> index default { scf.yield %a : index }
    "test.use"(%first, %second, %third) : (index, index, index) -> ()
  }
  return
}
