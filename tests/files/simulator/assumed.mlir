// With `--assume-aligned`, arguments that break what was assumed are refused, and a check leaves such trials out.
// RUN: laneflow run %s --target pvc --assume-aligned random zeros 32
// RUN: laneflow run %s --target pvc random %%x+1 33
// RUN: for chip in pvc sm_80; do for command in run check; do \
// RUN:   not laneflow $command %s --target $chip --assume-aligned random %%x+1 32 2>&1 | FileCheck %s --check-prefix=SKEW || exit 1; \
// RUN:   not laneflow $command %s --target $chip --assume-aligned random zeros 33 2>&1 | FileCheck %s --check-prefix=ODD || exit 1; \
// RUN: done; laneflow check %s --target $chip --assume-aligned 2>&1 | FileCheck %s || exit 1; done
// CHECK: passed: @copy
// CHECK: trials that agree too: {{[1-9].*}}; left out: {{[1-9]}}
// RUN: (laneflow run %s --assume-aligned random zeros 32; echo "status $?") 2>&1 | FileCheck %s --check-prefix=USAGE
// USAGE: `--assume-aligned` needs
// USAGE: status 2
gpu.module @kernels {
  // SKEW: :[[@LINE+2]]:{{.*}} error: `@copy` was compiled to assume that the address of `%y` is a multiple of {{[0-9]+}}, but it is 4 past
  // ODD: :[[@LINE+1]]:{{.*}} error: `@copy` was compiled to assume that {{.*}}`%pitch`{{.*}} is a multiple of
  gpu.func @copy(%x: memref<8x64xf32>, %y: memref<8x64xf32>, %pitch: index) kernel {
    %from = xegpu.create_nd_tdesc %x, shape: [8, 32], strides: [%pitch, 1] : memref<8x64xf32> -> !xegpu.tensor_desc<8x32xf32>
    %to = xegpu.create_nd_tdesc %y : memref<8x64xf32> -> !xegpu.tensor_desc<8x32xf32>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<8x32xf32> -> vector<8x32xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<8x32xf32>, !xegpu.tensor_desc<8x32xf32>
    gpu.return
  }
}
