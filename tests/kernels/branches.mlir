// A loop and a diamond of `cf` branches. One arm multiplies the tile, and the other transposes it.
gpu.module @kernels {
  gpu.func @branches(%x: memref<16x32xf16>, %count: index, %out: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %x_desc = xegpu.create_nd_tdesc %x : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %factor = xegpu.load_nd %x_desc[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %tile = xegpu.load_nd %out_desc[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    cf.br ^head(%c0, %tile : index, vector<16x16xf32>)
  ^head(%step: index, %sum: vector<16x16xf32>):
    %cmpi = arith.cmpi ult, %step, %count : index
    cf.cond_br %cmpi, ^body, ^done(%sum : vector<16x16xf32>)
  ^done(%result: vector<16x16xf32>):
    %out_desc_2 = xegpu.create_nd_tdesc %out : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %result, %out_desc_2[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    cf.br ^exit
  ^body:
    %next = arith.addi %step, %c1 : index
    %cmpi_2 = arith.cmpi eq, %step, %c1 : index
    cf.cond_br %cmpi_2, ^flip, ^multiply
  ^flip:
    %transpose = vector.transpose %sum, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
    cf.br ^head(%next, %transpose : index, vector<16x16xf32>)
  ^multiply:
    %product = xegpu.dpas %factor, %factor, %sum : vector<16x16xf16>, vector<16x16xf16>, vector<16x16xf32> -> vector<16x16xf32>
    cf.br ^head(%next, %product : index, vector<16x16xf32>)
  ^exit:
    gpu.return
  }
}
