// What a kernel prints comes before the paths, block after block, and also before a fault.
// RUN: laneflow run %s --kernel numbers --grid 70 zeros | FileCheck %s --match-full-lines
// CHECK: 0: -3 4294967293 fffffffd   0.50 1.000000e+10 100%
// CHECK-NEXT: ( ( 1, 2 ), ( 3, 4 ) )
// CHECK-NEXT: 1: {{.*}}
// CHECK: 69: {{.*}}
// CHECK-NEXT: ( ( 1, 2 ), ( 3, 4 ) )
// CHECK-NEXT: x.out.npy

// RUN: not laneflow run %s --kernel faulty --subgroups 2 zeros 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 {{.*}} 31
// FAULT-NEXT: out of bounds
// RUN: not laneflow run %s --kernel unsuited 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: `gpu.printf` cannot be simulated: its format does not suit its arguments
gpu.module @kernels {
  gpu.func @numbers(%x: memref<70x16xi32>) kernel {
    %block = gpu.block_id x
    %int = arith.constant -3 : i32
    %half = arith.constant 0.5 : f16
    %large = arith.constant 1.0e10 : f64
    %matrix = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
    gpu.printf "%lld: %d %u %x %6.2f %e 100%%\n", %block, %int, %int, %int, %half, %large : index, i32, i32, i32, f16, f64
    vector.print %matrix : vector<2x2xi32>
    %desc = xegpu.create_nd_tdesc %x : memref<70x16xi32> -> !xegpu.tensor_desc<1x16xi32>
    %row = vector.broadcast %int : i32 to vector<1x16xi32>
    xegpu.store_nd %row, %desc[%block, 0] : vector<1x16xi32>, !xegpu.tensor_desc<1x16xi32>
    gpu.return
  }

  gpu.func @faulty(%x: memref<20xindex>) kernel {
    %thread = gpu.thread_id x
    gpu.printf "%d ", %thread : index
    memref.store %thread, %x[%thread] : memref<20xindex>
    gpu.return
  }

  gpu.func @unsuited() kernel {
    gpu.printf "%s"
    gpu.return
  }
}
