gpu.module @kernels {
  gpu.func @lanes(%out: memref<64xindex>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %thread = gpu.thread_id x
    %group = arith.divui %thread, %c16 : index
    %odd = arith.cmpi ult, %thread, %n : index
    %picked = scf.if %odd -> index {
      memref.store %n, %out[%group] : memref<64xindex>
      scf.yield %c0 : index
    } else {
      scf.yield %c1 : index
    }
    %trips = scf.for %i = %c0 to %thread step %c1 iter_args(%count = %c0) -> index {
      %more = arith.addi %count, %c1 : index
      scf.yield %more : index
    }
    gpu.return
  }
  gpu.func @tiles(%x: memref<16xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    %tile = xegpu.load_nd %from[0] : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
    %sum = vector.reduction <add>, %tile : vector<16xf32> into f32
    gpu.return
  }
}

// RUN: laneflow analyze %s --analysis uniformity | FileCheck %s
// CHECK: uniformity of @lanes on pvc
// CHECK: // %out: uniform; %n: uniform
// CHECK: // %thread: divergent
// CHECK: // %group: uniform
// CHECK: // %picked: divergent{{$}}
// CHECK-NEXT: memref.store {{.*}} // lanes parted on line 9
// CHECK: // %trips: divergent
// CHECK: gpu.return{{$}}
// CHECK: // %sum: uniform

// Sixteen threads are half of an NVIDIA subgroup.
// RUN: laneflow analyze %s --analysis uniformity --target sm_80 --format json | tr -d ' \n' | FileCheck %s --check-prefix=JSON
// JSON: "target":"sm_80"
// JSON-SAME: {"name":"%group",{{[^}]*}}"fact":"divergent"}
// JSON-SAME: "divergent":[{"op":"memref.store","line":10,"column":7,"branch":{"op":"scf.if","line":9,

// RUN: laneflow explain %s --analysis uniformity --value %%picked | FileCheck %s --check-prefix=JOIN
// JOIN: %picked: divergent
// JOIN-NEXT: lanes bring different values after parting at `scf.if`, line 9
// JOIN-NEXT: %odd: divergent
// JOIN-NEXT: the difference is passed on by `arith.cmpi`, line 8
// JOIN-NEXT: %thread: divergent (the difference starts at `gpu.thread_id`, line 6)
