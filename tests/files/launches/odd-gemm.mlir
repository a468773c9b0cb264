// RUN: laneflow check %s --target pvc --grid 2,2 random:64x100 random:100x64 random:64x64
// RUN: laneflow check %s --target sm_80 --grid 2,2 random:64x100 random:100x64 random:64x64
// RUN: laneflow check %s --target pvc --grid 2,2 random:64x16 random:16x64 random:64x64
// RUN: laneflow check %s --target sm_80 --grid 2,2 random:64x16 random:16x64 random:64x64
// RUN: laneflow check %s --target pvc --grid 2,2 random:33x35 random:35x37 random:33x37
// RUN: laneflow check %s --target sm_80 --grid 2,2 random:33x35 random:35x37 random:33x37

// C = A * B with sizes that only the running kernel knows. With K = 100 a row of A is no multiple of 16 bytes, and
// with K = 16 it is narrower than a 2D block's surface may be.
#a = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 32]>
#b = #xegpu.layout<sg_layout = [2, 2], sg_data = [32, 16]>
#c = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16]>
gpu.module @kernels {
  gpu.func @gemm_k100(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<32x32xf32>
    %m = memref.dim %a, %c0 : memref<?x?xf16>
    %k = memref.dim %a, %c1 : memref<?x?xf16>
    %n = memref.dim %b, %c1 : memref<?x?xf16>
    %x = gpu.block_id x
    %y = gpu.block_id y
    %row = arith.muli %x, %c32 : index
    %col = arith.muli %y, %c32 : index
    %a_desc = xegpu.create_nd_tdesc %a, shape: [%m, %k], strides: [%k, 1] : memref<?x?xf16> -> !xegpu.tensor_desc<32x32xf16, #a>
    %b_desc = xegpu.create_nd_tdesc %b, shape: [%k, %n], strides: [%n, 1] : memref<?x?xf16> -> !xegpu.tensor_desc<32x32xf16, #b>
    %c_desc = xegpu.create_nd_tdesc %c, shape: [%m, %n], strides: [%n, 1] : memref<?x?xf32> -> !xegpu.tensor_desc<32x32xf32, #c>
    %sums = scf.for %step = %c0 to %k step %c32 iter_args(%acc = %zero) -> (vector<32x32xf32>) {
      %a_tile = xegpu.load_nd %a_desc[%row, %step] : !xegpu.tensor_desc<32x32xf16, #a> -> vector<32x32xf16>
      %b_tile = xegpu.load_nd %b_desc[%step, %col] : !xegpu.tensor_desc<32x32xf16, #b> -> vector<32x32xf16>
      %next = xegpu.dpas %a_tile, %b_tile, %acc : vector<32x32xf16>, vector<32x32xf16>, vector<32x32xf32> -> vector<32x32xf32>
      scf.yield %next : vector<32x32xf32>
    }
    xegpu.store_nd %sums, %c_desc[%row, %col] : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32, #c>
    gpu.return
  }
}
