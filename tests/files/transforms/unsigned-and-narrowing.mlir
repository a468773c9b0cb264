// RUN: laneflow opt %s --arith-unsigned-when-equivalent | mlir-opt | FileCheck %s --check-prefix=UNSIGNED
// RUN: laneflow opt %s --arith-int-range-narrowing=int-bitwidths-supported=16,8 | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --arith-int-range-narrowing='int-bitwidths-supported={64}' | mlir-opt | FileCheck %s --check-prefix=WIDE

// UNSIGNED-LABEL: func @bytes(
// UNSIGNED: arith.divui {{.*}} exact
// UNSIGNED: arith.cmpi ugt
// CHECK-LABEL: func @bytes(
// CHECK: arith.divsi {{.*}} exact : i16
// CHECK: arith.cmpi sgt, {{.*}} : i16
// CHECK: arith.xori %arg0, %arg1 : i8
func.func @bytes(%p: i8, %q: i8) -> (i32, i1, i32) {
  %a = arith.extui %p : i8 to i32
  %b = arith.extui %q : i8 to i32
  %quotient = arith.divsi %a, %b exact : i32
  %greater = arith.cmpi sgt, %a, %b : i32
  %mixed = arith.xori %a, %b : i32
  return %quotient, %greater, %mixed : i32, i1, i32
}

// -128 % -1 is undefined at 8 bits.
// UNSIGNED-LABEL: func @signed_bytes(
// UNSIGNED: arith.remsi
// CHECK-LABEL: func @signed_bytes(
// CHECK: %[[R:.*]] = arith.remsi {{.*}} : vector<4xi16>
// CHECK: arith.index_cast %[[R]]
func.func @signed_bytes(%p: vector<4xi8>, %q: vector<4xi8>) -> vector<4xindex> {
  %a = arith.index_cast %p : vector<4xi8> to vector<4xindex>
  %b = arith.index_cast %q : vector<4xi8> to vector<4xindex>
  %r = arith.remsi %a, %b : vector<4xindex>
  return %r : vector<4xindex>
}

// An `index` reaches a type of its own width only by a cast.
// WIDE-LABEL: func @from_index(
// WIDE: arith.addi {{.*}} : i64
func.func @from_index(%m: memref<?xf32>, %at: index) -> i128 {
  %size = memref.dim %m, %at : memref<?xf32>
  %wide = arith.index_cast %size : index to i128
  %sum = arith.addi %wide, %wide : i128
  return %sum : i128
}
