// C = A x B, for 256x256 matrices. Each subgroup computes one 8x16 tile of C: launch 32x16 blocks of one subgroup.
// The kernel names no layout, lane or vendor.
gpu.module @kernels {
  gpu.func @gemm(%a: memref<256x256xf16>, %b: memref<256x256xf16>, %c: memref<256x256xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c256 = arith.constant 256 : index
    %zero = arith.constant dense<0.0> : vector<8x16xf32>
    %x = gpu.block_id x
    %y = gpu.block_id y
    %row = arith.muli %x, %c8 : index
    %column = arith.muli %y, %c16 : index
    %a_tiles = xegpu.create_nd_tdesc %a : memref<256x256xf16> -> !xegpu.tensor_desc<8x16xf16>
    %b_tiles = xegpu.create_nd_tdesc %b : memref<256x256xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_tiles = xegpu.create_nd_tdesc %c : memref<256x256xf32> -> !xegpu.tensor_desc<8x16xf32>
    %product = scf.for %k = %c0 to %c256 step %c16 iter_args(%sum = %zero) -> (vector<8x16xf32>) {
      %lhs = xegpu.load_nd %a_tiles[%row, %k] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
      %rhs = xegpu.load_nd %b_tiles[%k, %column] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %next = xegpu.dpas %lhs, %rhs, %sum : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
      scf.yield %next : vector<8x16xf32>
    }
    xegpu.store_nd %product, %c_tiles[%row, %column] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
