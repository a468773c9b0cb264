// RUN: not laneflow compile %s --target sm_80 2>&1 | FileCheck %s

llvm.func @k() attributes {nvvm.kernel} {
  // CHECK: fatal-error.mlir:[[@LINE+1]]:3: error: LLVM cannot compile this
  llvm.call_intrinsic "llvm.nvvm.wgmma.fence.sync.aligned"() : () -> ()
  llvm.return
}
