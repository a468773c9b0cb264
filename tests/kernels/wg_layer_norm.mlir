// Normalizes rows whose sums a loop gathers across subgroups, and adds the sum of all to a scalar.
#tile = #xegpu.layout<sg_layout = [1, 4], sg_data = [8, 16]>
gpu.module @kernels {
  gpu.func @wg_layer_norm(%x: memref<8x128xf32>, %gain: memref<128xf32>, %out: memref<8x128xf32>, %total: memref<1xf32>) kernel {
    %all0 = arith.constant dense<0.0> : vector<8xf32>
    %c0 = arith.constant 0 : index
    %c128 = arith.constant 128 : index
    %c64 = arith.constant 64 : index
    %all128 = arith.constant dense<128.0> : vector<8xf32>
    %load = memref.load %total[%c0] : memref<1xf32>
    %final_sum, %final_squares, %final_all = scf.for %column = %c0 to %c128 step %c64 iter_args(%sum = %all0, %squares = %all0, %all = %load) -> (vector<8xf32>, vector<8xf32>, f32) {
      %x_desc = xegpu.create_nd_tdesc %x : memref<8x128xf32> -> !xegpu.tensor_desc<8x64xf32, #tile>
      %tile = xegpu.load_nd %x_desc[0, %column] <{layout = #tile}> : !xegpu.tensor_desc<8x64xf32, #tile> -> vector<8x64xf32>
      %reduced = vector.multi_reduction <add>, %tile, %sum [1] : vector<8x64xf32> to vector<8xf32>
      %mulf = arith.mulf %tile, %tile : vector<8x64xf32>
      %reduced_2 = vector.multi_reduction <add>, %mulf, %squares [1] : vector<8x64xf32> to vector<8xf32>
      %reduced_3 = vector.multi_reduction <add>, %tile, %all [0, 1] : vector<8x64xf32> to f32
      scf.yield %reduced, %reduced_2, %reduced_3 : vector<8xf32>, vector<8xf32>, f32
    }
    %mean = arith.divf %final_sum, %all128 : vector<8xf32>
    %divf = arith.divf %final_squares, %all128 : vector<8xf32>
    %mulf_2 = arith.mulf %mean, %mean : vector<8xf32>
    %subf = arith.subf %divf, %mulf_2 : vector<8xf32>
    %scale = math.rsqrt %subf : vector<8xf32>
    memref.store %final_all, %total[%c0] : memref<1xf32>
    scf.for %at = %c0 to %c128 step %c64 {
      %x_desc_2 = xegpu.create_nd_tdesc %x : memref<8x128xf32> -> !xegpu.tensor_desc<8x64xf32, #tile>
      %tile_2 = xegpu.load_nd %x_desc_2[0, %at] <{layout = #tile}> : !xegpu.tensor_desc<8x64xf32, #tile> -> vector<8x64xf32>
      %shape_cast = vector.shape_cast %mean : vector<8xf32> to vector<8x1xf32>
      %broadcast = vector.broadcast %shape_cast : vector<8x1xf32> to vector<8x64xf32>
      %subf_2 = arith.subf %tile_2, %broadcast : vector<8x64xf32>
      %shape_cast_2 = vector.shape_cast %scale : vector<8xf32> to vector<8x1xf32>
      %broadcast_2 = vector.broadcast %shape_cast_2 : vector<8x1xf32> to vector<8x64xf32>
      %mulf_3 = arith.mulf %subf_2, %broadcast_2 : vector<8x64xf32>
      %gain_desc = xegpu.create_nd_tdesc %gain : memref<128xf32> -> !xegpu.tensor_desc<64xf32>
      %tile_3 = xegpu.load_nd %gain_desc[%at] : !xegpu.tensor_desc<64xf32> -> vector<64xf32>
      %broadcast_3 = vector.broadcast %tile_3 : vector<64xf32> to vector<8x64xf32>
      %mulf_4 = arith.mulf %mulf_3, %broadcast_3 : vector<8x64xf32>
      %out_desc = xegpu.create_nd_tdesc %out : memref<8x128xf32> -> !xegpu.tensor_desc<8x64xf32, #tile>
      xegpu.store_nd %mulf_4, %out_desc[0, %at] <{layout = #tile}> : vector<8x64xf32>, !xegpu.tensor_desc<8x64xf32, #tile>
    }
    gpu.return
  }
}
