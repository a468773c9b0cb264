// RUN: laneflow opt %s --xegpu-subgroup-distribute | mlir-opt | FileCheck %s

// Lane code around a warp op stays, and gets its share of what the region yields.
// CHECK-LABEL: @inside_lane_code
// CHECK-NOT: gpu.warp_execute_on_lane_0
// CHECK: xegpu.load_nd {{.*}} -> vector<8xf32>
// CHECK: math.exp {{.*}} : vector<8xf32>
// CHECK: vector.shape_cast {{.*}} to vector<8x1xf32>
gpu.module @kernels {
  gpu.func @inside_lane_code(%a: memref<8x16xf32>, %out: memref<16xf32>) kernel {
    %lane = gpu.lane_id
    %column = gpu.warp_execute_on_lane_0(%lane)[16] -> (vector<8x1xf32>) {
      %desc = xegpu.create_nd_tdesc %a : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
      %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
      %power = math.exp %tile : vector<8x16xf32>
      gpu.yield %power : vector<8x16xf32>
    }
    %third = vector.extract %column[2, 0] : f32 from vector<8x1xf32>
    memref.store %third, %out[%lane] : memref<16xf32>
    gpu.return
  }
}
