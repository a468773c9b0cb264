#rows = #xegpu.layout<sg_layout = [4, 2], sg_data = [32, 64]>
#columns = #xegpu.layout<sg_layout = [1, 8], sg_data = [128, 16]>
gpu.module @kernels {
  gpu.func @redeal(%x: memref<128x128xf32>, %y: memref<128x128xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<128x128xf32> -> !xegpu.tensor_desc<128x128xf32, #rows>
    %to = xegpu.create_nd_tdesc %y : memref<128x128xf32> -> !xegpu.tensor_desc<128x128xf32, #columns>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<128x128xf32, #rows> -> vector<128x128xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<128x128xf32>, !xegpu.tensor_desc<128x128xf32, #columns>
    gpu.return
  }
}

// RUN: laneflow analyze %s --analysis layouts | FileCheck %s
// CHECK: %tile: 2 along dim 1 by 64, 4 along dim 0 by 32; 2048 to a subgroup
// CHECK: `xegpu.store_nd` on line 8 gets 8 along dim 1 by 16 through shared memory, at cost 65536
// CHECK-NEXT: the subgroup that holds each 32x64 block:
// CHECK-NEXT: rows 0-31 0 1
// CHECK-NEXT: rows 32-63 2 3
