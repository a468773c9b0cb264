// A ragged GEMM whose descriptors carry their offsets through a loop. Odd steps skip a block of B,
// and the block id chooses the output.
gpu.module @kernels {
  gpu.func @moving_descriptors(%a: memref<20x48xf16>, %b: memref<80x40xf16>, %even: memref<20x40xf32>, %odd: memref<20x40xf32>) kernel {
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %all0 = arith.constant dense<0.0> : vector<16x32xf32>
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %block = gpu.block_id x
    %row = arith.muli %block, %c16 : index
    %block_2 = gpu.block_id y
    %col = arith.muli %block_2, %c32 : index
    %a_desc = xegpu.create_nd_tdesc %a[%row, 0] : memref<20x48xf16> -> !xegpu.tensor_desc<16x16xf16>
    %b_desc = xegpu.create_nd_tdesc %b[0, %col] : memref<80x40xf16> -> !xegpu.tensor_desc<16x32xf16>
    %final_left, %final_right, %final_sum = scf.for %step = %c0 to %c3 step %c1 iter_args(%left = %a_desc, %right = %b_desc, %sum = %all0) -> (!xegpu.tensor_desc<16x16xf16>, !xegpu.tensor_desc<16x32xf16>, vector<16x32xf32>) {
      %tile = xegpu.load_nd %left : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %tile_2 = xegpu.load_nd %right : !xegpu.tensor_desc<16x32xf16> -> vector<16x32xf16>
      %product = xegpu.dpas %tile, %tile_2, %sum : vector<16x16xf16>, vector<16x32xf16>, vector<16x32xf32> -> vector<16x32xf32>
      %remui = arith.remui %step, %c2 : index
      %is_odd = arith.cmpi eq, %remui, %c1 : index
      %chosen = scf.if %is_odd -> (!xegpu.tensor_desc<16x32xf16>) {
        %moved = xegpu.update_nd_offset %right, [32, 0] : !xegpu.tensor_desc<16x32xf16>
        scf.yield %moved : !xegpu.tensor_desc<16x32xf16>
      } else {
        %moved_2 = xegpu.update_nd_offset %right, [16, 0] : !xegpu.tensor_desc<16x32xf16>
        scf.yield %moved_2 : !xegpu.tensor_desc<16x32xf16>
      }
      %moved_3 = xegpu.update_nd_offset %left, [0, 16] : !xegpu.tensor_desc<16x16xf16>
      scf.yield %moved_3, %chosen, %product : !xegpu.tensor_desc<16x16xf16>, !xegpu.tensor_desc<16x32xf16>, vector<16x32xf32>
    }
    %cmpi = arith.cmpi eq, %row, %c0 : index
    %chosen_2 = scf.if %cmpi -> (!xegpu.tensor_desc<16x32xf32>) {
      %even_desc = xegpu.create_nd_tdesc %even[%row, %col] : memref<20x40xf32> -> !xegpu.tensor_desc<16x32xf32>
      scf.yield %even_desc : !xegpu.tensor_desc<16x32xf32>
    } else {
      %odd_desc = xegpu.create_nd_tdesc %odd[%row, %col] : memref<20x40xf32> -> !xegpu.tensor_desc<16x32xf32>
      scf.yield %odd_desc : !xegpu.tensor_desc<16x32xf32>
    }
    xegpu.store_nd %final_sum, %chosen_2 : vector<16x32xf32>, !xegpu.tensor_desc<16x32xf32>
    gpu.return
  }
}
