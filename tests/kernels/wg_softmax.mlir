// Softmax of masked rows that are split over subgroups, with the reductions in a function.
#tile = #xegpu.layout<sg_layout = [2, 3], sg_data = [4, 16]>
gpu.module @kernels {
  func.func private @softmax(%t: vector<16x96xf32>) -> (vector<16x96xf32>) {
    %allm1000 = arith.constant dense<-1000.0> : vector<16xf32>
    %all0 = arith.constant dense<0.0> : vector<16xf32>
    %reduced = vector.multi_reduction <maximumf>, %t, %allm1000 [1] : vector<16x96xf32> to vector<16xf32>
    %shape_cast = vector.shape_cast %reduced : vector<16xf32> to vector<16x1xf32>
    %broadcast = vector.broadcast %shape_cast : vector<16x1xf32> to vector<16x96xf32>
    %subf = arith.subf %t, %broadcast : vector<16x96xf32>
    %weights = math.exp %subf : vector<16x96xf32>
    %reduced_2 = vector.multi_reduction <add>, %weights, %all0 [1] : vector<16x96xf32> to vector<16xf32>
    %shape_cast_2 = vector.shape_cast %reduced_2 : vector<16xf32> to vector<16x1xf32>
    %broadcast_2 = vector.broadcast %shape_cast_2 : vector<16x1xf32> to vector<16x96xf32>
    %divf = arith.divf %weights, %broadcast_2 : vector<16x96xf32>
    func.return %divf : vector<16x96xf32>
  }

  gpu.func @wg_softmax(%x: memref<16x96xf32>, %length: index, %out: memref<16x96xf32>) kernel {
    %allm1000_2 = arith.constant dense<-1000.0> : vector<16x96xf32>
    %step = vector.step : vector<96xindex>
    %broadcast_3 = vector.broadcast %length : index to vector<96xindex>
    %cmpi = arith.cmpi ult, %step, %broadcast_3 : vector<96xindex>
    %broadcast_4 = vector.broadcast %cmpi : vector<96xi1> to vector<16x96xi1>
    %x_desc = xegpu.create_nd_tdesc %x : memref<16x96xf32> -> !xegpu.tensor_desc<16x96xf32, #tile>
    %tile = xegpu.load_nd %x_desc[0, 0] <{layout = #tile}> : !xegpu.tensor_desc<16x96xf32, #tile> -> vector<16x96xf32>
    %scores = arith.select %broadcast_4, %tile, %allm1000_2 : vector<16x96xi1>, vector<16x96xf32>
    %softmax = func.call @softmax(%scores) : (vector<16x96xf32>) -> (vector<16x96xf32>)
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x96xf32> -> !xegpu.tensor_desc<16x96xf32, #tile>
    xegpu.store_nd %softmax, %out_desc[0, 0] <{layout = #tile}> : vector<16x96xf32>, !xegpu.tensor_desc<16x96xf32, #tile>
    gpu.return
  }
}
