// Products of f32 matrices that are rounded to tf32: a whole instruction, and a single row. The rounding is stored too.
gpu.module @kernels {
  gpu.func @tf32_products(%a: memref<16x16xf32>, %b: memref<16x24xf32>, %c: memref<17x24xf32>, %rounded: memref<16x16xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    %left = arith.truncf %tile : vector<16x16xf32> to vector<16x16xtf32>
    %b_desc = xegpu.create_nd_tdesc %b : memref<16x24xf32> -> !xegpu.tensor_desc<16x24xf32>
    %tile_2 = xegpu.load_nd %b_desc[0, 0] : !xegpu.tensor_desc<16x24xf32> -> vector<16x24xf32>
    %right = arith.truncf %tile_2 : vector<16x24xf32> to vector<16x24xtf32>
    %product = xegpu.dpas %left, %right : vector<16x16xtf32>, vector<16x24xtf32> -> vector<16x24xf32>
    %c_desc = xegpu.create_nd_tdesc %c : memref<17x24xf32> -> !xegpu.tensor_desc<16x24xf32>
    xegpu.store_nd %product, %c_desc[0, 0] : vector<16x24xf32>, !xegpu.tensor_desc<16x24xf32>
    %part = vector.extract_strided_slice %left {offsets = [3, 0], sizes = [1, 16], strides = [1, 1]} : vector<16x16xtf32> to vector<1x16xtf32>
    %product_2 = xegpu.dpas %part, %right : vector<1x16xtf32>, vector<16x24xtf32> -> vector<1x24xf32>
    %c_desc_2 = xegpu.create_nd_tdesc %c : memref<17x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %product_2, %c_desc_2[16, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %extf = arith.extf %left : vector<16x16xtf32> to vector<16x16xf32>
    %rounded_desc = xegpu.create_nd_tdesc %rounded : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %extf, %rounded_desc[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
