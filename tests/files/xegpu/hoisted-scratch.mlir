// The loop exchanges through the scratch buffer, so its ring of copies must lie beside that, wherever the view is made.
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-prepare --xegpu-wg-to-sg-distribute --loop-invariant-code-motion -o %t
// RUN: laneflow check %s --against %t --target sm_80 --trials 0

// Before it is prepared, subgroup code counts its block in 16 lanes. It is no lane code, whatever pass is run on it.
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-wg-to-sg-distribute --optimize-lane-code -o %t
// RUN: laneflow check %s --against %t --target sm_80 --trials 0

#l = #xegpu.layout<sg_layout = [2, 1], sg_data = [16, 16]>
gpu.module @m {
  gpu.func @k(%a: memref<32x96xf16>, %b: memref<96x16xf16>, %c: memref<32x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c96 = arith.constant 96 : index
    %z = arith.constant dense<0.0> : vector<32x16xf32>
    %zz = arith.constant dense<0.0> : vector<16xf32>
    %ad = xegpu.create_nd_tdesc %a : memref<32x96xf16> -> !xegpu.tensor_desc<32x16xf16>
    %bd = xegpu.create_nd_tdesc %b : memref<96x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %cd = xegpu.create_nd_tdesc %c : memref<32x16xf32> -> !xegpu.tensor_desc<32x16xf32, #l>
    %r = scf.for %i = %c0 to %c96 step %c16 iter_args(%s = %z) -> (vector<32x16xf32>) {
      %at = xegpu.load_nd %ad[%c0, %i] : !xegpu.tensor_desc<32x16xf16> -> vector<32x16xf16>
      %bt = xegpu.load_nd %bd[%i, %c0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %x = xegpu.dpas %at, %bt, %s : vector<32x16xf16>, vector<16x16xf16>, vector<32x16xf32> -> vector<32x16xf32>
      %rr = vector.multi_reduction <maximumf>, %x, %zz [0] : vector<32x16xf32> to vector<16xf32>
      %bb = vector.broadcast %rr : vector<16xf32> to vector<32x16xf32>
      %y = arith.addf %x, %bb : vector<32x16xf32>
      scf.yield %y : vector<32x16xf32>
    }
    xegpu.store_nd %r, %cd[0, 0] : vector<32x16xf32>, !xegpu.tensor_desc<32x16xf32, #l>
    gpu.return
  }
}
