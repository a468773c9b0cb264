// Bitcasts both ways, odd slices, and elements and rows that are extracted and inserted, also at a position known late.
gpu.module @kernels {
  gpu.func @bit_moves(%x: memref<8x64xi8>, %which: index, %words: memref<8x16xi32>, %wide: memref<8x8xi64>, %out: memref<8x32xi16>) kernel {
    %x_desc = xegpu.create_nd_tdesc %x : memref<8x64xi8> -> !xegpu.tensor_desc<8x64xi8>
    %bytes = xegpu.load_nd %x_desc[0, 0] : !xegpu.tensor_desc<8x64xi8> -> vector<8x64xi8>
    %word = vector.bitcast %bytes : vector<8x64xi8> to vector<8x16xi32>
    %part = vector.extract_strided_slice %word {offsets = [1, 3], sizes = [5, 7], strides = [1, 1]} : vector<8x16xi32> to vector<5x7xi32>
    %joined = vector.insert_strided_slice %part, %word {offsets = [2, 8], strides = [1, 1]} : vector<5x7xi32> into vector<8x16xi32>
    %words_desc = xegpu.create_nd_tdesc %words : memref<8x16xi32> -> !xegpu.tensor_desc<8x16xi32>
    xegpu.store_nd %joined, %words_desc[0, 0] : vector<8x16xi32>, !xegpu.tensor_desc<8x16xi32>
    %transpose = vector.transpose %word, [1, 0] : vector<8x16xi32> to vector<16x8xi32>
    %shape_cast = vector.shape_cast %transpose : vector<16x8xi32> to vector<8x16xi32>
    %bitcast = vector.bitcast %shape_cast : vector<8x16xi32> to vector<8x8xi64>
    %wide_desc = xegpu.create_nd_tdesc %wide : memref<8x8xi64> -> !xegpu.tensor_desc<8x8xi64>
    xegpu.store_nd %bitcast, %wide_desc[0, 0] : vector<8x8xi64>, !xegpu.tensor_desc<8x8xi64>
    %halves = vector.bitcast %word : vector<8x16xi32> to vector<8x32xi16>
    %extract = vector.extract %halves[7, 17] : i16 from vector<8x32xi16>
    %extract_2 = vector.extract %halves[%which] : vector<32xi16> from vector<8x32xi16>
    %insert = vector.insert %extract_2, %halves[0] : vector<32xi16> into vector<8x32xi16>
    %insert_2 = vector.insert %extract, %insert[%which, 30] : i16 into vector<8x32xi16>
    %out_desc = xegpu.create_nd_tdesc %out : memref<8x32xi16> -> !xegpu.tensor_desc<8x32xi16>
    xegpu.store_nd %insert_2, %out_desc[0, 0] : vector<8x32xi16>, !xegpu.tensor_desc<8x32xi16>
    gpu.return
  }
}
