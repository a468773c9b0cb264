// RUN: laneflow opt %s --xevm-attach-target=chip=pvc --convert-lane-code-to-llvm | FileCheck %s
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --convert-lane-code-to-llvm | FileCheck %s

gpu.module @kernels {
  // Moving elements to static places emits nothing.
  // CHECK-LABEL: @moves(
  // CHECK-NEXT: llvm.br
  // CHECK-NEXT: ^bb1:
  // CHECK-NEXT: llvm.return %arg1 : f32
  func.func @moves(%a: f32, %b: f32, %c: f32) -> f32 {
    %row = vector.from_elements %a, %b, %c : vector<3xf32>
    %rows = vector.broadcast %row : vector<3xf32> to vector<2x3xf32>
    %columns = vector.transpose %rows, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
    %flat = vector.shape_cast %columns : vector<3x2xf32> to vector<6xf32>
    %halves = vector.bitcast %flat : vector<6xf32> to vector<12xi16>
    %middle = vector.extract_strided_slice %halves {offsets = [4], sizes = [4], strides = [1]} : vector<12xi16> to vector<4xi16>
    %words = vector.bitcast %middle : vector<4xi16> to vector<2xf32>
    %last = vector.extract %words[1] : f32 from vector<2xf32>
    return %last : f32
  }

  // An op on a splat is done once.
  // CHECK-LABEL: @splat(
  // CHECK: llvm.fmul
  // CHECK-NOT: llvm.fmul
  func.func @splat(%a: f32) -> vector<5xf32> {
    %all = vector.broadcast %a : f32 to vector<5xf32>
    %squares = arith.mulf %all, %all : vector<5xf32>
    return %squares : vector<5xf32>
  }

  // A kernel takes the whole descriptor, and reads only what the type leaves open.
  // CHECK-LABEL: @descriptor(
  // CHECK-SAME: %arg0: !llvm.ptr<1>, %arg1: !llvm.ptr<1>, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64, %arg6: i64, %arg7: i64)
  // CHECK: llvm.mul %arg7, %arg5
  // CHECK: llvm.getelementptr %arg1[
  gpu.func @descriptor(%out: memref<4x?xindex>, %row: index) kernel {
    memref.store %row, %out[%row, %row] : memref<4x?xindex>
    gpu.return
  }
}
