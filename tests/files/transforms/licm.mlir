// RUN: laneflow opt %s --loop-invariant-code-motion | mlir-opt | FileCheck %s

// Each op goes as far out as its operands allow.
// CHECK-LABEL: func @levels(
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load
func.func @levels(%m: memref<?xindex>, %a: index, %n: index) {
  scf.for %i = %a to %n step %a {
    scf.for %j = %a to %n step %a {
      %square = arith.muli %n, %n : index
      %row = arith.addi %square, %i : index
      %old = memref.load %m[%row] : memref<?xindex>
      memref.store %old, %m[%j] : memref<?xindex>
    }
  }
  return
}

// The second divisor comes from the first division. The third may be -1.
// CHECK-LABEL: func @proved_by_range(
// CHECK: arith.divui
// CHECK: index.remu
// CHECK: scf.for
// CHECK-NEXT: arith.divsi
func.func @proved_by_range(%m: memref<?xindex>, %x: index {llvm.noundef}, %n: index {llvm.noundef}) {
  %one = arith.constant 1 : index
  scf.for %i = %x to %n step %one {
    %d = arith.maxui %n, %one : index
    %q = arith.divui %x, %d : index
    %e = arith.ori %q, %one : index
    %r = index.remu %x, %e
    %s = arith.divsi %r, %d : index
    memref.store %s, %m[%i] : memref<?xindex>
  }
  return
}

// CHECK-LABEL: func @guarded(
// CHECK: scf.if
// CHECK-NEXT: llvm.urem
// CHECK-NEXT: scf.for
func.func @guarded(%m: memref<?xi32>, %x: i32, %d: i32, %a: index, %n: index) {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi ne, %d, %zero : i32
  scf.if %ok {
    scf.for %i = %a to %n step %a {
      %r = llvm.urem %x, %d : i32
      memref.store %r, %m[%i] : memref<?xi32>
    }
  }
  return
}

// The loop's own condition proves nothing before the loop.
// CHECK-LABEL: func @guarded_by_the_loop(
// CHECK: arith.addi
// CHECK-NEXT: scf.while
// CHECK: arith.divui
func.func @guarded_by_the_loop(%m: memref<i32>, %x: i32, %d: i32) {
  %zero = arith.constant 0 : i32
  scf.while : () -> () {
    %ok = arith.cmpi ne, %d, %zero : i32
    scf.condition(%ok)
  } do {
    %e = arith.addi %d, %zero : i32
    %q = arith.divui %x, %e : i32
    memref.store %q, %m[] : memref<i32>
    scf.yield
  }
  return
}

// Neither divisor has 0 in its range, but the first may be poison.
// CHECK-LABEL: func @poison(
// CHECK-NOT: arith.divui
// CHECK: arith.remui
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.divui
func.func @poison(%m: memref<?xi32>, %x: i32 {llvm.noundef}, %byte: i8 {llvm.noundef}, %a: index, %n: index) {
  %one = arith.constant 1 : i32
  %small = arith.extui %byte : i8 to i32
  %risky = arith.addi %x, %one overflow<nuw> : i32
  %safe = arith.addi %small, %one overflow<nuw> : i32
  scf.for %i = %a to %n step %a {
    %r = arith.remui %x, %safe : i32
    %q = arith.divui %r, %risky : i32
    memref.store %q, %m[%i] : memref<?xi32>
  }
  return
}

// An uncalled function is treated like any other.
// CHECK-LABEL: func private @regions(
// CHECK: scf.if
// CHECK-NEXT: arith.divui
// CHECK: scf.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: gpu.subgroup_reduce
func.func private @regions(%m: memref<?xi32>, %c: i1, %x: i32 {llvm.noundef}, %a: index, %n: index) {
  %one = arith.constant 1 : i32
  %d = arith.maxui %x, %one : i32
  scf.for %i = %a to %n step %a {
    %q = scf.if %c -> i32 {
      %t = arith.divui %x, %d : i32
      scf.yield %t : i32
    } else {
      scf.yield %x : i32
    }
    %s = scf.if %c -> i32 {
      %t = gpu.subgroup_reduce add %q : (i32) -> i32
      scf.yield %t : i32
    } else {
      scf.yield %x : i32
    }
    memref.store %s, %m[%i] : memref<?xi32>
  }
  return
}

// The sum cannot overflow within the loop, but before it the inner branch could be on poison.
// CHECK-LABEL: func @poison_outside_the_guard(
// CHECK: scf.while
// CHECK: scf.if
// CHECK: arith.divui
func.func @poison_outside_the_guard(%m: memref<i8>, %c: i1, %x: i8 {llvm.noundef}) {
  %one = arith.constant 1 : i8
  %ten = arith.constant 10 : i8
  %d = arith.maxui %x, %one : i8
  scf.while : () -> () {
    %small = arith.cmpi ult, %x, %ten : i8
    scf.condition(%small)
  } do {
    %r = scf.if %c -> i8 {
      %sum = arith.addi %x, %ten overflow<nuw> : i8
      %odd = arith.trunci %sum : i8 to i1
      %q = scf.if %odd -> i8 {
        %t = arith.divui %ten, %d : i8
        scf.yield %t : i8
      } else {
        scf.yield %x : i8
      }
      scf.yield %q : i8
    } else {
      scf.yield %x : i8
    }
    memref.store %r, %m[] : memref<i8>
    scf.yield
  }
  return
}

// A dimension that may not exist stays, and so does a map that may divide by 0.
// CHECK-LABEL: func @dimensions_and_maps(
// CHECK: memref.dim %arg0, %c1
// CHECK-NEXT: affine.apply
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.dim
// CHECK-NEXT: affine.min
func.func @dimensions_and_maps(%m: memref<?x?xindex>, %a: index, %n: index) {
  %one = arith.constant 1 : index
  scf.for %i = %a to %n step %one {
    %columns = memref.dim %m, %one : memref<?x?xindex>
    %any = memref.dim %m, %a : memref<?x?xindex>
    %tiles = affine.apply affine_map<(d) -> (d ceildiv 16)>(%columns)
    %share = affine.min affine_map<(d)[s] -> (8, d floordiv s + 1)>(%columns)[%a]
    memref.store %any, %m[%tiles, %share] : memref<?x?xindex>
  }
  return
}

// -1 is a safe divisor of all but the least integer, in each element.
// CHECK-LABEL: func @minus_one(
// CHECK: llvm.srem
// CHECK-NEXT: scf.for
// CHECK-NEXT: llvm.sdiv
func.func @minus_one(%m: memref<?xvector<2xi32>>, %x: vector<2xi32>, %bytes: vector<2xi8> {llvm.noundef}, %a: index, %n: index) {
  %d = llvm.mlir.constant(dense<[3, -1]> : vector<2xi32>) : vector<2xi32>
  %small = llvm.sext %bytes : vector<2xi8> to vector<2xi32>
  scf.for %i = %a to %n step %a {
    %r = llvm.srem %small, %d : vector<2xi32>
    %q = llvm.sdiv %x, %d : vector<2xi32>
    %sum = llvm.add %q, %r : vector<2xi32>
    memref.store %sum, %m[%i] : memref<?xvector<2xi32>>
  }
  return
}
