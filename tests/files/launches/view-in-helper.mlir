// RUN: laneflow check %s --target pvc random
// RUN: laneflow check %s --target sm_80 random

// A helper doubles 64 floats that start 4 bytes into an arena.
gpu.module @kernels {
  func.func private @double(%floats: memref<64xf32>) {
    %desc = xegpu.create_nd_tdesc %floats : memref<64xf32> -> !xegpu.tensor_desc<64xf32>
    %old = xegpu.load_nd %desc[0] : !xegpu.tensor_desc<64xf32> -> vector<64xf32>
    %new = arith.addf %old, %old : vector<64xf32>
    xegpu.store_nd %new, %desc[0] : vector<64xf32>, !xegpu.tensor_desc<64xf32>
    return
  }
  gpu.func @after_header(%arena: memref<512xi8>) kernel {
    %c4 = arith.constant 4 : index
    %floats = memref.view %arena[%c4][] : memref<512xi8> to memref<64xf32>
    func.call @double(%floats) : (memref<64xf32>) -> ()
    gpu.return
  }
}
