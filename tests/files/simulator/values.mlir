// Edge cases that no kernel's numpy reference reaches.
// RUN: laneflow run %s --kernel integers zeros && tail -c 32 x.out.npy | od -A n -t d4 -w32 | FileCheck %s --check-prefix=INTS
// RUN: laneflow run %s --kernel floats zeros && tail -c 32 x.out.npy | od -A n -t f4 -w32 | FileCheck %s --check-prefix=FLOATS
// RUN: laneflow run %s --kernel threads zeros && tail -c 32 x.out.npy | od -A n -t u1 -w32 | FileCheck %s --check-prefix=THREADS
// INTS: -3 -4 -1 2147483644 -4 49 -1 30
// FLOATS: 16 20 448 0.125 2050 2048 2052 -2050
// THREADS: 0 1 2 3 4 5 6 7 10 11 12 13 14 15 16 17 100 101 102 103 104 105 106 107 110 111 112 113 114 115 116 117
gpu.module @kernels {
  gpu.func @integers(%x: memref<8xi32>) kernel {
    %zero = arith.constant 0 : index
    %a = arith.constant -7 : i32
    %b = arith.constant 2 : i32
    %one = arith.constant 1 : i32
    %0 = arith.ceildivsi %a, %b : i32
    %1 = arith.floordivsi %a, %b : i32
    %2 = arith.remsi %a, %b : i32
    %3 = arith.divui %a, %b : i32
    %4 = arith.shrsi %a, %one : i32
    %5 = math.ipowi %a, %b : i32
    %low, %6 = arith.mulsi_extended %a, %b : i32
    %7 = math.ctlz %b : i32
    %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<8xi32>
    vector.store %all, %x[%zero] : memref<8xi32>, vector<8xi32>
    gpu.return
  }

  gpu.func @floats(%x: memref<8xf32>) kernel {
    %zero = arith.constant 0 : index
    %wide = arith.constant dense<[17.0, 19.0, 450.0, 0.13]> : vector<4xf32>
    %bytes = arith.truncf %wide : vector<4xf32> to vector<4xf8E4M3FN>
    %first = arith.extf %bytes : vector<4xf8E4M3FN> to vector<4xf32>
    %tie = arith.constant 2049.0 : f32
    %next_tie = arith.constant 2051.0 : f32
    %negative = arith.negf %tie : f32
    %0 = arith.truncf %tie to_nearest_away : f32 to f16
    %1 = arith.truncf %tie : f32 to f16
    %2 = arith.truncf %next_tie upward : f32 to f16
    %3 = arith.truncf %negative downward : f32 to f16
    %halves = vector.from_elements %0, %1, %2, %3 : vector<4xf16>
    %second = arith.extf %halves : vector<4xf16> to vector<4xf32>
    %all = vector.shuffle %first, %second [0, 1, 2, 3, 4, 5, 6, 7] : vector<4xf32>, vector<4xf32>
    vector.store %all, %x[%zero] : memref<8xf32>, vector<8xf32>
    gpu.return
  }

  gpu.func @threads(%x: memref<2x16xi8>) kernel attributes {known_block_size = array<i32: 8, 2, 2>} {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    %k = gpu.thread_id z
    %digits = affine.apply affine_map<(i, j, k) -> (i + j * 10 + k * 100)>(%i, %j, %k)
    %byte = arith.index_cast %digits : index to i8
    %subgroup = gpu.subgroup_id : index
    %lane = gpu.lane_id
    memref.store %byte, %x[%subgroup, %lane] : memref<2x16xi8>
    gpu.return
  }
}
