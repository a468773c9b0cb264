// C = 2 (A x B), with each row reversed. `wave.flip` is the op that `examples/target.rs` adds.
gpu.module @kernels {
  gpu.func @flipped(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %c: memref<16x16xf32>) kernel {
    %a_tile = xegpu.create_nd_tdesc %a : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %b_tile = xegpu.create_nd_tdesc %b : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_tile = xegpu.create_nd_tdesc %c : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %lhs = xegpu.load_nd %a_tile[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %rhs = xegpu.load_nd %b_tile[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %product = xegpu.dpas %lhs, %rhs : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    %two = arith.constant dense<2.0> : vector<16x16xf32>
    %twice = arith.mulf %product, %two : vector<16x16xf32>
    %flipped = wave.flip %twice : vector<16x16xf32>
    xegpu.store_nd %flipped, %c_tile[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
