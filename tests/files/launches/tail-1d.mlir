// RUN: laneflow check %s --target pvc --grid 2 random random
// RUN: laneflow check %s --target sm_80 --grid 2 random random

// Doubles 100 numbers, 64 to a block. `boundary_check` is true, as by default, so the second block must stop at 100.
gpu.module @kernels {
  gpu.func @tail_1d(%in: memref<100xf32>, %out: memref<100xf32>) kernel {
    %c64 = arith.constant 64 : index
    %x = gpu.block_id x
    %first = arith.muli %x, %c64 : index
    %from = xegpu.create_nd_tdesc %in : memref<100xf32> -> !xegpu.tensor_desc<64xf32, #xegpu.block_tdesc_attr<boundary_check = true>>
    %to = xegpu.create_nd_tdesc %out : memref<100xf32> -> !xegpu.tensor_desc<64xf32, #xegpu.block_tdesc_attr<boundary_check = true>>
    %tile = xegpu.load_nd %from[%first] : !xegpu.tensor_desc<64xf32, #xegpu.block_tdesc_attr<boundary_check = true>> -> vector<64xf32>
    %twice = arith.addf %tile, %tile : vector<64xf32>
    xegpu.store_nd %twice, %to[%first] : vector<64xf32>, !xegpu.tensor_desc<64xf32, #xegpu.block_tdesc_attr<boundary_check = true>>
    gpu.return
  }
}
