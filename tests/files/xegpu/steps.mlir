// RUN: laneflow opt %s --xegpu-propagate-layout=layout-kind=subgroup | mlir-opt --mlir-print-local-scope | FileCheck %s --check-prefix=INFER
// RUN: laneflow opt %s --xegpu-wg-to-sg-distribute -o %t.subgroup
// RUN: mlir-opt %t.subgroup | FileCheck %s --check-prefix=SPLIT
// RUN: laneflow opt %t.subgroup --xegpu-blocking | mlir-opt | FileCheck %s --check-prefix=BLOCK
// RUN: laneflow opt %t.subgroup --xegpu-wrap-in-warp-op -o %t.warp
// RUN: mlir-opt %t.warp | FileCheck %s --check-prefix=WARP
// RUN: laneflow opt %t.warp --xegpu-subgroup-distribute | mlir-opt | FileCheck %s --check-prefix=LANE
// RUN: laneflow opt %s --xegpu-subgroup-distribute --convert-xegpu-to-xevm | mlir-opt | FileCheck %s --check-prefix=XEVM
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-subgroup-distribute --convert-xegpu-to-nvvm | mlir-opt \
// RUN:   | FileCheck %s --check-prefix=NVVM

// INFER: math.absf {{.*}}sg_layout = [2, 2], sg_data = [16, 16]

// SPLIT: known_block_size = array<i32: 64, 1, 1>
// SPLIT: gpu.subgroup_id
// SPLIT: xegpu.dpas {{.*}} : vector<16x32xf16>, vector<32x16xf16> -> vector<16x16xf32>

// BLOCK-COUNT-4: xegpu.dpas {{.*}} : vector<8x16xf16>, vector<16x16xf16>
// BLOCK-NOT: xegpu.dpas

// WARP: gpu.warp_execute_on_lane_0(%{{.*}})[16]
// WARP: xegpu.dpas {{.*}}layout_a

// LANE-NOT: gpu.warp_execute_on_lane_0
// LANE-COUNT-4: xegpu.dpas {{.*}} : vector<8xf16>, vector<16xf16>
// LANE: math.absf {{.*}} : vector<16xf32>

// XEVM-COUNT-2: xevm.blockload2d
// XEVM-COUNT-4: xevm.mma
// XEVM-NOT: xegpu.

// NVVM-COUNT-4: nvvm.mma.sync
// NVVM-NOT: xegpu.

#a = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 32]>
#b = #xegpu.layout<sg_layout = [2, 2], sg_data = [32, 16]>
#c = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16]>
gpu.module @kernels {
  gpu.func @product(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16, #a>
    %b_desc = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16, #b>
    %c_desc = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #c>
    %left = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<32x32xf16, #a> -> vector<32x32xf16>
    %right = xegpu.load_nd %b_desc[0, 0] : !xegpu.tensor_desc<32x32xf16, #b> -> vector<32x32xf16>
    %sum = xegpu.dpas %left, %right : vector<32x32xf16>, vector<32x32xf16> -> vector<32x32xf32>
    %size = math.absf %sum : vector<32x32xf32>
    xegpu.store_nd %size, %c_desc[0, 0] : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32, #c>
    gpu.return
  }
}
