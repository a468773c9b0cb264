// No barrier stands where only some subgroups come, and what a subgroup does there it does for itself.
// RUN: laneflow opt %s --split-input-file --verify-diagnostics --xegpu-wg-to-sg-distribute \
// RUN:   | FileCheck %s --implicit-check-not=gpu.barrier
// RUN: sed '/^\/\/ -----/,$d' %s > %t.mlir
// RUN: laneflow check %t.mlir --target pvc
// RUN: laneflow check %t.mlir --target sm_80

!desc = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>>
!tile = vector<16x16xf32>
gpu.module @kernels {
  // CHECK-LABEL: @elected
  // CHECK: store_nd
  // CHECK: gpu.barrier
  // CHECK-NEXT: scf.if
  // CHECK: memref.store
  // CHECK: gpu.barrier
  // CHECK-NEXT: memref.atomic_rmw
  gpu.func @elected(%x: memref<16x16xf32>, %sum: memref<1xf32>, %counts: memref<4xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32
    %desc = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !desc
    %tile = xegpu.load_nd %desc[0, 0] : !desc -> !tile
    %negated = arith.negf %tile : !tile
    xegpu.store_nd %negated, %desc[0, 0] : !tile, !desc
    %id = gpu.subgroup_id : index
    %is_second = arith.cmpi eq, %id, %c1 : index
    scf.if %is_second {
      %others = memref.load %x[%c0, %c1] : memref<16x16xf32>
      %old = memref.load %sum[%c0] : memref<1xf32>
      %new = arith.addf %old, %others : f32
      %0 = memref.atomic_rmw addi %one, %counts[%c2] : (i32, memref<4xi32>) -> i32
      memref.store %new, %sum[%c0] : memref<1xf32>
    }
    %each = memref.atomic_rmw addi %one, %counts[%id] : (i32, memref<4xi32>) -> i32
    gpu.return
  }
}

// -----

!desc = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>>
gpu.module @kernels {
  // CHECK-LABEL: @all_take_the_branch
  // CHECK: scf.if
  // CHECK: gpu.barrier
  // An atomic on which all subgroups agree is run by the first alone.
  // CHECK: gpu.barrier
  // CHECK: %[[FIRST:.*]] = arith.cmpi eq
  // CHECK-NEXT: scf.if %[[FIRST]]
  // CHECK-NEXT: memref.atomic_rmw
  gpu.func @all_take_the_branch(%x: memref<24x16xf32>, %count: memref<i32>) kernel {
    %one = arith.constant 1 : i32
    %c2 = arith.constant 2 : index
    %desc = xegpu.create_nd_tdesc %x : memref<24x16xf32> -> !desc
    %id = gpu.subgroup_id : index
    %exists = arith.cmpi ult, %id, %c2 : index
    scf.if %exists {
      %tile = xegpu.load_nd %desc[0, 0] : !desc -> vector<16x16xf32>
      xegpu.store_nd %tile, %desc[8, 0] : vector<16x16xf32>, !desc
    }
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}

// -----

!desc = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>>
gpu.module @kernels {
  gpu.func @some_may_not(%x: memref<24x16xf32>, %active: index) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<24x16xf32> -> !desc
    %id = gpu.subgroup_id : index
    %is_active = arith.cmpi ult, %id, %active : index
    scf.if %is_active {
      %tile = xegpu.load_nd %desc[0, 0] : !desc -> vector<16x16xf32>
      // expected-error @below {{must wait for an earlier access of the same buffer, but not every subgroup may get here}}
      xegpu.store_nd %tile, %desc[8, 0] : vector<16x16xf32>, !desc
    }
    gpu.return
  }
}

// -----

!desc = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>>
gpu.module @kernels {
  gpu.func @exchange_would_hang(%x: memref<16x16xf32>, %sum: memref<f32>) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %desc = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !desc
    %tile = xegpu.load_nd %desc[0, 0] : !desc -> vector<16x16xf32>
    %id = gpu.subgroup_id : index
    %is_first = arith.cmpi eq, %id, %c0 : index
    // expected-note @below {{subgroups may go different ways here}}
    scf.if %is_first {
      // expected-error @below {{this tile must move between subgroups, but not all of them may get here}}
      %total = vector.multi_reduction <add>, %tile, %zero [0, 1] : vector<16x16xf32> to f32
      memref.store %total, %sum[] : memref<f32>
    }
    gpu.return
  }
}
