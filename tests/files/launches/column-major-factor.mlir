// RUN: laneflow check %s --target pvc random random random
// RUN: laneflow check %s --target sm_80 random random random

// C = A * B in tf32, for a workgroup, where B is stored column by column.
#a = #xegpu.layout<sg_layout = [2, 1], sg_data = [16, 32]>
#b = #xegpu.layout<sg_layout = [2, 1], sg_data = [32, 32]>
!columns = memref<32x32xf32, strided<[1, 32]>>
gpu.module @kernels {
  gpu.func @column_major_b(%a: memref<32x32xf32>, %b_transposed: memref<32x32xf32>, %c: memref<32x32xf32>) kernel {
    %b = memref.reinterpret_cast %b_transposed to offset: [0], sizes: [32, 32], strides: [1, 32] : memref<32x32xf32> to !columns
    %a_desc = xegpu.create_nd_tdesc %a : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #a>
    %b_desc = xegpu.create_nd_tdesc %b : !columns -> !xegpu.tensor_desc<32x32xf32, #b>
    %c_desc = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #a>
    %a_tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<32x32xf32, #a> -> vector<32x32xf32>
    %b_tile = xegpu.load_nd %b_desc[0, 0] : !xegpu.tensor_desc<32x32xf32, #b> -> vector<32x32xf32>
    %lhs = arith.truncf %a_tile : vector<32x32xf32> to vector<32x32xtf32>
    %rhs = arith.truncf %b_tile : vector<32x32xf32> to vector<32x32xtf32>
    %product = xegpu.dpas %lhs, %rhs : vector<32x32xtf32>, vector<32x32xtf32> -> vector<32x32xf32>
    xegpu.store_nd %product, %c_desc[0, 0] : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32, #a>
    gpu.return
  }
}
