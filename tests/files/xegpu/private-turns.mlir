// RUN: laneflow check %s --target pvc --subgroups 19 random:608x32 random:608x32
// RUN: laneflow check %s --target sm_80 --subgroups 19 random:608x32 random:608x32
// RUN: laneflow compile %s --target pvc --manifest %t -o %t.spv && FileCheck %s < %t

// Each subgroup shifts its tile by a row through a buffer of 4 KiB. Those of 64 subgroups would not fit, so eight run at
// a time.
// CHECK: "shared_memory_bytes": 32768
!tile = !xegpu.tensor_desc<32x32xf32>
gpu.module @m {
  gpu.func @shift(%in: memref<?x32xf32>, %out: memref<?x32xf32>) kernel {
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    %buffer = memref.alloca() : memref<32x32xf32>
    %id = gpu.subgroup_id : index
    %row = arith.muli %id, %c32 : index
    %from = xegpu.create_nd_tdesc %in : memref<?x32xf32> -> !tile
    %own = xegpu.create_nd_tdesc %buffer : memref<32x32xf32> -> !tile
    %tile = xegpu.load_nd %from[%row, 0] : !tile -> vector<32x32xf32>
    xegpu.store_nd %tile, %own[0, 0] : vector<32x32xf32>, !tile
    %is_idle = arith.cmpi eq, %id, %c3 : index
    cf.cond_br %is_idle, ^idle, ^store
  ^idle:
    gpu.return
  ^store:
    %shifted = xegpu.load_nd %own[1, 0] : !tile -> vector<32x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<?x32xf32> -> !tile
    xegpu.store_nd %shifted, %to[%row, 0] : vector<32x32xf32>, !tile
    gpu.return
  }
}
