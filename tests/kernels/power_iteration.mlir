// Squares a matrix and scales it by its largest element until that is large: a tile decides when a loop ends.
gpu.module @kernels {
  gpu.func @power_iteration(%x: memref<16x32xf16>, %out: memref<16x32xf16>, %steps: memref<1xi32>) kernel {
    %c0 = arith.constant 0 : i32
    %c0_2 = arith.constant 0.0 : f32
    %c2000 = arith.constant 2000.0 : f32
    %c1 = arith.constant 1 : i32
    %c0_3 = arith.constant 0 : index
    %x_desc = xegpu.create_nd_tdesc %x : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %tile = xegpu.load_nd %x_desc[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %final, %final_2, %final_3 = scf.while (%state = %tile, %state_2 = %c0) : (vector<16x16xf16>, i32) -> (i32, vector<16x16xf32>, vector<16x16xf16>) {
      %transpose = vector.transpose %state, [1, 0] : vector<16x16xf16> to vector<16x16xf16>
      %square = xegpu.dpas %state, %transpose : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
      %absf = math.absf %square : vector<16x16xf32>
      %peak = vector.multi_reduction <maximumf>, %absf, %c0_2 [0, 1] : vector<16x16xf32> to f32
      %cmpf = arith.cmpf olt, %peak, %c2000 : f32
      scf.condition(%cmpf) %state_2, %square, %state : i32, vector<16x16xf32>, vector<16x16xf16>
    } do {
    ^body(%current: i32, %current_2: vector<16x16xf32>, %current_3: vector<16x16xf16>):
      %truncf = arith.truncf %current_2 : vector<16x16xf32> to vector<16x16xf16>
      %addi = arith.addi %current, %c1 : i32
      scf.yield %truncf, %addi : vector<16x16xf16>, i32
    }
    %out_desc = xegpu.create_nd_tdesc %out : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    xegpu.store_nd %final_3, %out_desc[0, 0] : vector<16x16xf16>, !xegpu.tensor_desc<16x16xf16>
    memref.store %final, %steps[%c0_3] : memref<1xi32>
    gpu.return
  }
}
