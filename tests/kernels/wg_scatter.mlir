// A workgroup gathers, stages the tile in shared memory, reads it in another layout, and counts with atomics.
#rows = #xegpu.layout<sg_layout = [4, 1], sg_data = [4, 32]>
#columns = #xegpu.layout<sg_layout = [1, 4], sg_data = [16, 8]>
#line = #xegpu.layout<sg_layout = [4], sg_data = [8]>
gpu.module @kernels {
  gpu.func @wg_scatter(%x: memref<512xi32>, %out: memref<16x32xi32>, %counts: memref<5xi32>) workgroup(%scratch: memref<2048xi8, 3>) kernel {
    %all16 = arith.constant dense<16> : vector<32xindex>
    %allTrue = arith.constant dense<true> : vector<16x32xi1>
    %all0 = arith.constant dense<0> : vector<32xi32>
    %all1 = arith.constant dense<1> : vector<32xi32>
    %matrix = xegpu.create_mem_desc %scratch : memref<2048xi8, 3> -> !xegpu.mem_desc<16x32xi32>
    %step = vector.step : vector<16xindex>
    %shape_cast = vector.shape_cast %step : vector<16xindex> to vector<16x1xindex>
    %broadcast = vector.broadcast %shape_cast : vector<16x1xindex> to vector<16x32xindex>
    %step_2 = vector.step : vector<32xindex>
    %muli = arith.muli %step_2, %all16 : vector<32xindex>
    %broadcast_2 = vector.broadcast %muli : vector<32xindex> to vector<16x32xindex>
    %addi = arith.addi %broadcast, %broadcast_2 : vector<16x32xindex>
    %gathered = xegpu.load %x[%addi], %allTrue <{layout = #rows}> : memref<512xi32>, vector<16x32xindex>, vector<16x32xi1> -> vector<16x32xi32>
    xegpu.store_matrix %gathered, %matrix[0, 0] <{layout = #rows}> : vector<16x32xi32>, !xegpu.mem_desc<16x32xi32>
    gpu.barrier
    %staged = xegpu.load_matrix %matrix[0, 0] <{layout = #columns}> : !xegpu.mem_desc<16x32xi32> -> vector<16x32xi32>
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x32xi32> -> !xegpu.tensor_desc<16x32xi32, #rows>
    xegpu.store_nd %staged, %out_desc[0, 0] <{layout = #rows}> : vector<16x32xi32>, !xegpu.tensor_desc<16x32xi32, #rows>
    %key = vector.extract %staged[3] : vector<32xi32> from vector<16x32xi32>
    %index_cast = arith.index_cast %key : vector<32xi32> to vector<32xindex>
    %cmpi = arith.cmpi sge, %key, %all0 : vector<32xi32>
    %counts_desc = xegpu.create_tdesc %counts, %index_cast : memref<5xi32>, vector<32xindex> -> !xegpu.tensor_desc<32xi32, #xegpu.scatter_tdesc_attr<>, #line>
    %old = xegpu.atomic_rmw addi %counts_desc, %cmpi, %all1 : !xegpu.tensor_desc<32xi32, #xegpu.scatter_tdesc_attr<>, #line>, vector<32xi1>, vector<32xi32> -> vector<32xi32>
    gpu.return
  }
}
