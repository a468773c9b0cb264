// 64 KiB fit on one chip and not on the other.
// RUN: laneflow compile %s --target pvc --emit mlir -o %t --manifest - | FileCheck %s --check-prefix=FITS
// RUN: not laneflow compile %s --target sm_80 --emit mlir 2>&1 | FileCheck %s

// FITS: "shared_memory_bytes": 65536
gpu.module @m {
  // CHECK: shared-memory.mlir:[[#@LINE+1]]:3: error: `@k` needs 65536 bytes of shared memory, and sm_80 gives a kernel 49152
  gpu.func @k(%i: index, %x: f32) workgroup(%s: memref<16384xf32, #gpu.address_space<workgroup>>) kernel {
    memref.store %x, %s[%i] : memref<16384xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
