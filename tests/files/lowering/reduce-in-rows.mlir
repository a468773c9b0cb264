// RUN: laneflow opt %s --xevm-attach-target=chip=pvc --convert-lane-code-to-llvm | FileCheck %s
// Only where rows are whole subgroups do all lanes take a branch on y together. Elsewhere a ballot finds those that do.

gpu.module @kernels {
  // CHECK-LABEL: llvm.func {{.*}}@whole(
  // CHECK-NOT: Ballot
  // CHECK: llvm.return
  gpu.func @whole(%out: memref<i32>, %own: i32) kernel attributes {known_block_size = array<i32: 16, 2, 1>} {
    %row = gpu.thread_id y
    %is_odd = arith.index_cast %row : index to i1
    scf.if %is_odd {
      %sum = gpu.subgroup_reduce add %own : (i32) -> i32
      memref.store %sum, %out[] : memref<i32>
    }
    gpu.return
  }
  // CHECK-LABEL: llvm.func {{.*}}@short(
  // CHECK: llvm.call {{.*}}Ballot
  gpu.func @short(%out: memref<i32>, %own: i32) kernel attributes {known_block_size = array<i32: 8, 2, 1>} {
    %row = gpu.thread_id y
    %is_odd = arith.index_cast %row : index to i1
    scf.if %is_odd {
      %sum = gpu.subgroup_reduce add %own : (i32) -> i32
      memref.store %sum, %out[] : memref<i32>
    }
    gpu.return
  }
  // CHECK-LABEL: llvm.func {{.*}}@unstated(
  // CHECK: llvm.call {{.*}}Ballot
  gpu.func @unstated(%out: memref<i32>, %own: i32) kernel {
    %row = gpu.thread_id y
    %is_odd = arith.index_cast %row : index to i1
    scf.if %is_odd {
      %sum = gpu.subgroup_reduce add %own : (i32) -> i32
      memref.store %sum, %out[] : memref<i32>
    }
    gpu.return
  }
}
