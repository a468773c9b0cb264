// RUN: laneflow opt %s --optimize-lane-code | mlir-opt | FileCheck %s

gpu.module @m [#nvvm.target<chip = "sm_80">] {
  // Two accesses share one address outside the loop, and keep their constants within it.
  // CHECK-LABEL: @addresses(
  // CHECK-DAG: %[[BACK:.*]] = arith.constant -3 : i64
  // CHECK-DAG: %[[ROWS:.*]] = arith.constant 64 : i64
  // CHECK: %[[SHARED:.*]] = llvm.getelementptr %arg0
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: llvm.getelementptr %[[SHARED]][%[[ROWS]]]
  // CHECK-NEXT: llvm.load
  // CHECK-NEXT: llvm.getelementptr %[[SHARED]][%[[BACK]]]
  // CHECK-NEXT: llvm.store
  func.func @addresses(%p: !llvm.ptr<1>, %row: index, %n: index) {
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    scf.for %i = %row to %n step %n {
      %below = arith.addi %row, %c2 : index
      %from = arith.muli %below, %c32 : index
      %start = arith.muli %row, %c32 : index
      %to = arith.subi %start, %c3 : index
      %from64 = arith.index_cast %from : index to i64
      %to64 = arith.index_cast %to : index to i64
      %source = llvm.getelementptr %p[%from64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
      %target = llvm.getelementptr %p[%to64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
      %x = llvm.load %source : !llvm.ptr<1> -> f32
      llvm.store %x, %target : f32, !llvm.ptr<1>
    }
    return
  }

  // A sum that wraps at 32 bits, or that must stay in bounds, keeps its constant.
  // CHECK-LABEL: @whole_addresses(
  // CHECK-DAG: arith.addi %arg1, %c1_i32
  // CHECK-DAG: arith.addi %arg2, %c1_i64
  func.func @whole_addresses(%p: !llvm.ptr<1>, %x: i32, %y: i64) -> (!llvm.ptr<1>, !llvm.ptr<1>) {
    %one = arith.constant 1 : i32
    %wide_one = arith.constant 1 : i64
    %sum = arith.addi %x, %one : i32
    %index = arith.extui %sum : i32 to i64
    %a = llvm.getelementptr %p[%index] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
    %next = arith.addi %y, %wide_one : i64
    %b = llvm.getelementptr inbounds %p[%next] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
    return %a, %b : !llvm.ptr<1>, !llvm.ptr<1>
  }

  // CHECK-LABEL: @widths(
  // CHECK: gpu.thread_id x upper_bound 1024
  // CHECK: arith.muli {{.*}} overflow<nsw, nuw> : i32
  // CHECK: arith.muli {{.*}} overflow<nuw> : i32
  // CHECK: arith.subi {{.*}} overflow<nsw> : i32
  // CHECK: arith.muli {{.*}} : index
  func.func @widths() -> (index, index, index, index) {
    %thread = gpu.thread_id x
    %small = arith.constant 2000000 : index
    %large = arith.constant 4000000 : index
    %huge = arith.constant 8000000 : index
    %a = arith.muli %thread, %small : index
    %b = arith.muli %thread, %large : index
    %c = arith.subi %thread, %small : index
    %d = arith.muli %thread, %huge : index
    return %a, %b, %c, %d : index, index, index, index
  }

  // The counter's last value is not below 2^31.
  // CHECK-LABEL: @wide_counter(
  // CHECK: scf.for %{{.*}} step %c1073741824 {
  func.func @wide_counter(%out: memref<index>) {
    %from = arith.constant 0 : index
    %to = arith.constant 2147483647 : index
    %by = arith.constant 1073741824 : index
    scf.for %i = %from to %to step %by {
      memref.store %i, %out[] : memref<index>
    }
    return
  }
}
