// RUN: for kernel in bounds unwritten subgroups_race lanes_race scatter overlap barrier half_barrier shuffle division endless unknown; \
// RUN:   do not laneflow run %s --kernel $kernel --subgroups 2 --step-limit 1000 zeros 2>&1; done | FileCheck %s
gpu.module @kernels {
  gpu.func @bounds(%x: memref<20xi32>) kernel {
    %thread = gpu.thread_id x
    %yes = arith.constant true
    // CHECK: :[[@LINE+1]]:{{.*}} `xegpu.load` reads out of bounds: bytes 80..84 of `%x`, which has 80 [block (0, 0, 0), subgroup 1, lane 4]
    %value = xegpu.load %x[%thread], %yes : memref<20xi32>, index, i1 -> i32
    gpu.return
  }

  gpu.func @unwritten(%x: memref<32xi32>) workgroup(%scratch: memref<32xi32, 3>) kernel {
    %thread = gpu.thread_id x
    // CHECK: :[[@LINE+1]]:{{.*}} reads shared memory that nothing has written: byte 0 of `%scratch` [block (0, 0, 0), subgroup 0, lane 0]
    %value = memref.load %scratch[%thread] : memref<32xi32, 3>
    gpu.return
  }

  gpu.func @subgroups_race(%x: memref<32xi32>) workgroup(%scratch: memref<16xindex, 3>) kernel {
    %thread = gpu.thread_id x
    %lane = gpu.lane_id
    // CHECK: :[[@LINE+2]]:{{.*}} writes byte 0 of `%scratch` in a race [block (0, 0, 0), subgroup 1, lane 0]
    // CHECK: :[[@LINE+1]]:{{.*}} note: subgroup 0, lane 0 writes it here
    memref.store %thread, %scratch[%lane] : memref<16xindex, 3>
    gpu.return
  }

  gpu.func @lanes_race(%x: memref<32xindex>) kernel {
    %one = arith.constant 1 : index
    %thread = gpu.thread_id x
    %other = arith.xori %thread, %one : index
    memref.store %thread, %x[%thread] : memref<32xindex>
    // CHECK: :[[@LINE+2]]:{{.*}} reads byte 8 of `%x` in a race [block (0, 0, 0), subgroup 0, lane 0]
    // CHECK: :[[@LINE-2]]:{{.*}} note: subgroup 0, lane 1 writes it here
    %value = memref.load %x[%other] : memref<32xindex>
    gpu.return
  }

  gpu.func @scatter(%x: memref<32xi32>) kernel {
    %all = arith.constant dense<true> : vector<4xi1>
    %places = arith.constant dense<[5, 6, 7, 6]> : vector<4xindex>
    %values = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
    // CHECK: :[[@LINE+1]]:{{.*}} writes its elements 1 and 3 to the same place, in a race
    xegpu.store %values, %x[%places], %all : vector<4xi32>, memref<32xi32>, vector<4xindex>, vector<4xi1>
    gpu.return
  }

  gpu.func @overlap(%x: memref<2x2xi32>) kernel {
    %values = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
    %desc = xegpu.create_nd_tdesc %x, shape: [2, 2], strides: [1, 1] : memref<2x2xi32> -> !xegpu.tensor_desc<2x2xi32>
    // CHECK: :[[@LINE+1]]:{{.*}} writes its elements 1 and 2 to the same place, in a race
    xegpu.store_nd %values, %desc[0, 0] : vector<2x2xi32>, !xegpu.tensor_desc<2x2xi32>
    gpu.return
  }

  gpu.func @barrier(%x: memref<32xi32>) kernel {
    %one = arith.constant 1 : index
    %subgroup = gpu.subgroup_id : index
    %is_second = arith.cmpi eq, %subgroup, %one : index
    scf.if %is_second {
      // CHECK: :[[@LINE+1]]:{{.*}} `gpu.barrier` waits for subgroup 0, which does not reach it [block (0, 0, 0), subgroup 1]
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @half_barrier(%x: memref<32xi32>) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %lane = gpu.lane_id
    scf.for %i = %zero to %lane step %one {
      // CHECK: :[[@LINE+1]]:{{.*}} but lane 0 does not reach it [block (0, 0, 0), subgroup 0, lane 1]
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @shuffle(%x: memref<32xi32>) kernel {
    %five = arith.constant 5 : index
    %width = arith.constant 16 : i32
    %one = arith.constant 1 : i32
    %lane = gpu.lane_id
    %is_low = arith.cmpi ult, %lane, %five : index
    scf.if %is_low {
      // CHECK: :[[@LINE+1]]:{{.*}} `gpu.shuffle` needs its lanes to run it together, but lane 5 does not reach it
      %value, %valid = gpu.shuffle xor %one, %one, %width : i32
    }
    gpu.return
  }

  gpu.func @division(%x: memref<32xi32>) kernel {
    %place = arith.constant 19 : index
    %thread = gpu.thread_id x
    %distance = arith.subi %thread, %place : index
    // CHECK: :[[@LINE+1]]:{{.*}} `arith.remsi` divides by zero [block (0, 0, 0), subgroup 1, lane 3]
    %rest = arith.remsi %thread, %distance : index
    gpu.return
  }

  gpu.func @endless(%x: memref<32xi32>) kernel {
    %yes = arith.constant true
    // CHECK: :[[@LINE+1]]:{{.*}} `scf.while` takes its block past the limit of 1000 steps
    scf.while : () -> () {
      scf.condition(%yes)
    } do {
      scf.yield
    }
    gpu.return
  }

  gpu.func @unknown(%x: memref<32xi32>) kernel {
    // CHECK: :[[@LINE+1]]:{{.*}} `toy.act` cannot be simulated
    "toy.act"() : () -> ()
    gpu.return
  }
}
