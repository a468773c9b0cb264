// Products that fit no instruction: 5x20 by 20x7 in bf16, and 3x8 by 8x8 summed in f16.
gpu.module @kernels {
  gpu.func @padded_products(%a: memref<5x20xbf16>, %b: memref<20x7xbf16>, %c: memref<5x7xf32>, %p: memref<8x8xf16>, %q: memref<3x8xf16>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<5x20xbf16> -> !xegpu.tensor_desc<5x20xbf16>
    %tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<5x20xbf16> -> vector<5x20xbf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<20x7xbf16> -> !xegpu.tensor_desc<20x7xbf16>
    %tile_2 = xegpu.load_nd %b_desc[0, 0] : !xegpu.tensor_desc<20x7xbf16> -> vector<20x7xbf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<5x7xf32> -> !xegpu.tensor_desc<5x7xf32>
    %tile_3 = xegpu.load_nd %c_desc[0, 0] : !xegpu.tensor_desc<5x7xf32> -> vector<5x7xf32>
    %product = xegpu.dpas %tile, %tile_2, %tile_3 : vector<5x20xbf16>, vector<20x7xbf16>, vector<5x7xf32> -> vector<5x7xf32>
    %c_desc_2 = xegpu.create_nd_tdesc %c : memref<5x7xf32> -> !xegpu.tensor_desc<5x7xf32>
    xegpu.store_nd %product, %c_desc_2[0, 0] : vector<5x7xf32>, !xegpu.tensor_desc<5x7xf32>
    %q_desc = xegpu.create_nd_tdesc %q : memref<3x8xf16> -> !xegpu.tensor_desc<3x8xf16>
    %small = xegpu.load_nd %q_desc[0, 0] : !xegpu.tensor_desc<3x8xf16> -> vector<3x8xf16>
    %p_desc = xegpu.create_nd_tdesc %p : memref<8x8xf16> -> !xegpu.tensor_desc<8x8xf16>
    %tile_4 = xegpu.load_nd %p_desc[0, 0] : !xegpu.tensor_desc<8x8xf16> -> vector<8x8xf16>
    %product_2 = xegpu.dpas %small, %tile_4, %small : vector<3x8xf16>, vector<8x8xf16>, vector<3x8xf16> -> vector<3x8xf16>
    %q_desc_2 = xegpu.create_nd_tdesc %q : memref<3x8xf16> -> !xegpu.tensor_desc<3x8xf16>
    xegpu.store_nd %product_2, %q_desc_2[0, 0] : vector<3x8xf16>, !xegpu.tensor_desc<3x8xf16>
    gpu.return
  }
}
