// RUN: laneflow opt %s --convert-xevm-to-llvm | FileCheck %s

gpu.module @kernels [#xevm.target<chip = "pvc">] {
  llvm.func @ids(%out: !llvm.ptr<1>) attributes {gpu.kernel} {
    // CHECK: %[[Y:.*]] = llvm.mlir.constant(1 : i32)
    // CHECK: %[[LANES:.*]] = llvm.mlir.constant(16 : i32)
    // CHECK: %[[WIDE:.*]] = llvm.call spir_funccc @_Z32__spirv_BuiltInLocalInvocationIdi(%[[Y]])
    // CHECK: llvm.trunc %[[WIDE]] : i64 to i32
    %0 = xevm.local_id.y : i32
    // CHECK: @_Z28__spirv_BuiltInNumWorkgroupsi(
    %1 = xevm.group_count.z : i64
    // CHECK: %[[LANE:.*]] = llvm.call spir_funccc @_Z40__spirv_BuiltInSubgroupLocalInvocationIdv()
    // CHECK: llvm.zext %[[LANE]] : i32 to i64
    %2 = xevm.lane_id : i64
    // CHECK: llvm.store %[[LANES]],
    %3 = xevm.subgroup_size : i32
    llvm.store %3, %out : i32, !llvm.ptr<1>
    llvm.return
  }
}
