// A launch that breaks what its kernel states about memory is a fault. `%x+4` passes the memory of `%x` from element 4 on.
// RUN: laneflow run %s --kernel aligned zeros %%x+4
// RUN: laneflow run %s --kernel distinct zeros %%x+16
// RUN: laneflow run %s --kernel interleaved zeros
// RUN: laneflow run %s --kernel exclusive zeros %%x+16
// RUN: for kernel in aligned distinct exclusive stated; do not laneflow run %s --kernel $kernel zeros %%x+3 2>&1; done \
// RUN:   | FileCheck %s
// RUN: not laneflow run %s --kernel aligned %%z %%x 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: `%x` is a `memref<16xf32>`, but no parameter `%z` is given memory of its own
!line = memref<16xf32>
gpu.module @kernels {
  gpu.func @aligned(%x: !line, %y: !line) kernel {
    // CHECK: :[[@LINE+1]]:{{.*}} `memref.assume_alignment` needs an address that is a multiple of 16, but is 12 past one
    %z = memref.assume_alignment %y, 16 : !line
    gpu.return
  }

  gpu.func @distinct(%x: !line, %y: !line) kernel {
    // CHECK: :[[@LINE+1]]:{{.*}} is given memrefs that overlap: its operands 0 and 1
    %a, %b = memref.distinct_objects %x, %y : !line, !line
    gpu.return
  }

  gpu.func @interleaved(%x: !line) kernel {
    %even = memref.subview %x[0] [8] [2] : !line to memref<8xf32, strided<[2]>>
    %odd = memref.subview %x[1] [8] [2] : !line to memref<8xf32, strided<[2], offset: 1>>
    %a, %b = memref.distinct_objects %even, %odd : memref<8xf32, strided<[2]>>, memref<8xf32, strided<[2], offset: 1>>
    gpu.return
  }

  // CHECK: :[[@LINE+1]]:{{.*}} `%x` is `llvm.noalias`, but overlaps `%y`
  gpu.func @exclusive(%x: !line {llvm.noalias}, %y: !line) kernel {
    %lane = gpu.lane_id
    %one = arith.constant 1.0 : f32
    memref.store %one, %y[%lane] : !line
    gpu.return
  }

  gpu.func @stated(%x: !line, %y: !line) kernel {
    %all = arith.constant dense<true> : vector<2xi1>
    %places = arith.constant dense<[1, 2]> : vector<2xindex>
    // CHECK: :[[@LINE+1]]:{{.*}} `xegpu.load` needs an address that is a multiple of 8, but is 4 past one
    %pair = xegpu.load %y[%places], %all {alignment = 8 : i64} : !line, vector<2xindex>, vector<2xi1> -> vector<2xf32>
    gpu.return
  }
}
