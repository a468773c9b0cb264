// RUN: laneflow compile %s --target sm_80 --assume-aligned --emit mlir --manifest %t | FileCheck %s --check-prefix=CODE
// RUN: tr -d ' \n' < %t | FileCheck %s --check-prefix=NVIDIA
// RUN: laneflow compile %s --target pvc --assume-aligned --emit mlir --manifest %t | FileCheck %s --check-prefix=CODE
// RUN: tr -d ' \n' < %t | FileCheck %s --check-prefix=INTEL
// RUN: laneflow compile %s --target pvc --manifest %t -o %t.spv && not grep assumes %t

// The assumptions are about the kernel's parameters, also where a helper reaches them through a view.
// CODE-NOT: {{memref.alloca|loop_annotation}}
// NVIDIA: "assumes":[{"of":{"parameter":0,"role":"data"},"multiple_of":16},{"of":{"parameter":0,"role":"offset"},"multiple_of":4},
// NVIDIA-SAME: {"of":{"parameter":0,"role":"stride","dimension":0},"multiple_of":4}]
// INTEL: "assumes":[{"of":{"parameter":0,"role":"data"},"multiple_of":64},{"of":{"parameter":0,"role":"offset"},"multiple_of":16},
// INTEL-SAME: {"of":{"parameter":0,"role":"stride","dimension":0},"multiple_of":4,"at_least":16,"at_most":4194304},
// INTEL-SAME: {"of":{"op":"sub","of":[{"parameter":0,"role":"stride","dimension":0},32]},"at_least":0}]
!whole = memref<?x32xf32, strided<[?, 1], offset: ?>>
!rows = memref<16x32xf32, strided<[?, 1], offset: ?>>
gpu.module @m {
  func.func private @clear(%rows: !rows) {
    %zero = arith.constant dense<0.0> : vector<16x32xf32>
    %to = xegpu.create_nd_tdesc %rows : !rows -> !xegpu.tensor_desc<16x32xf32>
    xegpu.store_nd %zero, %to[0, 0] : vector<16x32xf32>, !xegpu.tensor_desc<16x32xf32>
    return
  }
  gpu.func @clear_all(%out: !whole) kernel {
    %c16 = arith.constant 16 : index
    %block = gpu.block_id x
    %row = arith.muli %block, %c16 : index
    %rows = memref.subview %out[%row, 0] [16, 32] [1, 1] : !whole to !rows
    func.call @clear(%rows) : (!rows) -> ()
    gpu.return
  }
}
