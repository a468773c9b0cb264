// Tile code gets whole subgroups, and workgroup code those that its layouts need, however the kernel is spelt.
// RUN: laneflow check %s --target pvc
// RUN: laneflow check %s --target sm_80
// RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s -D#LANES=16
// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s -D#LANES=32
// RUN: sed 's|// ONLY IF IT TELLS LANES APART: ||' %s | not laneflow compile - --target pvc --emit mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PARTIAL

// CHECK: @one_thread{{.*}}known_block_size = array<i32: [[#LANES]], 1, 1>
// CHECK: @other_spelling{{.*}}gpu.known_block_size = array<i32: [[#mul(LANES, 4)]], 1, 1>
// CHECK: @transposes{{.*}}gpu.known_block_size = array<i32: [[#mul(LANES, 4)]], 1, 1>
// PARTIAL: has a block of 1 threads, but its XeGPU ops need whole subgroups
!desc = !xegpu.tensor_desc<32x32xf32>
!tile = vector<32x32xf32>
#rows = #xegpu.layout<sg_layout = [4, 1], sg_data = [8, 32]>
gpu.module @kernels {
  gpu.func @one_thread(%x: memref<32x32xf32>, %ids: memref<16xindex>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %desc = xegpu.create_nd_tdesc %x : memref<32x32xf32> -> !desc
    %old = xegpu.load_nd %desc[0, 0] : !desc -> !tile
    %new = arith.negf %old : !tile
    xegpu.store_nd %new, %desc[0, 0] : !tile, !desc
    // ONLY IF IT TELLS LANES APART: %id = gpu.thread_id x
    // ONLY IF IT TELLS LANES APART: memref.store %id, %ids[%id] : memref<16xindex>
    gpu.return
  }
  func.func @other_spelling(%x: memref<32x32xf32>) attributes {gpu.kernel, gpu.known_block_size = array<i32: 64, 1, 1>} {
    %desc = xegpu.create_nd_tdesc %x : memref<32x32xf32> -> !desc
    %old = xegpu.load_nd %desc[0, 0] <{layout = #rows}> : !desc -> !tile
    %new = arith.negf %old : !tile
    xegpu.store_nd %new, %desc[0, 0] : !tile, !desc
    return
  }
  // This needs shared memory, of which a `func.func` can have no attribution.
  func.func @transposes(%x: memref<32x32xf32>) attributes {gpu.kernel} {
    %desc = xegpu.create_nd_tdesc %x : memref<32x32xf32> -> !desc
    %old = xegpu.load_nd %desc[0, 0] <{layout = #rows}> : !desc -> !tile
    %new = vector.transpose %old, [1, 0] : !tile to !tile
    xegpu.store_nd %new, %desc[0, 0] <{layout = #rows}> : !tile, !desc
    return
  }
}
