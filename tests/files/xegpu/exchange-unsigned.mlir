// `arith` cannot cast integers that have a sign, so they move between subgroups as they are.
// RUN: laneflow check %s --target pvc | FileCheck %s
// RUN: laneflow check %s --target sm_80 | FileCheck %s

// CHECK: passed
#rows = #xegpu.layout<sg_layout = [2, 1], sg_data = [16, 32]>
#columns = #xegpu.layout<sg_layout = [1, 2], sg_data = [32, 16]>
!desc = !xegpu.tensor_desc<32x32xui32>
gpu.module @m {
  gpu.func @k(%x: memref<64x32xui32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<64x32xui32> -> !desc
    %tile = xegpu.load_nd %desc[0, 0] <{layout = #rows}> : !desc -> vector<32x32xui32>
    xegpu.store_nd %tile, %desc[32, 0] <{layout = #columns}> : vector<32x32xui32>, !desc
    gpu.return
  }
}
