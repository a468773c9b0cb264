// Each kernel has its own level, whatever helpers it shares with others.
// RUN: laneflow check %s --target pvc
// RUN: laneflow check %s --target sm_80
// RUN: laneflow compile %s --target pvc -o %t.spv
// RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s

// A thread's vectors stay whole, and a subgroup's are dealt to its lanes.
// CHECK-LABEL: gpu.func @per_thread
// CHECK: call @[[WHOLE:[a-z_0-9]*]](%{{.*}} : (vector<32xi32>)
// CHECK: vector.reduction
// CHECK-LABEL: gpu.func @per_subgroup
// CHECK-NOT: call @[[WHOLE]](
// CHECK: call @{{.*}} : (vector<2xi32>)
// CHECK: gpu.func @two_subgroups{{.*}}known_block_size = array<i32: 32, 1, 1>
// CHECK: gpu.func @four_subgroups{{.*}}known_block_size = array<i32: 64, 1, 1>
!row = vector<32xi32>
!desc = !xegpu.tensor_desc<32xi32>
#file = #llvm.di_file<"twice.py" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = LineTablesOnly>
#twice = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "twice", file = #file, line = 1,
                             subprogramFlags = Definition, type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal>>
gpu.module @kernels {
  // Its name is the one that a copy of `@twice` would take, and its own copies cannot share its debug scope.
  func.func private @twice_1(%x: !row) -> !row {
    %y = arith.addi %x, %x : !row loc(fused<#twice>["twice.py":2:1])
    return %y : !row
  } loc(fused<#twice>["twice.py":1:1])
  func.func private @twice(%x: !row) -> !row {
    %y = func.call @twice_1(%x) : (!row) -> !row
    return %y : !row
  }
  gpu.func @per_thread(%x: memref<64xi32>, %y: memref<64xi32>) kernel {
    %i = gpu.thread_id x
    %own = memref.load %x[%i] : memref<64xi32>
    %copies = vector.broadcast %own : i32 to !row
    // No attribute but XeGPU's own gives a layout.
    %terms = func.call @twice(%copies) {layout_of_mine = #xegpu.layout<sg_layout = [2], sg_data = [16]>} : (!row) -> !row
    %sum = vector.reduction <add>, %terms : !row into i32
    memref.store %sum, %y[%i] : memref<64xi32>
    gpu.return
  }
  gpu.func @per_subgroup(%x: memref<32xi32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<32xi32> -> !desc
    %old = xegpu.load_nd %desc[0] : !desc -> !row
    %new = func.call @twice(%old) : (!row) -> !row
    xegpu.store_nd %new, %desc[0] : !row, !desc
    gpu.return
  }
  gpu.func @two_subgroups(%x: memref<32xi32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<32xi32> -> !desc
    %old = xegpu.load_nd %desc[0] <{layout = #xegpu.layout<sg_layout = [2], sg_data = [16]>}> : !desc -> !row
    %new = func.call @twice(%old) : (!row) -> !row
    xegpu.store_nd %new, %desc[0] : !row, !desc
    gpu.return
  }
  gpu.func @four_subgroups(%x: memref<32xi32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<32xi32> -> !desc
    %old = xegpu.load_nd %desc[0] <{layout = #xegpu.layout<sg_layout = [4], sg_data = [8]>}> : !desc -> !row
    %new = func.call @twice(%old) : (!row) -> !row
    xegpu.store_nd %new, %desc[0] : !row, !desc
    gpu.return
  }
}
