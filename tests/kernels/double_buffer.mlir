// Two subgroups stage tiles in two shared matrices that a loop swaps. A column-major view then transposes the result.
gpu.module @kernels {
  gpu.func @double_buffer(%x: memref<48x16xf32>, %out: memref<16x16xf32>) workgroup(%front: memref<1024xi8, 3>, %back: memref<1024xi8, 3>) kernel {
    %c8 = arith.constant 8 : index
    %all0 = arith.constant dense<0.0> : vector<8x16xf32>
    %c0 = arith.constant 0 : index
    %c48 = arith.constant 48 : index
    %c16 = arith.constant 16 : index
    %subgroup = gpu.subgroup_id : index
    %mine = arith.muli %subgroup, %c8 : index
    %theirs = arith.subi %c8, %mine : index
    %matrix = xegpu.create_mem_desc %front : memref<1024xi8, 3> -> !xegpu.mem_desc<16x16xf32>
    %matrix_2 = xegpu.create_mem_desc %back : memref<1024xi8, 3> -> !xegpu.mem_desc<16x16xf32>
    %final_now, %final_later, %final_sum = scf.for %row = %c0 to %c48 step %c16 iter_args(%now = %matrix, %later = %matrix_2, %sum = %all0) -> (!xegpu.mem_desc<16x16xf32>, !xegpu.mem_desc<16x16xf32>, vector<8x16xf32>) {
      %addi = arith.addi %row, %mine : index
      %x_desc = xegpu.create_nd_tdesc %x : memref<48x16xf32> -> !xegpu.tensor_desc<8x16xf32>
      %tile = xegpu.load_nd %x_desc[%addi, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
      xegpu.store_matrix %tile, %now[%mine, 0] : vector<8x16xf32>, !xegpu.mem_desc<16x16xf32>, index
      gpu.barrier
      %staged = xegpu.load_matrix %now[%theirs, 0] : !xegpu.mem_desc<16x16xf32>, index -> vector<8x16xf32>
      %addf = arith.addf %sum, %staged : vector<8x16xf32>
      scf.yield %later, %now, %addf : !xegpu.mem_desc<16x16xf32>, !xegpu.mem_desc<16x16xf32>, vector<8x16xf32>
    }
    %matrix_3 = xegpu.create_mem_desc %back : memref<1024xi8, 3> -> !xegpu.mem_desc<16x16xf32, #xegpu.mem_layout<stride = [1, 16]>>
    xegpu.store_matrix %final_sum, %matrix_3[%theirs, 0] : vector<8x16xf32>, !xegpu.mem_desc<16x16xf32, #xegpu.mem_layout<stride = [1, 16]>>, index
    gpu.barrier
    %staged_2 = xegpu.load_matrix %matrix_2[%mine, 0] : !xegpu.mem_desc<16x16xf32>, index -> vector<8x16xf32>
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    xegpu.store_nd %staged_2, %out_desc[%mine, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
