// A ragged GEMM over 2x3 subgroups, two rounds each, with a transposed B, moving descriptors, a bias and a ReLU.
#a = #xegpu.layout<sg_layout = [2, 3], sg_data = [8, 48]>
#stored_b = #xegpu.layout<sg_layout = [3, 2], sg_data = [16, 48], order = [0, 1]>
#b = #xegpu.layout<sg_layout = [2, 3], sg_data = [48, 16]>
#c = #xegpu.layout<sg_layout = [2, 3], sg_data = [8, 16]>
gpu.module @kernels {
  gpu.func @wg_gemm_epilogue(%a: memref<28x96xbf16>, %b: memref<40x96xbf16>, %bias: memref<48xf32>, %c: memref<28x40xbf16>) kernel {
    %all0 = arith.constant dense<0.0> : vector<32x48xf32>
    %c0 = arith.constant 0 : index
    %c96 = arith.constant 96 : index
    %c48 = arith.constant 48 : index
    %a_desc = xegpu.create_nd_tdesc %a[0, 0] : memref<28x96xbf16> -> !xegpu.tensor_desc<32x48xbf16, #a>
    %b_desc = xegpu.create_nd_tdesc %b[0, 0] : memref<40x96xbf16> -> !xegpu.tensor_desc<48x48xbf16, #stored_b>
    %final_left, %final_right, %final_sum = scf.for %depth = %c0 to %c96 step %c48 iter_args(%left = %a_desc, %right = %b_desc, %sum = %all0) -> (!xegpu.tensor_desc<32x48xbf16, #a>, !xegpu.tensor_desc<48x48xbf16, #stored_b>, vector<32x48xf32>) {
      %moved = xegpu.update_nd_offset %left, [0, 48] : !xegpu.tensor_desc<32x48xbf16, #a>
      %moved_2 = xegpu.update_nd_offset %right, [0, 48] : !xegpu.tensor_desc<48x48xbf16, #stored_b>
      %tile = xegpu.load_nd %left : !xegpu.tensor_desc<32x48xbf16, #a> -> vector<32x48xbf16>
      %tile_2 = xegpu.load_nd %right : !xegpu.tensor_desc<48x48xbf16, #stored_b> -> vector<48x48xbf16>
      %transpose = vector.transpose %tile_2, [1, 0] : vector<48x48xbf16> to vector<48x48xbf16>
      %product = xegpu.dpas %tile, %transpose, %sum {layout_a = #a, layout_b = #b, layout_cd = #c} : vector<32x48xbf16>, vector<48x48xbf16>, vector<32x48xf32> -> vector<32x48xf32>
      scf.yield %moved, %moved_2, %product : !xegpu.tensor_desc<32x48xbf16, #a>, !xegpu.tensor_desc<48x48xbf16, #stored_b>, vector<32x48xf32>
    }
    %bias_desc = xegpu.create_nd_tdesc %bias : memref<48xf32> -> !xegpu.tensor_desc<48xf32>
    %tile_3 = xegpu.load_nd %bias_desc[0] : !xegpu.tensor_desc<48xf32> -> vector<48xf32>
    %broadcast = vector.broadcast %tile_3 : vector<48xf32> to vector<32x48xf32>
    %addf = arith.addf %final_sum, %broadcast : vector<32x48xf32>
    %maximumf = arith.maximumf %addf, %all0 : vector<32x48xf32>
    %truncf = arith.truncf %maximumf : vector<32x48xf32> to vector<32x48xbf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<28x40xbf16> -> !xegpu.tensor_desc<32x48xbf16, #c>
    xegpu.store_nd %truncf, %c_desc[0, 0] <{layout = #c}> : vector<32x48xbf16>, !xegpu.tensor_desc<32x48xbf16, #c>
    gpu.return
  }
}
