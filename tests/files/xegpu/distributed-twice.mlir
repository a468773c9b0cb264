// Every lane holds this tile whole, so its lane code reads as tile code. Its block size is still converted only once.
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-subgroup-distribute -o %t
// RUN: mlir-opt %t > /dev/null
// RUN: laneflow check %s --against %t --target sm_80 --trials 0
// RUN: laneflow opt %t --xegpu-subgroup-distribute | FileCheck %s
// RUN: not laneflow compile %t --target pvc -o %t.spv 2>&1 | FileCheck %s --check-prefix=INTEL
// CHECK: known_block_size = array<i32: 64, 1, 1>
// INTEL: has been distributed for other lanes than this target's 16

gpu.module @m {
  gpu.func @k(%a: memref<64xi32>, %b: memref<64xi32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c3 = arith.constant 3 : index
    %id = gpu.subgroup_id : index
    %pos = arith.muli %id, %c3 : index
    %d = xegpu.create_nd_tdesc %a : memref<64xi32> -> !xegpu.tensor_desc<3xi32>
    %t = xegpu.load_nd %d[%pos] : !xegpu.tensor_desc<3xi32> -> vector<3xi32>
    %r = arith.addi %t, %t : vector<3xi32>
    xegpu.store_nd %r, %d[%pos] : vector<3xi32>, !xegpu.tensor_desc<3xi32>
    gpu.return
  }
}
