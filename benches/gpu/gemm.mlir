// C = A * B at any size: 128x256x32 a workgroup, and 64x64 a subgroup.
#a = #xegpu.layout<sg_layout = [2, 4], sg_data = [64, 32]>
#b = #xegpu.layout<sg_layout = [2, 4], sg_data = [32, 64]>
#c = #xegpu.layout<sg_layout = [2, 4], sg_data = [64, 64]>
gpu.module @kernels {
  gpu.func @gemm(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf16>, %m: index, %n: index, %k: index) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %rows = arith.constant 128 : index
    %cols = arith.constant 256 : index
    %zero = arith.constant dense<0.0> : vector<128x256xf32>
    %x = gpu.block_id x
    %y = gpu.block_id y
    %row = arith.muli %x, %rows : index
    %col = arith.muli %y, %cols : index
    %a_desc = xegpu.create_nd_tdesc %a, shape: [%m, %k], strides: [%k, 1] : memref<?x?xf16> -> !xegpu.tensor_desc<128x32xf16, #a>
    %b_desc = xegpu.create_nd_tdesc %b, shape: [%k, %n], strides: [%n, 1] : memref<?x?xf16> -> !xegpu.tensor_desc<32x256xf16, #b>
    %c_desc = xegpu.create_nd_tdesc %c, shape: [%m, %n], strides: [%n, 1] : memref<?x?xf16> -> !xegpu.tensor_desc<128x256xf16, #c>
    %sums = scf.for %step = %c0 to %k step %c32 iter_args(%acc = %zero) -> (vector<128x256xf32>) {
      %a_tile = xegpu.load_nd %a_desc[%row, %step] : !xegpu.tensor_desc<128x32xf16, #a> -> vector<128x32xf16>
      %b_tile = xegpu.load_nd %b_desc[%step, %col] : !xegpu.tensor_desc<32x256xf16, #b> -> vector<32x256xf16>
      %next = xegpu.dpas %a_tile, %b_tile, %acc : vector<128x32xf16>, vector<32x256xf16>, vector<128x256xf32> -> vector<128x256xf32>
      scf.yield %next : vector<128x256xf32>
    }
    %result = arith.truncf %sums : vector<128x256xf32> to vector<128x256xf16>
    xegpu.store_nd %result, %c_desc[%row, %col] : vector<128x256xf16>, !xegpu.tensor_desc<128x256xf16, #c>
    gpu.return
  }
}
