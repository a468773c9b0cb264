// RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s

// Host code is dropped before any pass would need to understand it.
// CHECK: gpu.func @idle
func.func private @callee()
func.func @host() {
  "func.call"() <{callee = @callee, newer}> : () -> ()
  return
}
gpu.module @m {
  gpu.func @idle() kernel {
    gpu.return
  }
}
