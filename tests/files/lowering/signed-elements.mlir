// `arith.constant` gives no `si` or `ui` scalar, so the zero of a masked access needs a cast.
// RUN: laneflow compile %s --target pvc --emit mlir | mlir-opt
// RUN: laneflow compile %s --target sm_80 --emit mlir | mlir-opt
// RUN: laneflow check %s --target pvc
// RUN: laneflow check %s --target sm_80

gpu.module @kernels {
  gpu.func @copies(%from: memref<100xsi8>, %to: memref<100xsi8>, %surface: memref<9x33xui8>) kernel {
    %offsets = vector.step : vector<24xindex>
    %mask = vector.constant_mask [20] : vector<24xi1>
    %0 = xegpu.load %from[%offsets], %mask : memref<100xsi8>, vector<24xindex>, vector<24xi1> -> vector<24xsi8>
    xegpu.store %0, %to[%offsets], %mask : vector<24xsi8>, memref<100xsi8>, vector<24xindex>, vector<24xi1>
    %block = xegpu.create_nd_tdesc %surface : memref<9x33xui8> -> !xegpu.tensor_desc<8x32xui8>
    %1 = xegpu.load_nd %block[4, 4] : !xegpu.tensor_desc<8x32xui8> -> vector<8x32xui8>
    xegpu.store_nd %1, %block[0, 0] : vector<8x32xui8>, !xegpu.tensor_desc<8x32xui8>
    gpu.return
  }
}
