// What an op promises of a memref holds of its result, so no pass puts the operand in the result's place.
// RUN: laneflow opt %s --inline --canonicalize --cse --sccp --int-range-optimizations --loop-invariant-code-motion \
// RUN:   --remove-dead-values | mlir-opt | FileCheck %s

// CHECK-LABEL: func @promised(
// CHECK: %[[APART:.*]]:2 = memref.distinct_objects %arg0, %arg1
// CHECK: %[[ALIGNED:.*]] = memref.assume_alignment %[[APART]]#0, 16
// CHECK: memref.load %[[ALIGNED]][
// CHECK: memref.store %{{.*}}, %[[APART]]#1[
func.func @promised(%x: memref<?xf32>, %y: memref<?xf32>, %i: index) {
  %apart:2 = memref.distinct_objects %x, %y : memref<?xf32>, memref<?xf32>
  %aligned = memref.assume_alignment %apart#0, 16 : memref<?xf32>
  %value = memref.load %aligned[%i] : memref<?xf32>
  memref.store %value, %apart#1[%i] : memref<?xf32>
  return
}
