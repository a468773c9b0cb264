// What `async-copies.mlir` computes, one element at a time.
// RUN: laneflow check %s --target sm_80 | FileCheck %s
// CHECK: passed: @stage
gpu.module @kernels {
  gpu.func @stage(%x: memref<32x8xi16>, %out: memref<32x8xi16>) kernel {
    %lane = gpu.lane_id
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c31 = arith.constant 31 : index
    %none = arith.constant 0 : i16
    scf.for %i = %c0 to %c8 step %c1 {
      %row = affine.apply affine_map<(l, i) -> (i floordiv 2 * 8 + l mod 4 * 2 + i mod 2)>(%lane, %i)
      %column = affine.apply affine_map<(l) -> (l floordiv 4)>(%lane)
      %element = memref.load %x[%row, %column] : memref<32x8xi16>
      %is_last = arith.cmpi eq, %row, %c31 : index
      %kept = arith.select %is_last, %none, %element : i16
      memref.store %kept, %out[%lane, %i] : memref<32x8xi16>
    }
    gpu.return
  }
}
