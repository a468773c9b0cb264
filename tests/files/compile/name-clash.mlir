// RUN: not laneflow compile %s --target pvc 2>&1 | FileCheck %s

gpu.module @first {
  gpu.func @k() kernel {
    gpu.return
  }
}
gpu.module @second {
  // CHECK: name-clash.mlir:[[#@LINE+2]]:3: error: two device modules define `@k`
  // CHECK: name-clash.mlir:4:3: note: the first is here
  gpu.func @k() kernel {
    gpu.return
  }
}
