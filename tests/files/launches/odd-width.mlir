// RUN: laneflow check %s --target pvc --grid 3 random random 33
// RUN: laneflow check %s --target sm_80 --grid 3 random random 33

// out = transpose(in[:, :n]) with n = 33 at run time.
// Column 32 must arrive in row 32 of the result.
gpu.module @kernels {
  gpu.func @odd_width_slice(%in: memref<16x64xf16>, %out: memref<48x32xf16>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %x = gpu.block_id x
    %col = arith.muli %x, %c16 : index
    %from = xegpu.create_nd_tdesc %in, shape: [16, %n], strides: [64, 1] : memref<16x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %to = xegpu.create_nd_tdesc %out : memref<48x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %tile = xegpu.load_nd %from[%c0, %col] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %flipped = vector.transpose %tile, [1, 0] : vector<16x16xf16> to vector<16x16xf16>
    xegpu.store_nd %flipped, %to[%col, %c0] : vector<16x16xf16>, !xegpu.tensor_desc<16x16xf16>
    gpu.return
  }
}
