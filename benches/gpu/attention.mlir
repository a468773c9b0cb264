// Attention with heads of size 64 that lie one below the other, each with %length rows, a multiple of 128.
// Block (x, y) takes 128 queries of head y, and goes through the keys 64 at a time with an online softmax.
#rows = #xegpu.layout<sg_layout = [4, 1], sg_data = [32, 64]>
#inside = #xegpu.block_tdesc_attr<boundary_check = false>
!queries = !xegpu.tensor_desc<128x64xf16, #inside, #rows>
!keys = !xegpu.tensor_desc<64x64xf16, #inside>
gpu.module @kernels {
  gpu.func @attention(%q: memref<?x64xf16>, %k: memref<?x64xf16>, %v: memref<?x64xf16>, %out: memref<?x64xf16>, %length: index) kernel {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c128 = arith.constant 128 : index
    %lowest = arith.constant dense<0xFF800000> : vector<128xf32>
    %zero_col = arith.constant dense<0.0> : vector<128xf32>
    %zero_out = arith.constant dense<0.0> : vector<128x64xf32>
    // log2(e) / sqrt(64)
    %scale = arith.constant dense<0.18033688> : vector<128x64xf32>
    %scale_col = arith.constant dense<0.18033688> : vector<128xf32>
    %x = gpu.block_id x
    %head = gpu.block_id y
    %first = arith.muli %head, %length : index
    %end = arith.addi %first, %length : index
    %skipped = arith.muli %x, %c128 : index
    %row = arith.addi %first, %skipped : index
    %q_desc = xegpu.create_nd_tdesc %q, shape: [%end, 64], strides: [64, 1] : memref<?x64xf16> -> !queries
    %k_desc = xegpu.create_nd_tdesc %k, shape: [%end, 64], strides: [64, 1] : memref<?x64xf16> -> !keys
    %v_desc = xegpu.create_nd_tdesc %v, shape: [%end, 64], strides: [64, 1] : memref<?x64xf16> -> !keys
    %out_desc = xegpu.create_nd_tdesc %out, shape: [%end, 64], strides: [64, 1] : memref<?x64xf16> -> !queries
    %q_tile = xegpu.load_nd %q_desc[%row, %c0] : !queries -> vector<128x64xf16>
    %final_max, %final_sum, %final_acc = scf.for %key = %first to %end step %c64
        iter_args(%max = %lowest, %sum = %zero_col, %acc = %zero_out) -> (vector<128xf32>, vector<128xf32>, vector<128x64xf32>) {
      %k_stored = xegpu.load_nd %k_desc[%key, %c0] : !keys -> vector<64x64xf16>
      %k_tile = vector.transpose %k_stored, [1, 0] : vector<64x64xf16> to vector<64x64xf16>
      %dots = xegpu.dpas %q_tile, %k_tile : vector<128x64xf16>, vector<64x64xf16> -> vector<128x64xf32>
      // The maximum is taken before scaling, so that scaling and shifting are one instruction.
      %new_max = vector.multi_reduction <maxnumf>, %dots, %max [1] : vector<128x64xf32> to vector<128xf32>
      %scores = arith.mulf %dots, %scale fastmath<contract> : vector<128x64xf32>
      %max_score = arith.mulf %new_max, %scale_col : vector<128xf32>
      %max_col = vector.shape_cast %max_score : vector<128xf32> to vector<128x1xf32>
      %max_tile = vector.broadcast %max_col : vector<128x1xf32> to vector<128x64xf32>
      %shifted = arith.subf %scores, %max_tile fastmath<contract> : vector<128x64xf32>
      %weights = math.exp2 %shifted fastmath<afn> : vector<128x64xf32>
      %max_drop = arith.subf %max, %new_max : vector<128xf32>
      %score_drop = arith.mulf %max_drop, %scale_col : vector<128xf32>
      %decay = math.exp2 %score_drop fastmath<afn> : vector<128xf32>
      %decayed_sum = arith.mulf %sum, %decay : vector<128xf32>
      %new_sum = vector.multi_reduction <add>, %weights, %decayed_sum [1] : vector<128x64xf32> to vector<128xf32>
      %decay_col = vector.shape_cast %decay : vector<128xf32> to vector<128x1xf32>
      %decay_tile = vector.broadcast %decay_col : vector<128x1xf32> to vector<128x64xf32>
      %decayed_acc = arith.mulf %acc, %decay_tile : vector<128x64xf32>
      %weights_half = arith.truncf %weights : vector<128x64xf32> to vector<128x64xf16>
      %v_tile = xegpu.load_nd %v_desc[%key, %c0] : !keys -> vector<64x64xf16>
      %new_acc = xegpu.dpas %weights_half, %v_tile, %decayed_acc : vector<128x64xf16>, vector<64x64xf16>, vector<128x64xf32> -> vector<128x64xf32>
      scf.yield %new_max, %new_sum, %new_acc : vector<128xf32>, vector<128xf32>, vector<128x64xf32>
    }
    %sum_col = vector.shape_cast %final_sum : vector<128xf32> to vector<128x1xf32>
    %sum_tile = vector.broadcast %sum_col : vector<128x1xf32> to vector<128x64xf32>
    %mean = arith.divf %final_acc, %sum_tile fastmath<afn> : vector<128x64xf32>
    %result = arith.truncf %mean : vector<128x64xf32> to vector<128x64xf16>
    xegpu.store_nd %result, %out_desc[%row, %c0] : vector<128x64xf16>, !queries
    gpu.return
  }
}
