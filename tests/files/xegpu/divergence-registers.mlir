// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s
// RUN: sed 's/constant 32 : i32/constant 16 : i32/' %s > %t
// RUN: not laneflow compile %t --target sm_80 --emit mlir 2>&1 | FileCheck %s --check-prefix=HALF

// A vendor's thread id may choose between warps, and not within one.
// CHECK: nvvm.read.ptx.sreg.tid.x
// HALF: error: `xegpu.store_nd` needs all lanes of the subgroup, but is under divergent control
// HALF: note: lanes go different ways at this `scf.if`, where `%chosen` differs
// HALF: note: the difference starts here
// HALF: nvvm.read.ptx.sreg.tid.x
gpu.module @m {
  gpu.func @kernel(%memory: memref<64x64xf32>) kernel {
    %size = arith.constant 32 : i32
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %block = nvvm.read.ptx.sreg.ctaid.x : i32
    %group = arith.divui %thread, %size : i32
    %chosen = arith.cmpi eq, %group, %block : i32
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    %tile = xegpu.create_nd_tdesc %memory : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
    scf.if %chosen {
      xegpu.store_nd %ones, %tile[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    }
    gpu.return
  }
}
