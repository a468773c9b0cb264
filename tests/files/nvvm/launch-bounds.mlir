// RUN: laneflow compile %s --target sm_90 --emit mlir | mlir-opt
// RUN: sed '/^llvm/s/32, 1, 1/32, 1, 1, 1/' %s | not laneflow compile --target sm_90 --emit mlir 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: sed '/^llvm/s/64 : i32/"many"/' %s | not laneflow compile --target sm_90 --emit mlir 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: sed '/^llvm/s/kernel,/kernel, nvvm.blocksareclusters,/' %s | not laneflow compile --target sm_90 --emit mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALONE

// SIZES: :[[@LINE+3]]:1: error: `llvm.func` needs `nvvm.reqntid` to be an `array<i32: ...>` of one to three sizes
// COUNT: :[[@LINE+2]]:1: error: `llvm.func` needs `nvvm.maxnreg` to be an integer
// ALONE: :[[@LINE+1]]:1: error: `llvm.func` needs `nvvm.reqntid` and `nvvm.cluster_dim` with
llvm.func @k() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, nvvm.maxnreg = 64 : i32} {
  llvm.return
}
