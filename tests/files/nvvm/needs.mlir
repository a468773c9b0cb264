// RUN: laneflow compile %s --target sm_100a --emit mlir | mlir-opt
// RUN: not laneflow compile %s --target sm_80 --emit mlir 2>&1 | FileCheck %s --check-prefix=CLUSTER
// RUN: not laneflow compile %s --target sm_90a --emit mlir 2>&1 | FileCheck %s --check-prefix=FAMILY
// RUN: not laneflow compile %s --target sm_100f --emit mlir 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: not laneflow compile %s --target sm_100a --emit mlir --ptx-version 8.7 2>&1 | FileCheck %s --check-prefix=ASKED
// RUN: not laneflow compile %s --target pvc 2>&1 | FileCheck %s --check-prefix=INTEL
// INTEL: error: `nvvm.tcgen05.fence` is for NVIDIA's chips, and pvc is not one

// CLUSTER: needs.mlir:[[@LINE+2]]:1: error: sm_80 does not have this form of `nvvm.cluster_dim`
// CLUSTER: help: it needs sm_90 or later
llvm.func @k(%address: i32, %a: i64) attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 2, 1, 1>} {
  %d = llvm.inttoptr %address : i32 to !llvm.ptr<6>
  %keep = llvm.mlir.constant(true) : i1
  // FAMILY: needs.mlir:[[@LINE+2]]:3: error: sm_90a does not have this form of `nvvm.tcgen05.fence`
  // FAMILY: help: it needs sm_100f, sm_100a, sm_103f, sm_103a, sm_110f or sm_110a
  nvvm.tcgen05.fence <after>
  // KIND: needs.mlir:[[@LINE+2]]:3: error: sm_100f does not have this form of `nvvm.tcgen05.mma.ws`
  // KIND: help: it needs sm_100a or sm_110a
  nvvm.tcgen05.mma.ws %d, %a, %a, %address, %keep {kind = #nvvm.tcgen05_mma_kind<i8>} : (!llvm.ptr<6>, i64, i64, i32, i1)
  // ASKED: needs.mlir:[[@LINE+1]]:3: error: `nvvm.tcgen05.mma.block_scale` needs PTX 8.8, but version 8.7 was asked for
  nvvm.tcgen05.mma.block_scale %d, %a, %a, %address, %keep, %d, %d {kind = #nvvm.block_scale_kind<mxf4>,
    ctaGroup = #nvvm.cta_group<cta_1>, blockScale = #nvvm.tcgen05_mma_block_scale<block32>}
    : (!llvm.ptr<6>, i64, i64, i32, i1, !llvm.ptr<6>, !llvm.ptr<6>)
  llvm.return
}
