// Gathers, scatters and scattered prefetches are cut along their offsets, and keep their results.
// RUN: laneflow opt %s --xegpu-blocking > %t
// RUN: mlir-opt %t | FileCheck %s
// RUN: laneflow run %s --kernel pairs random zeros
// RUN: laneflow run %t --kernel pairs random zeros && cmp y.out.npy arg1.out.npy
// RUN: grep -v xegpu.prefetch %t | laneflow check - --kernel pairs --target pvc

!rows = !xegpu.tensor_desc<32xi32, #xegpu.scatter_tdesc_attr<>, #xegpu.layout<inst_data = [16]>>
#pairs = #xegpu.layout<inst_data = [16, 2]>
gpu.module @kernels {
  // An address has no element type, so the prefetch must say what its offsets count.
  // CHECK-LABEL: @warm
  // CHECK-COUNT-2: xegpu.prefetch {{.*}} <{offset_align_byte = 4 : i64}> : ui64, vector<16xindex>
  gpu.func @warm(%table: ui64) kernel {
    %at = vector.step : vector<32xindex>
    %rows = xegpu.create_tdesc %table, %at : ui64, vector<32xindex> -> !rows
    xegpu.prefetch %rows : !rows
    gpu.return
  }

  // CHECK-LABEL: @pairs
  // CHECK-COUNT-2: xegpu.load {{.*}} -> vector<16x2xf32>
  // CHECK-COUNT-2: xegpu.store {{.*}} : vector<16x2xf32>
  gpu.func @pairs(%x: memref<64xf32>, %y: memref<64xf32>) kernel {
    %step = vector.step : vector<32xindex>
    %at = arith.addi %step, %step : vector<32xindex>
    %all = arith.constant dense<true> : vector<32xi1>
    %tile = xegpu.load %x[%at], %all <{chunk_size = 2, layout = #pairs}> : memref<64xf32>, vector<32xindex>, vector<32xi1> -> vector<32x2xf32>
    %square = arith.mulf %tile, %tile : vector<32x2xf32>
    xegpu.store %square, %y[%at], %all <{chunk_size = 2, layout = #pairs}> : vector<32x2xf32>, memref<64xf32>, vector<32xindex>, vector<32xi1>
    gpu.return
  }
}
