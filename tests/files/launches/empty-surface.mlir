// RUN: laneflow check %s --target pvc random random 5
// RUN: laneflow check %s --target sm_80 random random 5
// RUN: laneflow run %s --target pvc random zeros 0 2>&1 | FileCheck %s
// RUN: laneflow run %s --target sm_80 random zeros 0 2>&1 | FileCheck %s
// RUN: laneflow run %s --target pvc random zeros -3 2>&1 | FileCheck %s
// RUN: laneflow run %s --target sm_80 random zeros -3 2>&1 | FileCheck %s

// CHECK: the kernel wrote none of its arguments
// Copies the first %rows rows, as for one sequence of a ragged batch. With no rows, nothing may be written.
gpu.module @kernels {
  gpu.func @empty_surface(%in: memref<8x32xf32>, %out: memref<8x32xf32>, %rows: index) kernel {
    %c0 = arith.constant 0 : index
    %from = xegpu.create_nd_tdesc %in, shape: [%rows, 32], strides: [32, 1] : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32>
    %to = xegpu.create_nd_tdesc %out, shape: [%rows, 32], strides: [32, 1] : memref<8x32xf32> -> !xegpu.tensor_desc<8x32xf32>
    %tile = xegpu.load_nd %from[%c0, %c0] : !xegpu.tensor_desc<8x32xf32> -> vector<8x32xf32>
    xegpu.store_nd %tile, %to[%c0, %c0] : vector<8x32xf32>, !xegpu.tensor_desc<8x32xf32>
    gpu.return
  }
}
