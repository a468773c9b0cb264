// A private buffer that tile code accesses is one buffer for its subgroup, or in workgroup code for its workgroup.
// RUN: sed '/^\/\/ -----/,$d' %s > %t.mlir
// RUN: laneflow check %t.mlir --target pvc
// RUN: laneflow check %t.mlir --target sm_80
// RUN: laneflow compile %t.mlir --target pvc --emit mlir | FileCheck %s
// RUN: sed -n '/^\/\/ MIXED/,/^}/p' %s | not laneflow compile - --target pvc 2>&1 | FileCheck %s --check-prefix=MIXED
// RUN: sed -n '/^\/\/ LANE/,/^}/p' %s | not laneflow compile - --target pvc 2>&1 | FileCheck %s --check-prefix=LANE

!row = vector<32xi32>
!offsets = vector<32xindex>
!mask = vector<32xi1>
!rows = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [8, 16]>>
!columns = !xegpu.tensor_desc<16x16xf32, #xegpu.layout<sg_layout = [1, 2], sg_data = [16, 8]>>
!block = !xegpu.tensor_desc<8x16xf32>
gpu.module @kernels {
  func.func @reverse(%from: memref<32xi32>, %to: memref<32xi32>) {
    %all = arith.constant dense<true> : !mask
    %last = arith.constant dense<31> : !offsets
    %forward = vector.step : !offsets
    %backward = arith.subi %last, %forward : !offsets
    %numbers = xegpu.load %from[%forward], %all : memref<32xi32>, !offsets, !mask -> !row
    xegpu.store %numbers, %to[%backward], %all : !row, memref<32xi32>, !offsets, !mask
    return
  }

  // With no block size, there is room for the most subgroups that a block can have.
  // CHECK-LABEL: @through_a_helper
  // CHECK: memref.alloca() {{.*}}memref<8192xi8, 3>
  gpu.func @through_a_helper(%x: memref<32xi32>, %y: memref<32xi32>) kernel {
    %c3 = arith.constant 3 : index
    %seven = arith.constant 7 : i32
    %scratch = memref.alloca() : memref<32xi32>
    func.call @reverse(%x, %scratch) : (memref<32xi32>, memref<32xi32>) -> ()
    memref.store %seven, %scratch[%c3] : memref<32xi32>
    func.call @reverse(%scratch, %y) : (memref<32xi32>, memref<32xi32>) -> ()
    gpu.return
  }

  // CHECK-LABEL: @one_for_each_subgroup
  // CHECK: memref.alloca() {{.*}}memref<3072xi8, 3>
  gpu.func @one_for_each_subgroup(%x: memref<24x16xf32>) private(%scratch: memref<16x16xf32, #gpu.address_space<private>>)
      kernel attributes {known_block_size = array<i32: 48, 1, 1>} {
    %c8 = arith.constant 8 : index
    %id = gpu.subgroup_id : index
    %row = arith.muli %id, %c8 : index
    %outer = xegpu.create_nd_tdesc %x : memref<24x16xf32> -> !block
    %inner = xegpu.create_nd_tdesc %scratch : memref<16x16xf32, #gpu.address_space<private>> -> !block
    %tile = xegpu.load_nd %outer[%row, 0] : !block -> vector<8x16xf32>
    xegpu.store_nd %tile, %inner[0, 0] : vector<8x16xf32>, !block
    xegpu.store_nd %tile, %inner[8, 0] : vector<8x16xf32>, !block
    %rotated = xegpu.load_nd %inner[3, 1] : !block -> vector<8x16xf32>
    xegpu.store_nd %rotated, %outer[%row, 0] : vector<8x16xf32>, !block
    gpu.return
  }

  // CHECK-LABEL: @one_for_the_workgroup
  // CHECK: memref.alloca() {{.*}}memref<1024xi8, 3>
  gpu.func @one_for_the_workgroup(%x: memref<16x16xf32>, %y: memref<16x16xf32>) kernel {
    %scratch = memref.alloca() : memref<16x16xf32>
    %from = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !rows
    %in = xegpu.create_nd_tdesc %scratch : memref<16x16xf32> -> !rows
    %out = xegpu.create_nd_tdesc %scratch : memref<16x16xf32> -> !columns
    %to = xegpu.create_nd_tdesc %y : memref<16x16xf32> -> !columns
    %tile = xegpu.load_nd %from[0, 0] : !rows -> vector<16x16xf32>
    xegpu.store_nd %tile, %in[0, 0] : vector<16x16xf32>, !rows
    %same = xegpu.load_nd %out[0, 0] : !columns -> vector<16x16xf32>
    xegpu.store_nd %same, %to[0, 0] : vector<16x16xf32>, !columns
    gpu.return
  }

  // One lane runs the atomic, and all must see what it did.
  gpu.func @scalar_atomic(%x: memref<16xi32>, %step: i32) kernel {
    %counter = memref.alloca() : memref<i32>
    memref.store %step, %counter[] : memref<i32>
    %old = memref.atomic_rmw addi %step, %counter[] : (i32, memref<i32>) -> i32
    %new = memref.load %counter[] : memref<i32>
    %tile = vector.broadcast %new : i32 to vector<16xi32>
    %desc = xegpu.create_nd_tdesc %x : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    xegpu.store_nd %tile, %desc[0] : vector<16xi32>, !xegpu.tensor_desc<16xi32>
    gpu.return
  }

  // CHECK-LABEL: @views_at_run_time
  gpu.func @views_at_run_time(%x: memref<16x16xf32>) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %scratch = memref.alloca() : memref<16x16xf32>
    %outer = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !block
    scf.for %row = %c0 to %c16 step %c8 {
      %half = memref.subview %scratch[%row, 0] [8, 16] [1, 1] : memref<16x16xf32> to memref<8x16xf32, strided<[16, 1], offset: ?>>
      %inner = xegpu.create_nd_tdesc %half : memref<8x16xf32, strided<[16, 1], offset: ?>> -> !block
      %tile = xegpu.load_nd %outer[%row, 0] : !block -> vector<8x16xf32>
      xegpu.store_nd %tile, %inner[0, 0] : vector<8x16xf32>, !block
    }
    %whole = xegpu.create_nd_tdesc %scratch : memref<16x16xf32> -> !block
    %middle = xegpu.load_nd %whole[4, 0] : !block -> vector<8x16xf32>
    xegpu.store_nd %middle, %outer[0, 0] : vector<8x16xf32>, !block
    gpu.return
  }
}

// -----

// MIXED: error: this may be a private buffer or other memory, but tile code shares that buffer among its lanes
gpu.module @kernels {
  gpu.func @mixed(%x: memref<16xi32>, %is_own: i1) kernel {
    %ones = arith.constant dense<1> : vector<16xi32>
    %scratch = memref.alloca() : memref<16xi32>
    %chosen = arith.select %is_own, %scratch, %x : memref<16xi32>
    %desc = xegpu.create_nd_tdesc %chosen : memref<16xi32> -> !xegpu.tensor_desc<16xi32>
    xegpu.store_nd %ones, %desc[0] : vector<16xi32>, !xegpu.tensor_desc<16xi32>
    gpu.return
  }
}

// LANE: error: `xegpu.store` cannot reach a lane's private memory
gpu.module @kernels {
  gpu.func @lane_code(%x: i32) kernel {
    %true = arith.constant true
    %lane = gpu.lane_id
    %scratch = memref.alloca() : memref<16xi32>
    xegpu.store %x, %scratch[%lane], %true : i32, memref<16xi32>, index, i1
    gpu.return
  }
}
