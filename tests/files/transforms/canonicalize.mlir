// RUN: laneflow opt %s --canonicalize | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --canonicalize='region-simplify=disabled max-iterations=-1 top-down=false' | FileCheck %s --check-prefix=KEPT
// RUN: laneflow opt %s --canonicalize | laneflow opt --canonicalize | diff - <(laneflow opt %s --canonicalize)

// CHECK-LABEL: @sums(
// CHECK-NEXT: %[[C:.*]] = arith.constant 3 : i8
// CHECK-NEXT: %[[R:.*]] = arith.subi %[[C]], %arg0 : i8
// CHECK-NEXT: return %[[R]]
func.func @sums(%x: i8) -> i8 {
  %c7 = arith.constant 7 : i8
  %c10 = arith.constant 10 : i8
  %a = arith.addi %c7, %x overflow<nsw> : i8
  %b = arith.subi %c10, %a overflow<nsw> : i8
  return %b : i8
}

// CHECK-LABEL: @comparisons(
// CHECK: arith.cmpi sle, %arg0, %c5_i32
// CHECK: arith.cmpf uge, %arg1, %arg2
// CHECK-NOT: arith.xori
func.func @comparisons(%x: i32, %a: f32, %b: f32) -> (i1, i1) {
  %true = arith.constant true
  %c5 = arith.constant 5 : i32
  %below = arith.cmpi slt, %c5, %x : i32
  %not_below = arith.xori %below, %true : i1
  %less = arith.cmpf olt, %a, %b : f32
  %not_less = arith.xori %less, %true : i1
  return %not_below, %not_less : i1, i1
}

// CHECK-LABEL: @casts(
// CHECK-DAG: arith.extui %arg0 : i8 to i32
// CHECK-DAG: %[[SIGNED:.*]] = arith.extsi %arg0 : i8 to i16
// CHECK-DAG: arith.extui %[[SIGNED]] : i16 to i32
func.func @casts(%x: i8) -> (i32, i32) {
  %zeros = arith.extui %x : i8 to i16
  %a = arith.extsi %zeros : i16 to i32
  %signs = arith.extsi %x : i8 to i16
  %b = arith.extui %signs : i16 to i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: @structured(
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %[[SUM:.*]] = scf.for {{.*}} -> (i32)
// CHECK-NEXT: arith.addi %{{.*}}, %[[CHOSEN]]
// CHECK: return %[[SUM]], %[[CHOSEN]]
func.func @structured(%c: i1, %x: i32, %y: i32, %from: index, %to: index) -> (i32, i32) {
  %chosen = scf.if %c -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  %r:3 = scf.for %i = %from to %to step %to iter_args(%sum = %x, %same = %chosen, %dead = %y) -> (i32, i32, i32) {
    %next = arith.addi %sum, %same : i32
    %waste = arith.muli %dead, %sum : i32
    scf.yield %next, %same, %waste : i32, i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @blocks(
// CHECK-NEXT: return %arg1
// KEPT-LABEL: @blocks(
// KEPT: ^bb3
func.func @blocks(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^join(%x : i32)
^right:
  cf.br ^join(%x : i32)
^join(%same: i32):
  return %same : i32
}

// CHECK-LABEL: @endless(
// CHECK: cf.br
func.func @endless() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}

// CHECK-LABEL: @vectors(
// CHECK-NEXT: return %arg1, %arg0
func.func @vectors(%v: vector<2x3xf32>, %x: f32, %y: f32) -> (f32, vector<2x3xf32>) {
  %a = vector.insert %x, %v[1, 2] : f32 into vector<2x3xf32>
  %b = vector.insert %y, %a[0, 2] : f32 into vector<2x3xf32>
  %got = vector.extract %b[1, 2] : f32 from vector<2x3xf32>
  %t = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %back = vector.transpose %t, [1, 0] : vector<3x2xf32> to vector<2x3xf32>
  return %got, %back : f32, vector<2x3xf32>
}

// CHECK-LABEL: @masks(
// CHECK-NEXT: %[[ALL:.*]] = vector.load
// CHECK-NEXT: return %[[ALL]]
func.func @masks(%m: memref<?xf32>, %i: index, %rest: vector<4xf32>) -> vector<4xf32> {
  %c9 = arith.constant 9 : index
  %all = vector.create_mask %c9 : vector<4xi1>
  %none = arith.constant dense<false> : vector<4xi1>
  %v = vector.maskedload %m[%i], %all, %rest : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %none, %rest : memref<?xf32>, vector<4xi1>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @buffers(
// CHECK-NEXT: return %arg0
func.func @buffers(%n: index, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %m = memref.alloc(%n) : memref<?xf32>
  memref.store %x, %m[%c0] : memref<?xf32>
  %size = memref.dim %m, %c0 : memref<?xf32>
  memref.dealloc %m : memref<?xf32>
  return %size : index
}

// CHECK-LABEL: @aggregates(
// CHECK-NEXT: llvm.return %arg1
llvm.func @aggregates(%s: !llvm.struct<(i32, i32)>, %x: i32, %y: i32) -> i32 {
  %a = llvm.insertvalue %x, %s[0] : !llvm.struct<(i32, i32)>
  %b = llvm.insertvalue %y, %a[1] : !llvm.struct<(i32, i32)>
  %got = llvm.extractvalue %b[0] : !llvm.struct<(i32, i32)>
  llvm.return %got : i32
}
