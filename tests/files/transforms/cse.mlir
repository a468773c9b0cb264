// RUN: laneflow opt %s --cse | mlir-opt | FileCheck %s

// CHECK-LABEL: @equal_ops(
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %arg0, %arg1 : i32
// CHECK-NEXT: %[[FLAGGED:.*]] = arith.addi %arg0, %arg1 overflow<nsw>
// CHECK-NEXT: %[[LEFT:.*]] = arith.subi %arg0, %arg1
// CHECK-NEXT: %[[RIGHT:.*]] = arith.subi %arg1, %arg0
// CHECK-NEXT: return %[[SUM]], %[[SUM]], %[[FLAGGED]], %[[LEFT]], %[[RIGHT]]
func.func @equal_ops(%x: i32, %y: i32) -> (i32, i32, i32, i32, i32) {
  %sum = arith.addi %x, %y : i32
  %swapped = arith.addi %y, %x : i32
  %flagged = arith.addi %x, %y overflow<nsw> : i32
  %left = arith.subi %x, %y : i32
  %right = arith.subi %y, %x : i32
  %unused = arith.muli %x, %y : i32
  return %sum, %swapped, %flagged, %left, %right : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @only_what_dominates(
// CHECK-COUNT-1: arith.addi
// CHECK-NOT: arith.addi
// CHECK-COUNT-3: arith.muli
func.func @only_what_dominates(%c: i1, %x: i32) -> (i32, i32) {
  %a = arith.addi %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %b = arith.addi %x, %x : i32
  %l = arith.muli %b, %b : i32
  cf.br ^join(%l : i32)
^right:
  %r = arith.muli %a, %a : i32
  cf.br ^join(%r : i32)
^join(%chosen: i32):
  %j = arith.muli %a, %a : i32
  return %chosen, %j : i32, i32
}

// CHECK-LABEL: @loads(
// CHECK-NEXT: %[[FIRST:.*]] = memref.load
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store %[[FIRST]]
// CHECK: %[[AFTER:.*]] = memref.load
// CHECK: scf.for
// CHECK-NEXT: memref.load
// CHECK: return %[[FIRST]], %[[FIRST]], %[[AFTER]]
func.func @loads(%c: i1, %m: memref<i32>, %other: memref<i32>, %n: index) -> (i32, i32, i32) {
  %first = memref.load %m[] : memref<i32>
  %second = memref.load %m[] : memref<i32>
  scf.if %c {
    %inside = memref.load %m[] : memref<i32>
    memref.store %inside, %other[] : memref<i32>
  }
  %after = memref.load %m[] : memref<i32>
  scf.for %i = %n to %n step %n {
    %each_trip = memref.load %m[] : memref<i32>
    %more = arith.addi %each_trip, %after : i32
    memref.store %more, %other[] : memref<i32>
  }
  return %first, %second, %after : i32, i32, i32
}

// CHECK-LABEL: @load_after_a_back_edge(
// CHECK-COUNT-2: memref.load
func.func @load_after_a_back_edge(%c: i1, %m: memref<i32>) -> i32 {
  %first = memref.load %m[] : memref<i32>
  cf.br ^loop
^loop:
  %again = memref.load %m[] : memref<i32>
  %sum = arith.addi %first, %again : i32
  memref.store %sum, %m[] : memref<i32>
  cf.cond_br %c, ^loop, ^end
^end:
  return %sum : i32
}

// CHECK-LABEL: @effects(
// CHECK-COUNT-2: memref.alloc
// CHECK-COUNT-2: llvm.load volatile
func.func @effects(%p: !llvm.ptr) -> (memref<i32>, memref<i32>, i32, i32) {
  %a = memref.alloc() : memref<i32>
  %b = memref.alloc() : memref<i32>
  %x = llvm.load volatile %p : !llvm.ptr -> i32
  %y = llvm.load volatile %p : !llvm.ptr -> i32
  return %a, %b, %x, %y : memref<i32>, memref<i32>, i32, i32
}

// Fewer lanes take part within the branch.
// CHECK-LABEL: @convergent(
// CHECK-NEXT: %[[ALL:.*]] = gpu.subgroup_reduce
// CHECK-NEXT: scf.if
// CHECK-NEXT: gpu.subgroup_reduce
// CHECK: else
// CHECK-NEXT: scf.yield %[[ALL]]
func.func @convergent(%c: i1, %x: i32) -> (i32, i32) {
  %all = gpu.subgroup_reduce add %x : (i32) -> i32
  %again = gpu.subgroup_reduce add %x : (i32) -> i32
  %r = scf.if %c -> i32 {
    %some = gpu.subgroup_reduce add %x : (i32) -> i32
    scf.yield %some : i32
  } else {
    scf.yield %again : i32
  }
  return %all, %r : i32, i32
}
