// The passes that have `mlir-opt`'s names give code that is right, in ops that `mlir-opt` reads.
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-wg-to-sg-distribute | mlir-opt -o %t.subgroups
// RUN: FileCheck %s --check-prefix=SPLIT < %t.subgroups
// RUN: laneflow check %s --target sm_80 --against %t.subgroups --trials 0
// RUN: laneflow opt %t.subgroups --xegpu-subgroup-distribute | mlir-opt -o %t.lanes
// RUN: FileCheck %s --check-prefix=LANES < %t.lanes
// RUN: laneflow opt %t.lanes --xegpu-legalize --convert-xegpu-to-nvvm -o %t.nvidia
// RUN: laneflow check %s --target sm_80 --against %t.nvidia --trials 0

// The check can fail: the same code without its barriers among lanes has races.
// RUN: grep -v 'bar.warp.sync\|memory.barrier' %t.nvidia > %t.racy
// RUN: not laneflow check %s --target sm_80 --against %t.racy --trials 0 2>&1 | FileCheck %s --check-prefix=RACY

// RUN: laneflow opt %s --xegpu-wg-to-sg-distribute --xegpu-subgroup-distribute | mlir-opt -o %t.intel
// RUN: FileCheck %s --check-prefix=INTEL < %t.intel
// RUN: laneflow check %s --target pvc --against %t.intel --trials 0

// RACY: race

!offsets = vector<32xindex>
!mask = vector<32xi1>
#halves = #xegpu.layout<sg_layout = [2], sg_data = [32]>
gpu.module @kernels {
  // LANES-LABEL: @rotate
  // LANES: xegpu.load
  // LANES: xegpu.fence
  // LANES: xegpu.store
  gpu.func @rotate(%x: memref<33xi32>) kernel {
    %all = arith.constant dense<true> : !mask
    %ones = arith.constant dense<1> : !offsets
    %from = vector.step : !offsets
    %to = arith.addi %from, %ones : !offsets
    %numbers = xegpu.load %x[%from], %all : memref<33xi32>, !offsets, !mask -> vector<32xi32>
    xegpu.store %numbers, %x[%to], %all : vector<32xi32>, memref<33xi32>, !offsets, !mask
    gpu.return
  }

  // Subgroup code counts Intel's lanes, and a private tile is the whole workgroup's.
  // SPLIT-LABEL: @through_private
  // SPLIT-SAME: known_block_size = array<i32: 32, 1, 1>
  // SPLIT: memref.alloca() {{.*}}xi8, 3>
  // LANES-LABEL: @through_private
  // LANES-SAME: known_block_size = array<i32: 64, 1, 1>
  gpu.func @through_private(%x: memref<64xi32>) kernel {
    %buffer = memref.alloca() : memref<65xi32>
    %outer = xegpu.create_nd_tdesc %x : memref<64xi32> -> !xegpu.tensor_desc<64xi32, #halves>
    %inner = xegpu.create_nd_tdesc %buffer : memref<65xi32> -> !xegpu.tensor_desc<64xi32, #halves>
    %tile = xegpu.load_nd %outer[0] : !xegpu.tensor_desc<64xi32, #halves> -> vector<64xi32>
    xegpu.store_nd %tile, %inner[0] : vector<64xi32>, !xegpu.tensor_desc<64xi32, #halves>
    xegpu.store_nd %tile, %inner[1] : vector<64xi32>, !xegpu.tensor_desc<64xi32, #halves>
    %moved = xegpu.load_nd %inner[0] : !xegpu.tensor_desc<64xi32, #halves> -> vector<64xi32>
    xegpu.store_nd %moved, %outer[0] : vector<64xi32>, !xegpu.tensor_desc<64xi32, #halves>
    gpu.return
  }

  // Block instructions are in order without fences.
  // INTEL-LABEL: @by_blocks
  // INTEL-NOT: xegpu.fence
  // INTEL: gpu.return
  gpu.func @by_blocks(%x: memref<9x16xi32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<9x16xi32> -> !xegpu.tensor_desc<8x16xi32>
    %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<8x16xi32> -> vector<8x16xi32>
    xegpu.store_nd %tile, %desc[1, 0] : vector<8x16xi32>, !xegpu.tensor_desc<8x16xi32>
    gpu.return
  }

  // No block instruction has rows this short.
  // INTEL-LABEL: @by_lanes
  // INTEL: xegpu.load_nd
  // INTEL: xegpu.fence
  // INTEL: xegpu.store_nd
  gpu.func @by_lanes(%x: memref<9x4xi32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<9x4xi32> -> !xegpu.tensor_desc<8x4xi32>
    %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<8x4xi32> -> vector<8x4xi32>
    xegpu.store_nd %tile, %desc[1, 0] : vector<8x4xi32>, !xegpu.tensor_desc<8x4xi32>
    gpu.return
  }
}
