// A flattened tile has two digits along its one dimension, which no XeGPU attribute can say.

// RUN: laneflow opt %s --xegpu-propagate-layout -o %t
// RUN: FileCheck %s --check-prefix=TEXT < %t
// RUN: mlir-opt %t -o /dev/null
// RUN: laneflow check %t --target pvc
// RUN: laneflow check %s --target pvc
// RUN: laneflow check %s --target sm_80
// RUN: laneflow analyze %s --analysis layouts | FileCheck %s --check-prefix=PLAN
// RUN: laneflow opt %s --xegpu-subgroup-distribute | FileCheck %s --implicit-check-not=gpu.shuffle

#squares = #xegpu.layout<lane_layout = [4, 4], lane_data = [1, 2]>

gpu.module @m {
  // TEXT: arith.addf %{{[0-9]+}}, %{{[0-9]+}} : vector<256xf32>
  // PLAN: %sum{{.*}}4 along dim 0 by 2, 4 along dim 0 by 16
  // CHECK: arith.addf {{.*}} : vector<16xf32>
  gpu.func @add_positions(%a: memref<16x16xf32>) kernel {
    %desc = xegpu.create_nd_tdesc %a : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32, #squares>
    %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<16x16xf32, #squares> -> vector<16x16xf32>
    %flat = vector.shape_cast %tile : vector<16x16xf32> to vector<256xf32>
    %step = vector.step : vector<256xindex>
    %ints = arith.index_cast %step : vector<256xindex> to vector<256xi32>
    %positions = arith.sitofp %ints : vector<256xi32> to vector<256xf32>
    %sum = arith.addf %flat, %positions : vector<256xf32>
    %folded = vector.shape_cast %sum : vector<256xf32> to vector<16x16xf32>
    xegpu.store_nd %folded, %desc[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32, #squares>
    gpu.return
  }
}
