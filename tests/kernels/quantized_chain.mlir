// Two i8 products in a row, with a transposed weight, requantized between and after them.
gpu.module @kernels {
  gpu.func @quantized_chain(%a: memref<16x64xi8>, %w: memref<32x64xi8>, %v: memref<32x64xi8>, %out: memref<16x64xi8>) kernel {
    %all2 = arith.constant dense<2> : vector<16x32xi32>
    %all127 = arith.constant dense<127> : vector<16x32xi32>
    %allm128 = arith.constant dense<-128> : vector<16x32xi32>
    %all2_2 = arith.constant dense<2> : vector<16x64xi32>
    %all127_2 = arith.constant dense<127> : vector<16x64xi32>
    %allm128_2 = arith.constant dense<-128> : vector<16x64xi32>
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x64xi8> -> !xegpu.tensor_desc<16x64xi8>
    %tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<16x64xi8> -> vector<16x64xi8>
    %w_desc = xegpu.create_nd_tdesc %w : memref<32x64xi8> -> !xegpu.tensor_desc<32x64xi8>
    %tile_2 = xegpu.load_nd %w_desc[0, 0] : !xegpu.tensor_desc<32x64xi8> -> vector<32x64xi8>
    %transpose = vector.transpose %tile_2, [1, 0] : vector<32x64xi8> to vector<64x32xi8>
    %product = xegpu.dpas %tile, %transpose : vector<16x64xi8>, vector<64x32xi8> -> vector<16x32xi32>
    %shrsi = arith.shrsi %product, %all2 : vector<16x32xi32>
    %minsi = arith.minsi %shrsi, %all127 : vector<16x32xi32>
    %maxsi = arith.maxsi %minsi, %allm128 : vector<16x32xi32>
    %hidden = arith.trunci %maxsi : vector<16x32xi32> to vector<16x32xi8>
    %v_desc = xegpu.create_nd_tdesc %v : memref<32x64xi8> -> !xegpu.tensor_desc<32x64xi8>
    %tile_3 = xegpu.load_nd %v_desc[0, 0] : !xegpu.tensor_desc<32x64xi8> -> vector<32x64xi8>
    %product_2 = xegpu.dpas %hidden, %tile_3 : vector<16x32xi8>, vector<32x64xi8> -> vector<16x64xi32>
    %shrsi_2 = arith.shrsi %product_2, %all2_2 : vector<16x64xi32>
    %minsi_2 = arith.minsi %shrsi_2, %all127_2 : vector<16x64xi32>
    %maxsi_2 = arith.maxsi %minsi_2, %allm128_2 : vector<16x64xi32>
    %trunci = arith.trunci %maxsi_2 : vector<16x64xi32> to vector<16x64xi8>
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x64xi8> -> !xegpu.tensor_desc<16x64xi8>
    xegpu.store_nd %trunci, %out_desc[0, 0] : vector<16x64xi8>, !xegpu.tensor_desc<16x64xi8>
    gpu.return
  }
}
