// RUN: laneflow check %s --target pvc random:8x96 random 1

// What follows a loop in its block is in both of Intel's versions, and later blocks use what either computed.
!tile = !xegpu.tensor_desc<8x32xf32>
gpu.module @m {
  gpu.func @descriptor_too(%in: memref<8x?xf32>, %out: memref<8x32xf32>, %writes: i1) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c96 = arith.constant 96 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %from = xegpu.create_nd_tdesc %in : memref<8x?xf32> -> !tile
    %sums = scf.for %x = %c0 to %c96 step %c32 iter_args(%sum = %zero) -> (vector<8x32xf32>) {
      %tile = xegpu.load_nd %from[0, %x] : !tile -> vector<8x32xf32>
      %next = arith.addf %sum, %tile : vector<8x32xf32>
      scf.yield %next : vector<8x32xf32>
    }
    %to = xegpu.create_nd_tdesc %out : memref<8x32xf32> -> !tile
    cf.cond_br %writes, ^store, ^end
  ^store:
    xegpu.store_nd %sums, %to[0, 0] : vector<8x32xf32>, !tile
    cf.br ^end
  ^end:
    gpu.return
  }

  gpu.func @sums_only(%in: memref<8x?xf32>, %out: memref<8x32xf32>, %writes: i1) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c96 = arith.constant 96 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %from = xegpu.create_nd_tdesc %in : memref<8x?xf32> -> !tile
    %sums = scf.for %x = %c0 to %c96 step %c32 iter_args(%sum = %zero) -> (vector<8x32xf32>) {
      %tile = xegpu.load_nd %from[0, %x] : !tile -> vector<8x32xf32>
      %next = arith.addf %sum, %tile : vector<8x32xf32>
      scf.yield %next : vector<8x32xf32>
    }
    cf.cond_br %writes, ^store, ^end
  ^store:
    %to = xegpu.create_nd_tdesc %out : memref<8x32xf32> -> !tile
    xegpu.store_nd %sums, %to[0, 0] : vector<8x32xf32>, !tile
    cf.br ^end
  ^end:
    gpu.return
  }
}
