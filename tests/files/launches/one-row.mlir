// RUN: laneflow check %s --target pvc random 101
// RUN: laneflow check %s --target sm_80 random 101

// Fills one dense row of %n numbers, with n = 101 at run time. Every address is aligned, so a card reports no fault.
// What follows the row must stay as it is.
gpu.module @kernels {
  gpu.func @one_row_store(%out: memref<1x128xf32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %ones = arith.constant dense<1.0> : vector<8x128xf32>
    %to = xegpu.create_nd_tdesc %out, shape: [1, %n], strides: [%n, 1] : memref<1x128xf32> -> !xegpu.tensor_desc<8x128xf32>
    xegpu.store_nd %ones, %to[%c0, %c0] : vector<8x128xf32>, !xegpu.tensor_desc<8x128xf32>
    gpu.return
  }
}
