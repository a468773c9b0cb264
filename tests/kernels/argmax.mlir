// The first largest column of each row, and whether any element is negative, through tiles of indices and truth values.
gpu.module @kernels {
  gpu.func @argmax(%x: memref<8x48xbf16>, %best: memref<8xi64>, %negative: memref<8xi8>) kernel {
    %allm9 = arith.constant dense<-9.0> : vector<8xbf16>
    %all48 = arith.constant dense<48> : vector<8x48xindex>
    %all48_2 = arith.constant dense<48> : vector<8xindex>
    %all0 = arith.constant dense<0.0> : vector<8x2xbf16>
    %allFalse = arith.constant dense<false> : vector<8xi1>
    %x_desc = xegpu.create_nd_tdesc %x : memref<8x48xbf16> -> !xegpu.tensor_desc<8x48xbf16>
    %values = xegpu.load_nd %x_desc[0, 0] : !xegpu.tensor_desc<8x48xbf16> -> vector<8x48xbf16>
    %reduced = vector.multi_reduction <maximumf>, %values, %allm9 [1] : vector<8x48xbf16> to vector<8xbf16>
    %shape_cast = vector.shape_cast %reduced : vector<8xbf16> to vector<8x1xbf16>
    %broadcast = vector.broadcast %shape_cast : vector<8x1xbf16> to vector<8x48xbf16>
    %is_peak = arith.cmpf oeq, %values, %broadcast : vector<8x48xbf16>
    %step = vector.step : vector<48xindex>
    %broadcast_2 = vector.broadcast %step : vector<48xindex> to vector<8x48xindex>
    %select = arith.select %is_peak, %broadcast_2, %all48 : vector<8x48xi1>, vector<8x48xindex>
    %reduced_2 = vector.multi_reduction <minui>, %select, %all48_2 [1] : vector<8x48xindex> to vector<8xindex>
    %index_cast = arith.index_cast %reduced_2 : vector<8xindex> to vector<8xi64>
    %best_desc = xegpu.create_nd_tdesc %best : memref<8xi64> -> !xegpu.tensor_desc<8xi64>
    xegpu.store_nd %index_cast, %best_desc[0] : vector<8xi64>, !xegpu.tensor_desc<8xi64>
    %part = vector.extract_strided_slice %values {offsets = [0, 0], sizes = [8, 2], strides = [1, 1]} : vector<8x48xbf16> to vector<8x2xbf16>
    %cmpf = arith.cmpf olt, %part, %all0 : vector<8x2xbf16>
    %transpose = vector.transpose %cmpf, [1, 0] : vector<8x2xi1> to vector<2x8xi1>
    %reduced_3 = vector.multi_reduction <or>, %transpose, %allFalse [0] : vector<2x8xi1> to vector<8xi1>
    %extui = arith.extui %reduced_3 : vector<8xi1> to vector<8xi8>
    %negative_desc = xegpu.create_nd_tdesc %negative : memref<8xi8> -> !xegpu.tensor_desc<8xi8>
    xegpu.store_nd %extui, %negative_desc[0] : vector<8xi8>, !xegpu.tensor_desc<8xi8>
    gpu.return
  }
}
