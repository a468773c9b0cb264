// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s

// A prefetch of many offsets is tile code, though no other op says so.
// CHECK-NOT: xegpu.
// CHECK: prefetch
gpu.module @m {
  gpu.func @warm(%a: memref<64xf32>) kernel {
    %offsets = vector.step : vector<32xindex>
    xegpu.prefetch %a[%offsets] : memref<64xf32>, vector<32xindex>
    gpu.return
  }
}
