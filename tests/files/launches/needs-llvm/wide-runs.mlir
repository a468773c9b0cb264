// RUN: laneflow compile %s --target sm_80 | FileCheck %s

// The general code beside a small tile's access does not make LLVM cut the fast one up.
// CHECK-DAG: ld.global.v{{4.b32|2.b64}}
// CHECK-DAG: st.global.v{{4.b32|2.b64}}
// CHECK-DAG: .pragma "nounroll"
gpu.module @m {
  gpu.func @square(%x: memref<?x?xf32>, %row: index) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<?x?xf32> -> !xegpu.tensor_desc<8x16xf32>
    %old = xegpu.load_nd %desc[%row, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
    %new = arith.mulf %old, %old : vector<8x16xf32>
    xegpu.store_nd %new, %desc[%row, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
