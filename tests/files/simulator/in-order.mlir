// Tile code is in order whatever the kind of each access, and its block size counts Intel's lanes on either target.
// Lanes that leave a loop of branches at different times meet again for the barrier, and so do lanes that go round
// it by different ways.
// RUN: laneflow check %s --target pvc | FileCheck %s
// RUN: laneflow check %s --target sm_80 | FileCheck %s
// CHECK: passed: @tiles {{.*}} --subgroups 2)
// CHECK: passed: @branches
// CHECK: passed: @two_ways_round
gpu.module @kernels {
  gpu.func @tiles(%x: memref<32xf32>, %y: memref<2xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %subgroup = gpu.subgroup_id : index
    %first = affine.apply affine_map<(s) -> (s * 16)>(%subgroup)
    %desc = xegpu.create_nd_tdesc %x : memref<32xf32> -> !xegpu.tensor_desc<16xf32>
    %tile = xegpu.load_nd %desc[%first] : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
    %square = arith.mulf %tile, %tile : vector<16xf32>
    xegpu.store_nd %square, %desc[%first] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    %element = memref.load %x[%first] : memref<32xf32>
    memref.store %element, %y[%subgroup] : memref<2xf32>
    gpu.return
  }

  gpu.func @branches(%x: memref<32xindex>) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %lane = gpu.lane_id
    cf.br ^head(%zero, %one, %zero : index, index, index)
  ^done:
    gpu.barrier
    memref.store %a, %x[%lane] : memref<32xindex>
    gpu.return
  ^head(%a: index, %b: index, %i: index):
    %is_done = arith.cmpi eq, %i, %lane : index
    cf.cond_br %is_done, ^done, ^next
  ^next:
    %sum = arith.addi %a, %b : index
    %j = arith.addi %i, %one : index
    cf.br ^head(%b, %sum, %j : index, index, index)
  }

  gpu.func @two_ways_round(%x: memref<32xindex>) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %three = arith.constant 3 : index
    %lane = gpu.lane_id
    cf.br ^head(%zero : index)
  ^head(%i: index):
    gpu.barrier
    %j = arith.addi %i, %one : index
    %is_done = arith.cmpi eq, %i, %three : index
    cf.cond_br %is_done, ^done, ^choose
  ^choose:
    %is_chosen = arith.cmpi eq, %i, %lane : index
    cf.cond_br %is_chosen, ^mark, ^head(%j : index)
  ^mark:
    memref.store %j, %x[%lane] : memref<32xindex>
    cf.br ^head(%j : index)
  ^done:
    gpu.return
  }
}
