// RUN: not laneflow compile %s --target pvc --emit mlir 2>&1 | FileCheck %s
// RUN: sed 's/i32: 8, 2, 1/i32: 16, 2, 1/' %s | laneflow check --target pvc
// With rows of 8 threads, the lanes of one subgroup have two values of y, and so no one block to load.

gpu.module @kernels {
  gpu.func @copy(%x: memref<16x16xf32>, %y: memref<16x16xf32>) kernel attributes {known_block_size = array<i32: 8, 2, 1>} {
    %c8 = arith.constant 8 : index
    %id = gpu.thread_id y
    %row = arith.muli %id, %c8 : index
    %from = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    %to = xegpu.create_nd_tdesc %y : memref<16x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}its position differs from lane to lane
    %tile = xegpu.load_nd %from[%row, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    xegpu.store_nd %tile, %to[%row, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
