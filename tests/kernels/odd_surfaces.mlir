// Surfaces that break the 2D block rules: too narrow, an odd pitch, an odd column, and one batch of a 3-D buffer.
gpu.module @kernels {
  gpu.func @odd_surfaces(%a: memref<3x9x21xf16>, %b: memref<21x40xf16>, %shift: index, %c: memref<3x9x13xf32>) kernel {
    %batch = gpu.block_id x
    %subview = memref.subview %a[%batch, 0, 0] [1, 9, 21] [1, 1, 1] : memref<3x9x21xf16> to memref<9x21xf16, strided<[21, 1], offset: ?>>
    %tile_desc = xegpu.create_nd_tdesc %subview : memref<9x21xf16, strided<[21, 1], offset: ?>> -> !xegpu.tensor_desc<16x32xf16>
    %tile = xegpu.load_nd %tile_desc[0, 0] : !xegpu.tensor_desc<16x32xf16> -> vector<16x32xf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<21x40xf16> -> !xegpu.tensor_desc<32x16xf16>
    %tile_2 = xegpu.load_nd %b_desc[0, %shift] : !xegpu.tensor_desc<32x16xf16> -> vector<32x16xf16>
    %product = xegpu.dpas %tile, %tile_2 : vector<16x32xf16>, vector<32x16xf16> -> vector<16x16xf32>
    %subview_2 = memref.subview %c[%batch, 0, 0] [1, 9, 13] [1, 1, 1] : memref<3x9x13xf32> to memref<9x13xf32, strided<[13, 1], offset: ?>>
    %tile_desc_2 = xegpu.create_nd_tdesc %subview_2 : memref<9x13xf32, strided<[13, 1], offset: ?>> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %product, %tile_desc_2[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
