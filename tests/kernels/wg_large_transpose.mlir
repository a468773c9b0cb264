// Adds a tile to its transpose in place. It is larger than the shared memory of an NVIDIA kernel.
#tile = #xegpu.layout<sg_layout = [4, 4], sg_data = [32, 32]>
gpu.module @kernels {
  gpu.func @wg_large_transpose(%x: memref<128x128xf32>) kernel {
    %all2 = arith.constant dense<2.0> : vector<128x128xf32>
    %x_desc = xegpu.create_nd_tdesc %x : memref<128x128xf32> -> !xegpu.tensor_desc<128x128xf32, #tile>
    %tile = xegpu.load_nd %x_desc[0, 0] <{layout = #tile}> : !xegpu.tensor_desc<128x128xf32, #tile> -> vector<128x128xf32>
    %doubled = arith.mulf %tile, %all2 : vector<128x128xf32>
    %transpose = vector.transpose %doubled, [1, 0] : vector<128x128xf32> to vector<128x128xf32>
    %addf = arith.addf %doubled, %transpose : vector<128x128xf32>
    %x_desc_2 = xegpu.create_nd_tdesc %x : memref<128x128xf32> -> !xegpu.tensor_desc<128x128xf32, #tile>
    xegpu.store_nd %addf, %x_desc_2[0, 0] <{layout = #tile}> : vector<128x128xf32>, !xegpu.tensor_desc<128x128xf32, #tile>
    gpu.return
  }
}
