// RUN: laneflow compile %s --target sm_90 | FileCheck %s -DVERSION=8.6
// RUN: laneflow compile %s --target sm_120a | FileCheck %s -DVERSION=8.7
// RUN: laneflow compile %s --target sm_90 --ptx-version 9.0 | FileCheck %s -DVERSION=9.0
// CHECK: .version [[VERSION]]

// This stands in for the ptxas of CUDA 12.4.
// RUN: printf '#!/bin/sh\necho "Unsupported .version 99.9; current version is \\0478.4\\047" >&2; exit 1' > ptxas; chmod +x ptxas
// RUN: not laneflow compile %s --target sm_90 --emit cubin --ptxas ./ptxas 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not laneflow compile %s --target sm_110 --emit cubin --ptxas ./ptxas 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: sm_110 needs PTX 9.0, but `./ptxas` reads only up to 8.4
// CHIP: help: {{.*}} CUDA 13.0 or later

llvm.func @k(%from: !llvm.ptr<1>, %address: i32) attributes {nvvm.kernel} {
  %to = llvm.inttoptr %address : i32 to !llvm.ptr<3>
  nvvm.cp.async.bulk.commit.group
  // OLD: versions.mlir:[[@LINE+2]]:3: error: `nvvm.cp.async.bulk.shared.cluster.global` needs PTX 8.6, but `./ptxas` reads only up to 8.4
  // OLD: help: {{.*}} CUDA 12.8 or later
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %to, %address : !llvm.ptr<3>, <1>
  llvm.return
}
