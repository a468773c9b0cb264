// A column, a row, an 8x8 tile, five elements and a 3-D tile, none of which fills the lanes evenly.
gpu.module @kernels {
  gpu.func @narrow_tiles(%x: memref<24x18xf32>, %v: memref<7xi16>, %cube: memref<12x6xi32>, %out: memref<24x18xf32>) kernel {
    %all3 = arith.constant dense<3> : vector<5xi16>
    %x_desc = xegpu.create_nd_tdesc %x : memref<24x18xf32> -> !xegpu.tensor_desc<24x1xf32>
    %column = xegpu.load_nd %x_desc[0, 3] : !xegpu.tensor_desc<24x1xf32> -> vector<24x1xf32>
    %x_desc_2 = xegpu.create_nd_tdesc %x : memref<24x18xf32> -> !xegpu.tensor_desc<1x18xf32>
    %line = xegpu.load_nd %x_desc_2[5, 0] : !xegpu.tensor_desc<1x18xf32> -> vector<1x18xf32>
    %broadcast = vector.broadcast %column : vector<24x1xf32> to vector<24x18xf32>
    %broadcast_2 = vector.broadcast %line : vector<1x18xf32> to vector<24x18xf32>
    %mulf = arith.mulf %broadcast, %broadcast_2 : vector<24x18xf32>
    %out_desc = xegpu.create_nd_tdesc %out : memref<24x18xf32> -> !xegpu.tensor_desc<24x18xf32>
    xegpu.store_nd %mulf, %out_desc[0, 0] : vector<24x18xf32>, !xegpu.tensor_desc<24x18xf32>
    %x_desc_3 = xegpu.create_nd_tdesc %x : memref<24x18xf32> -> !xegpu.tensor_desc<8x8xf32>
    %square = xegpu.load_nd %x_desc_3[-2, 13] : !xegpu.tensor_desc<8x8xf32> -> vector<8x8xf32>
    %transpose = vector.transpose %square, [1, 0] : vector<8x8xf32> to vector<8x8xf32>
    %addf = arith.addf %transpose, %square : vector<8x8xf32>
    %out_desc_2 = xegpu.create_nd_tdesc %out : memref<24x18xf32> -> !xegpu.tensor_desc<8x8xf32>
    xegpu.store_nd %addf, %out_desc_2[1, 1] : vector<8x8xf32>, !xegpu.tensor_desc<8x8xf32>
    %v_desc = xegpu.create_nd_tdesc %v : memref<7xi16> -> !xegpu.tensor_desc<5xi16>
    %tile = xegpu.load_nd %v_desc[1] : !xegpu.tensor_desc<5xi16> -> vector<5xi16>
    %muli = arith.muli %tile, %all3 : vector<5xi16>
    %v_desc_2 = xegpu.create_nd_tdesc %v : memref<7xi16> -> !xegpu.tensor_desc<5xi16>
    xegpu.store_nd %muli, %v_desc_2[2] : vector<5xi16>, !xegpu.tensor_desc<5xi16>
    %cube_desc = xegpu.create_nd_tdesc %cube : memref<12x6xi32> -> !xegpu.tensor_desc<12x6xi32>
    %tile_2 = xegpu.load_nd %cube_desc[0, 0] : !xegpu.tensor_desc<12x6xi32> -> vector<12x6xi32>
    %shape_cast = vector.shape_cast %tile_2 : vector<12x6xi32> to vector<3x4x6xi32>
    %transpose_2 = vector.transpose %shape_cast, [2, 0, 1] : vector<3x4x6xi32> to vector<6x3x4xi32>
    %shape_cast_2 = vector.shape_cast %transpose_2 : vector<6x3x4xi32> to vector<12x6xi32>
    %cube_desc_2 = xegpu.create_nd_tdesc %cube : memref<12x6xi32> -> !xegpu.tensor_desc<12x6xi32>
    xegpu.store_nd %shape_cast_2, %cube_desc_2[0, 0] : vector<12x6xi32>, !xegpu.tensor_desc<12x6xi32>
    gpu.return
  }
}
