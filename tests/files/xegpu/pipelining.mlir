// Each pass from tiles to lanes runs alone on the text that the one before has printed, and the code is a compile's.
// RUN: laneflow opt %s --isolate-device-code=chip=sm_80 --optimize-tile-code --xegpu-prepare -o %t.prepared
// RUN: FileCheck %s --check-prefix=PREPARED < %t.prepared
// RUN: laneflow opt %t.prepared --xegpu-prepare | cmp - %t.prepared
// RUN: laneflow opt %t.prepared --xegpu-wg-to-sg-distribute -o %t.split
// RUN: FileCheck %s --check-prefix=SPLIT < %t.split
// RUN: laneflow opt %t.split --xegpu-pipeline -o %t.pipelined
// RUN: FileCheck %s --check-prefix=PIPELINED < %t.pipelined
// RUN: laneflow opt %t.pipelined --mlir-print-op-generic | laneflow opt | cmp - %t.pipelined
// RUN: laneflow opt %t.pipelined --xegpu-subgroup-distribute=atoms -o %t.lanes
// RUN: FileCheck %s --check-prefix=LANES < %t.lanes
// RUN: laneflow opt %t.lanes --xegpu-legalize | laneflow opt --select-instructions | laneflow opt --optimize-lane-code -o %t.end
// RUN: laneflow compile %s --target sm_80 --emit mlir | cmp - %t.end

// A compile can also go on from any of them that is still tile code.
// RUN: laneflow check %s --target sm_80 --against %t.split --trials 2 random:32x80 random:80x32 zeros
// RUN: laneflow check %s --target sm_80 --against %t.pipelined --trials 2 random:32x80 random:80x32 zeros

// Without pipelining, the parts are plain loads.
// RUN: laneflow opt %t.split --xegpu-subgroup-distribute --xegpu-legalize --select-instructions -o %t.direct
// RUN: FileCheck %s --check-prefix=DIRECT --implicit-check-not=cp.async < %t.direct
// RUN: laneflow check %s --target sm_80 --against %t.direct --trials 2 random:32x80 random:80x32 zeros

// RUN: laneflow opt %t.split --xegpu-pipeline=assume-aligned | FileCheck %s --check-prefix=ASSUMED
// RUN: not laneflow compile %t.prepared --target pvc -o %t.spv 2>&1 | FileCheck %s --check-prefix=OTHER

// PREPARED: known_block_size = array<i32: 128, 1, 1>
// PREPARED: laneflow.tile_code lanes 32{{$}}

// SPLIT: laneflow.tile_code lanes 32 ordered
// SPLIT: scf.for %[[K:[a-z0-9]+]] = %
// SPLIT: laneflow.load_part %{{.*}} in [32, 32] at [0, %[[K]]] {{.*}} -> vector<16x32xf16>
// SPLIT: laneflow.load_part %{{.*}} in [32, 32] at [%[[K]], 0] {{.*}} -> vector<32x16xf16>

// PIPELINED: workgroup(%[[RING:.*]] : memref<16384xi8, 3>)
// PIPELINED-COUNT-3: laneflow.commit_copies
// PIPELINED: scf.for
// PIPELINED-NEXT: laneflow.wait_copies 2
// PIPELINED-NEXT: gpu.barrier
// PIPELINED: %[[LEFT:.*]] = laneflow.chunked %{{.*}} swizzled : !xegpu.mem_desc<32x32xf16>
// PIPELINED: xegpu.load_matrix %[[LEFT]]
// PIPELINED: scf.if
// PIPELINED-COUNT-2: laneflow.copy_tile %{{.*}} to %[[RING]][%{{.*}}] if %{{.*}} by 16
// PIPELINED-NEXT: else
// PIPELINED-NEXT: scf.if
// PIPELINED-COUNT-2: laneflow.copy_tile %{{.*}} to %[[RING]][%{{[^ ]*}}] rows {{[a-z]+}} columns {{[a-z]+}} :
// PIPELINED: laneflow.commit_copies
// PIPELINED: laneflow.wait_copies 0

// LANES-NOT: laneflow.tile_code
// LANES: laneflow.copy 16 from %{{.*}} to %{{.*}} filled %
// LANES: laneflow.load_global %{{.*}} : i16
// LANES: laneflow.store_shared
// LANES: laneflow.wait_copies 2
// LANES: laneflow.mma [16, 8, 16] %{{.*}} : vector<8xf16>, vector<4xf16>, vector<4xf32> -> vector<4xf32>
// LANES: laneflow.load_fragments %{{.*}} : vector<8xf16>

// DIRECT: nvvm.mma.sync

// ASSUMED-NOT: else

// OTHER: `laneflow.tile_code` is not for this target's 16 lanes

!factor = !xegpu.tensor_desc<32x32xf16>
!sums = !xegpu.tensor_desc<32x32xf32, #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16]>>
gpu.module @kernels {
  gpu.func @product(%a: memref<32x?xf16>, %b: memref<?x32xf16>, %c: memref<32x32xf32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<32x32xf32>
    %depth = memref.dim %a, %c1 : memref<32x?xf16>
    %a_desc = xegpu.create_nd_tdesc %a : memref<32x?xf16> -> !factor
    %b_desc = xegpu.create_nd_tdesc %b : memref<?x32xf16> -> !factor
    %c_desc = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !sums
    %sums = scf.for %k = %c0 to %depth step %c32 iter_args(%sum = %zero) -> (vector<32x32xf32>) {
      %left = xegpu.load_nd %a_desc[0, %k] : !factor -> vector<32x32xf16>
      %right = xegpu.load_nd %b_desc[%k, 0] : !factor -> vector<32x32xf16>
      %next = xegpu.dpas %left, %right, %sum : vector<32x32xf16>, vector<32x32xf16>, vector<32x32xf32> -> vector<32x32xf32>
      scf.yield %next : vector<32x32xf32>
    }
    xegpu.store_nd %sums, %c_desc[0, 0] : vector<32x32xf32>, !sums
    gpu.return
  }
}
