// Each `sed` makes code that is right for an ordinary launch, and wrong for one kind of trial.
// RUN: laneflow check %s --target sm_80 2>&1 | FileCheck %s
// CHECK: note: @copy: trials that agree too: {{[1-9][0-9]}}; left out: {{[0-9]}}
// CHECK: note: @promised: trials that agree too: 2; left out: 5

// RUN: sed '/SKEW/s/] :/] {alignment = 8 : i64} :/' %s > skew.mlir
// RUN: sed 's/minui %%width, %%two/addi %%zero, %%two/' %s > odd.mlir
// RUN: sed 's/minui %%height, %%one/addi %%zero, %%one/' %s > empty.mlir
// RUN: sed '/FIRST$/{h;d}; /SECOND$/G' %s > overlap.mlir
// RUN: sed 's|// GAP: ||' %s > gap.mlir
// RUN: for wrong in skew odd empty overlap gap; do \
// RUN:   laneflow check %s --target sm_80 --kernel copy --against $wrong.mlir --trials 0 >/dev/null || exit 1; \
// RUN:   not laneflow check %s --target sm_80 --kernel copy --against $wrong.mlir 2>&1 || exit 1; \
// RUN: done | FileCheck %s --check-prefix=WRONG
// WRONG: error: compiled for sm_80 with each buffer aligned only to its elements, {{.*}} multiple of 8, but is 4 past one
// WRONG: error: compiled for sm_80 with {{.*}}last dynamic sizes of {{0|1}},
// WRONG: error: compiled for sm_80 with outer dynamic sizes of 0
// WRONG: error: compiled for sm_80 with `%{{.}}` {{.*}} bytes into `%{{.}}`, `%{{.}}[0, {{.}}]` is
// WRONG: error: compiled for sm_80 with dynamic offsets of 3, byte {{.*}} from `%y`, which is none of its elements, is 0
!rows = memref<?x?xf32, strided<[?, 1], offset: ?>>
gpu.module @kernels {
  // One thread copies the first two elements of the first row, as far as there are any.
  gpu.func @copy(%x: memref<?x?xf32>, %y: !rows) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %nothing = arith.constant 0.0 : f32
    %thread = gpu.thread_id x
    %height = memref.dim %x, %zero : memref<?x?xf32>
    %width = memref.dim %x, %one : memref<?x?xf32>
    %rows = arith.minui %height, %one : index
    %columns = arith.minui %width, %two : index
    %has_row = arith.cmpi ult, %thread, %rows : index
    %has_pair = arith.cmpi eq, %columns, %two : index
    %copies = arith.andi %has_row, %has_pair : i1
    scf.if %copies {
      // GAP: %base = memref.reinterpret_cast %y to offset: [0], sizes: [1], strides: [1] : !rows to memref<1xf32>
      // GAP: memref.store %nothing, %base[%zero] : memref<1xf32>
      %first = memref.load %x[%zero, %zero] : memref<?x?xf32> // SKEW
      memref.store %first, %y[%zero, %zero] : !rows
      %second = memref.load %x[%zero, %one] : memref<?x?xf32>
      memref.store %second, %y[%zero, %one] : !rows // FIRST
      memref.store %nothing, %x[%zero, %zero] : memref<?x?xf32> // SECOND
    }
    gpu.return
  }

  // What it promises of `%x` leaves out all overlaps, and all skews of `%x` but that of 16 bytes.
  gpu.func @promised(%x: memref<32xf32> {llvm.noalias}, %y: memref<32xf32>) kernel {
    %thread = gpu.thread_id x
    %aligned = memref.assume_alignment %x, 16 : memref<32xf32>
    %own = memref.load %aligned[%thread] : memref<32xf32>
    memref.store %own, %y[%thread] : memref<32xf32>
    gpu.return
  }
}
