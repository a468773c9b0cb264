// Gathers rows in chunks as a factor, moves a scattered descriptor in a loop, and scatters the product under a 2-D mask.
// A gather of one element scales it.
gpu.module @kernels {
  gpu.func @gathered_product(%table: memref<320xf16>, %ids: memref<8xi32>, %w: memref<32x32xf16>, %scale: memref<4xf32>, %rows: index, %out: memref<128xf32>) kernel {
    %all32 = arith.constant dense<32> : vector<8xindex>
    %allTrue = arith.constant dense<true> : vector<8xi1>
    %all0 = arith.constant dense<0.0> : vector<8x16xf32>
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c16 = arith.constant 16 : index
    %all16 = arith.constant dense<16> : vector<8xindex>
    %all2 = arith.constant dense<2> : vector<1xindex>
    %allTrue_2 = arith.constant dense<true> : vector<1xi1>
    %c13 = arith.constant 13 : index
    %all8 = arith.constant dense<8> : vector<16xindex>
    %ids_desc = xegpu.create_nd_tdesc %ids : memref<8xi32> -> !xegpu.tensor_desc<8xi32>
    %tile = xegpu.load_nd %ids_desc[0] : !xegpu.tensor_desc<8xi32> -> vector<8xi32>
    %index_cast = arith.index_cast %tile : vector<8xi32> to vector<8xindex>
    %starts = arith.muli %index_cast, %all32 : vector<8xindex>
    %table_desc = xegpu.create_tdesc %table, %starts : memref<320xf16>, vector<8xindex> -> !xegpu.tensor_desc<8x16xf16, #xegpu.scatter_tdesc_attr<chunk_size = 16 : i64>>
    %final_chunks, %final_sum = scf.for %depth = %c0 to %c32 step %c16 iter_args(%chunks = %table_desc, %sum = %all0) -> (!xegpu.tensor_desc<8x16xf16, #xegpu.scatter_tdesc_attr<chunk_size = 16 : i64>>, vector<8x16xf32>) {
      %load = xegpu.load %chunks, %allTrue : !xegpu.tensor_desc<8x16xf16, #xegpu.scatter_tdesc_attr<chunk_size = 16 : i64>>, vector<8xi1> -> vector<8x16xf16>
      %w_desc = xegpu.create_nd_tdesc %w : memref<32x32xf16> -> !xegpu.tensor_desc<16x16xf16>
      %tile_2 = xegpu.load_nd %w_desc[%depth, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %product = xegpu.dpas %load, %tile_2, %sum : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
      %update_offset = xegpu.update_offset %chunks, %all16 : !xegpu.tensor_desc<8x16xf16, #xegpu.scatter_tdesc_attr<chunk_size = 16 : i64>>, vector<8xindex>
      scf.yield %update_offset, %product : !xegpu.tensor_desc<8x16xf16, #xegpu.scatter_tdesc_attr<chunk_size = 16 : i64>>, vector<8x16xf32>
    }
    %factor = xegpu.load %scale[%all2], %allTrue_2 : memref<4xf32>, vector<1xindex>, vector<1xi1> -> vector<1xf32>
    %inside = vector.create_mask %rows, %c13 : vector<8x16xi1>
    %broadcast = vector.broadcast %factor : vector<1xf32> to vector<8x16xf32>
    %mulf = arith.mulf %final_sum, %broadcast : vector<8x16xf32>
    %step = vector.step : vector<8xindex>
    %shape_cast = vector.shape_cast %step : vector<8xindex> to vector<8x1xindex>
    %broadcast_2 = vector.broadcast %shape_cast : vector<8x1xindex> to vector<8x16xindex>
    %step_2 = vector.step : vector<16xindex>
    %muli = arith.muli %step_2, %all8 : vector<16xindex>
    %broadcast_3 = vector.broadcast %muli : vector<16xindex> to vector<8x16xindex>
    %addi = arith.addi %broadcast_2, %broadcast_3 : vector<8x16xindex>
    xegpu.store %mulf, %out[%addi], %inside : vector<8x16xf32>, memref<128xf32>, vector<8x16xindex>, vector<8x16xi1>
    gpu.return
  }
}
