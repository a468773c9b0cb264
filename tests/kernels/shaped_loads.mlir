// Loads that reshape: two blocks side by side, VNNI packing, and transposes of 16-bit and 32-bit elements.
gpu.module @kernels {
  gpu.func @shaped_loads(%a: memref<8x32xf16>, %b: memref<32x32xf16>, %x: memref<16x16xf32>, %c: memref<8x32xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<8x32xf16> -> !xegpu.tensor_desc<8x16xf16, #xegpu.block_tdesc_attr<array_length = 2 : i64>>
    %pair = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<8x16xf16, #xegpu.block_tdesc_attr<array_length = 2 : i64>> -> vector<2x8x16xf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %packed = xegpu.load_nd %b_desc[0, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16> -> vector<8x16x2xf16>
    %flipped = xegpu.load_nd %b_desc[16, 16] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %x_desc = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<16x8xf32>
    %start = xegpu.load_nd %x_desc[0, 8] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x8xf32> -> vector<8x16xf32>
    %extract = vector.extract %pair[1] : vector<8x16xf16> from vector<2x8x16xf16>
    %extract_2 = vector.extract %pair[0] : vector<8x16xf16> from vector<2x8x16xf16>
    %product = xegpu.dpas %extract_2, %packed, %start : vector<8x16xf16>, vector<8x16x2xf16>, vector<8x16xf32> -> vector<8x16xf32>
    %product_2 = xegpu.dpas %extract, %flipped, %product : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
    %c_desc = xegpu.create_nd_tdesc %c : memref<8x32xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %product_2, %c_desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    %b_desc_2 = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<16x16xf16, #xegpu.block_tdesc_attr<array_length = 2 : i64>>
    %both = xegpu.load_nd %b_desc_2[16, 0] <{packed}> : !xegpu.tensor_desc<16x16xf16, #xegpu.block_tdesc_attr<array_length = 2 : i64>> -> vector<2x8x16x2xf16>
    %extract_3 = vector.extract %pair[0] : vector<8x16xf16> from vector<2x8x16xf16>
    %extract_4 = vector.extract %both[1] : vector<8x16x2xf16> from vector<2x8x16x2xf16>
    %product_3 = xegpu.dpas %extract_3, %extract_4 : vector<8x16xf16>, vector<8x16x2xf16> -> vector<8x16xf32>
    %c_desc_2 = xegpu.create_nd_tdesc %c : memref<8x32xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %product_3, %c_desc_2[0, 16] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
