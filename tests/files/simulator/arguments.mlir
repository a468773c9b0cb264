// A result reads back as an argument: -1.5 * 0.5 = -0.75 is 0xBF400000, and 1 + 2^-8 ties to an even bf16, 1.
// RUN: laneflow run %s zeros:2 -1.5 1.00390625 zeros -o first | FileCheck %s --check-prefix=PATHS
// RUN: laneflow run %s first/x.out.npy 0 0 first/half.out.npy --target sm_80
// RUN: tail -c 8 x.out.npy | od -A n -t x4 | FileCheck %s --check-prefix=X
// RUN: tail -c 4 first/half.out.npy | od -A n -t x4 | FileCheck %s --check-prefix=HALF
// PATHS: first/x.out.npy
// PATHS-NEXT: first/half.out.npy
// X: bf400000 00000000
// HALF: 3f800000

// RUN: not laneflow run %s zeros 1 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not laneflow run %s zeros:2x2 1 1 zeros 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: head -c 130 x.out.npy > cut.npy && not laneflow run %s cut.npy 1 1 zeros 2>&1 | FileCheck %s --check-prefix=CUT
// RUN: not laneflow run %s %s 1 1 zeros 2>&1 | FileCheck %s --check-prefix=OTHER
// COUNT: the kernel takes 4 arguments, but is given 2
// SHAPE: `%x` is a `memref<?xf32>`, but is given 2x2xf32
// CUT: cannot read `cut.npy` as a .npy file: its length does not match its shape
// OTHER: as a .npy file
gpu.module @kernels {
  gpu.func @average(%x: memref<?xf32>, %value: f32, %narrow: bf16, %half: memref<1xbf16>) kernel {
    %zero = arith.constant 0 : index
    %factor = arith.constant 0.5 : f32
    %lane = gpu.lane_id
    %is_first = arith.cmpi eq, %lane, %zero : index
    scf.if %is_first {
      %old = memref.load %x[%zero] : memref<?xf32>
      %scaled = arith.mulf %old, %factor : f32
      %new = arith.addf %scaled, %value : f32
      memref.store %new, %x[%zero] : memref<?xf32>
      memref.store %narrow, %half[%zero] : memref<1xbf16>
    }
    gpu.return
  }
}
