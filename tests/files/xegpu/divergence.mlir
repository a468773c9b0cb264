// RUN: laneflow opt %s --xegpu-subgroup-distribute --split-input-file --verify-diagnostics

gpu.module @half_of_the_lanes {
  gpu.func @kernel(%memory: memref<64x64xf32>) kernel {
    %c8 = arith.constant 8 : index
    // expected-note @below {{the difference starts here}}
    %thread = gpu.thread_id x
    %low = arith.cmpi ult, %thread, %c8 : index
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    %block = xegpu.create_nd_tdesc %memory : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
    // expected-note @below {{lanes go different ways at this `scf.if`, where `%low` differs}}
    scf.if %low {
      // expected-error @below {{needs all lanes of the subgroup, but is under divergent control}}
      xegpu.store_nd %ones, %block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    }
    gpu.return
  }
}

// -----

gpu.module @called_from_a_loop {
  func.func private @fill(%memory: memref<64x64xf32>) {
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    %block = xegpu.create_nd_tdesc %memory : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
    // expected-error @below {{needs all lanes of the subgroup, but is under divergent control}}
    xegpu.store_nd %ones, %block[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    return
  }
  gpu.func @kernel(%memory: memref<64x64xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    // expected-note @below {{the difference starts here}}
    %lane = gpu.lane_id
    // expected-note @below {{lanes go different ways at this `scf.for`, where `%lane` differs}}
    scf.for %i = %c0 to %lane step %c1 {
      func.call @fill(%memory) : (memref<64x64xf32>) -> ()
    }
    gpu.return
  }
}

// -----

gpu.module @a_block_for_each_lane {
  gpu.func @kernel(%memory: memref<64x64xf32>) kernel {
    // expected-note @below {{the difference starts here}}
    %thread = gpu.thread_id x
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    %block = xegpu.create_nd_tdesc %memory : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
    // expected-error @below {{its position differs from lane to lane}}
    xegpu.store_nd %ones, %block[%thread, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}

// -----

gpu.module @whole_subgroups_are_fine {
  gpu.func @kernel(%memory: memref<64x64xf32>) kernel {
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %thread = gpu.thread_id x
    %subgroup = arith.divui %thread, %c16 : index
    %row = arith.muli %subgroup, %c16 : index
    %low = arith.cmpi ult, %thread, %c32 : index
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    %block = xegpu.create_nd_tdesc %memory : memref<64x64xf32> -> !xegpu.tensor_desc<8x16xf32>
    scf.if %low {
      xegpu.store_nd %ones, %block[%row, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    }
    gpu.return
  }
}
