// What NVIDIA's 48 KiB of static shared memory cannot hold lies in one array that the launch asks for.
// RUN: laneflow compile %s --target sm_80 --emit mlir -o %t --manifest - | FileCheck %s --check-prefix=MANIFEST
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --convert-lane-code-to-llvm | FileCheck %s
// RUN: not laneflow compile %s --target sm_86 --emit mlir 2>&1 | FileCheck %s --check-prefix=SMALL

// MANIFEST: "shared_memory_bytes": 132096
// MANIFEST: "dynamic_shared_memory_bytes": 131072
// CHECK-DAG: llvm.mlir.global internal {{.*}} !llvm.array<1024 x i8>
// CHECK-DAG: llvm.mlir.global external {{.*}}dynamic_bytes = 131072{{.*}} !llvm.array<0 x i8>
// CHECK-DAG: llvm.mlir.constant(65536 : i64)
// SMALL: error: this brings shared memory to 132096 bytes, but sm_86 allows 101376
gpu.module @m {
  gpu.func @k(%i: index, %x: f32) workgroup(%a: memref<16384xf32, 3>, %b: memref<256xf32, 3>, %c: memref<16384xf32, 3>) kernel {
    memref.store %x, %a[%i] : memref<16384xf32, 3>
    memref.store %x, %b[%i] : memref<256xf32, 3>
    memref.store %x, %c[%i] : memref<16384xf32, 3>
    gpu.return
  }
}
