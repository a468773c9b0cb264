// A kernel's shared memory includes that of the functions it calls. 64 KiB fit on one chip and not on the other.
// RUN: laneflow compile %s --target pvc --emit mlir -o %t --manifest - | FileCheck %s --check-prefix=FITS
// RUN: not laneflow compile %s --target sm_80 --emit mlir 2>&1 | FileCheck %s

// FITS: "shared_memory_bytes": 65536
gpu.module @m {
  llvm.mlir.global internal @table() {addr_space = 3 : i32} : !llvm.array<4096 x struct<(i8, f32)>>
  llvm.mlir.global internal @unused() {addr_space = 3 : i32} : i64
  llvm.func @fill(%x: f32) {
    %table = llvm.mlir.addressof @table : !llvm.ptr<3>
    llvm.store %x, %table : f32, !llvm.ptr<3>
    llvm.return
  }
  // CHECK: shared-memory.mlir:[[#@LINE+1]]:3: error: `@k` needs 65536 bytes of static shared memory, and sm_80 gives a kernel 49152
  gpu.func @k(%i: index, %x: f32) workgroup(%s: memref<8192xf32, #gpu.address_space<workgroup>>) kernel {
    memref.store %x, %s[%i] : memref<8192xf32, #gpu.address_space<workgroup>>
    llvm.call @fill(%x) : (f32) -> ()
    gpu.return
  }
}
