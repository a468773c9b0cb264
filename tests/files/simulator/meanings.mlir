// What the source means where a compiler is apt to get it wrong. Each kernel leaves eight numbers at the end of `%x`.
// RUN: for kernel in tail private_tile private_tile_and_lanes elected partial_sum odd_power; do \
// RUN:   laneflow run %s --kernel $kernel zeros >/dev/null && tail -c 32 x.out.npy | od -A n -t d4 -w32; done | FileCheck %s
// RUN: laneflow run %s --kernel in_place zeros %%x+2 && tail -c 32 x.out.npy | od -A n -t d4 -w32 | FileCheck %s --check-prefix=SAME
!line = memref<8xi32>
!desc = !xegpu.tensor_desc<8xi32>
#halves = #xegpu.layout<sg_layout = [2], sg_data = [4]>
gpu.module @kernels {
  // A 1D block drops what it writes past the end, and reads zeros there.
  // CHECK: 1 2 3 0 0 1 2 3
  gpu.func @tail(%x: !line) kernel {
    %numbers = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : vector<8xi32>
    %desc = xegpu.create_nd_tdesc %x : !line -> !desc
    xegpu.store_nd %numbers, %desc[5] : vector<8xi32>, !desc
    %end = xegpu.load_nd %desc[5] : !desc -> vector<8xi32>
    xegpu.store_nd %end, %desc[0] : vector<8xi32>, !desc
    xegpu.store_nd %numbers, %desc[5] : vector<8xi32>, !desc
    gpu.return
  }

  // CHECK-NEXT: 3 4 5 6 7 8 0 0
  gpu.func @private_tile(%x: !line) kernel {
    %numbers = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : vector<8xi32>
    %scratch = memref.alloca() : !line
    %own = xegpu.create_nd_tdesc %scratch : !line -> !desc
    %desc = xegpu.create_nd_tdesc %x : !line -> !desc
    xegpu.store_nd %numbers, %own[0] : vector<8xi32>, !desc
    %moved = xegpu.load_nd %own[2] : !desc -> vector<8xi32>
    xegpu.store_nd %moved, %desc[0] : vector<8xi32>, !desc
    gpu.return
  }

  // Each lane writes one element of a buffer that is then read as a tile.
  // CHECK-NEXT: 8 9 10 11 12 13 14 15
  gpu.func @private_tile_and_lanes(%x: !line) kernel {
    %scratch = memref.alloca() : memref<16xi32>
    %lane = gpu.lane_id
    %number = arith.index_cast %lane : index to i32
    memref.store %number, %scratch[%lane] : memref<16xi32>
    %own = xegpu.create_nd_tdesc %scratch : memref<16xi32> -> !desc
    %desc = xegpu.create_nd_tdesc %x : !line -> !desc
    %upper = xegpu.load_nd %own[8] : !desc -> vector<8xi32>
    xegpu.store_nd %upper, %desc[0] : vector<8xi32>, !desc
    gpu.return
  }

  // The workgroup fills the line and adds to an element once, and then its second subgroup alone doubles that.
  // CHECK-NEXT: 7 20 7 7 7 7 7 7
  gpu.func @elected(%x: !line) kernel {
    %one = arith.constant 1 : index
    %sevens = arith.constant dense<7> : vector<8xi32>
    %desc = xegpu.create_nd_tdesc %x : !line -> !xegpu.tensor_desc<8xi32, #halves>
    xegpu.store_nd %sevens, %desc[0] : vector<8xi32>, !xegpu.tensor_desc<8xi32, #halves>
    %three = arith.constant 3 : i32
    %before = memref.atomic_rmw addi %three, %x[%one] : (i32, !line) -> i32
    %id = gpu.subgroup_id : index
    %is_second = arith.cmpi eq, %id, %one : index
    scf.if %is_second {
      %old = memref.load %x[%id] : !line
      %new = arith.addi %old, %old : i32
      memref.store %new, %x[%id] : !line
    }
    gpu.return
  }

  // Without `uniform`, a reduction is over the lanes that reach it.
  // CHECK-NEXT: 10 10 10 10 10 0 0 0
  gpu.func @partial_sum(%x: !line) kernel {
    %five = arith.constant 5 : index
    %lane = gpu.lane_id
    %is_inside = arith.cmpi ult, %lane, %five : index
    scf.if %is_inside {
      %own = arith.index_cast %lane : index to i32
      %sum = gpu.subgroup_reduce add %own : (i32) -> i32
      memref.store %sum, %x[%lane] : !line
    }
    gpu.return
  }

  // No float holds this exponent, which is odd.
  // CHECK-NEXT: -1 0 0 0 0 0 0 0
  gpu.func @odd_power(%x: !line) kernel {
    %zero = arith.constant 0 : index
    %base = arith.constant -1.0 : f32
    %exponent = arith.constant 1152921504606846977 : i64
    %power = math.fpowi %base, %exponent : f32, i64
    %sign = arith.fptosi %power : f32 to i32
    memref.store %sign, %x[%zero] : !line
    gpu.return
  }

  // SAME: 1 2 1 2 3 4 5 6
  gpu.func @in_place(%x: !line, %y: !line) kernel {
    %numbers = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : vector<8xi32>
    %from = xegpu.create_nd_tdesc %x : !line -> !desc
    %to = xegpu.create_nd_tdesc %y : !line -> !desc
    xegpu.store_nd %numbers, %from[0] : vector<8xi32>, !desc
    %all = xegpu.load_nd %from[0] : !desc -> vector<8xi32>
    xegpu.store_nd %all, %to[0] : vector<8xi32>, !desc
    gpu.return
  }
}
