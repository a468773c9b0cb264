// RUN: laneflow check %s --target sm_80 random random 1
// RUN: laneflow check %s --target pvc random random 1

// Blocks of shared memory: in a view at an offset that only the running kernel knows, and in one row of a larger buffer.
#slm = #xegpu.block_tdesc_attr<memory_space = slm>
!view = memref<32xf32, strided<[2], offset: ?>, 3>
gpu.module @m {
  gpu.func @slices(%in: memref<32xf32>, %out: memref<32xf32>, %at: index) workgroup(%layers: memref<2x80xf32, 3>) kernel {
    %from = xegpu.create_nd_tdesc %in : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<32xf32> -> !xegpu.tensor_desc<32xf32>
    %zero = arith.constant dense<0.0> : vector<32xf32>
    %tile = xegpu.load_nd %from[0] : !xegpu.tensor_desc<32xf32> -> vector<32xf32>
    %layer = xegpu.create_nd_tdesc %layers[%at, 0] : memref<2x80xf32, 3> -> !xegpu.tensor_desc<32xf32, #slm>
    xegpu.store_nd %zero, %layer : vector<32xf32>, !xegpu.tensor_desc<32xf32, #slm>
    %view = memref.subview %layers[%at, %at] [1, 32] [1, 2] : memref<2x80xf32, 3> to !view
    %spread = xegpu.create_nd_tdesc %view : !view -> !xegpu.tensor_desc<32xf32, #slm>
    xegpu.store_nd %tile, %spread[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32, #slm>
    %mixed = xegpu.load_nd %layer : !xegpu.tensor_desc<32xf32, #slm> -> vector<32xf32>
    xegpu.store_nd %mixed, %to[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }
}
