// RUN: sed 's/arith.mulf %%own, %%zero/arith.mulf %%zero, %%zero/' %s > %t.mlir
// RUN: not laneflow check %s --target pvc --against %t.mlir 2>&1 | FileCheck %s
// RUN: sed 's/%%own, %%zero : f32/%%own, %%zero fastmath<nsz> : f32/' %s | laneflow check --target pvc --against %t.mlir
// A negative number times zero is -0, which only `nsz` lets a compiler forget.

// CHECK: is 0.0, but the source gives -0.0
gpu.module @kernels {
  gpu.func @clear(%x: memref<16xf32>) kernel {
    %zero = arith.constant 0.0 : f32
    %i = gpu.thread_id x
    %own = memref.load %x[%i] : memref<16xf32>
    %cleared = arith.mulf %own, %zero : f32
    memref.store %cleared, %x[%i] : memref<16xf32>
    gpu.return
  }
}
