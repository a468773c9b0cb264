// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

// CHECK: @identity_layout(memref<4x4xf32>)
func.func private @identity_layout(memref<4x4xf32, affine_map<(i, j) -> (i, j)>>)

func.func private @elements() attributes {
  complex = dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>,
  resource = dense_resource<blob> : tensor<2xi32>,
  set = affine_set<(i)[n] : (i >= 0, n - i - 1 >= 0)>,
  sparse = sparse<[[0, 1]], [5]> : tensor<2x2xi32>,
  strings = dense<["a", "b>"]> : tensor<2x!llvm.ptr>
}

func.func @small_floats() {
  // CHECK: dense<[0.000000e+00, 1.000000e+00, -0.000000e+00, 4.000000e+00, 6.000000e+00]>
  %0 = arith.constant dense<[0.25, 0.75, -0.0, 5.0, 100.0]> : vector<5xf4E2M1FN>
  %1 = arith.constant dense<[0.1, -7.4, 9.0]> : vector<3xf6E2M3FN>
  %2 = arith.constant dense<[0.1, -27.0, 1.125]> : vector<3xf6E3M2FN>
  // CHECK: dense<[0.000000e+00, 2.400000e+02, 2.400000e+02, 0x80, -3.125000e-01]>
  %3 = arith.constant dense<[-0.0, 240.0, 247.0, 248.0, -0.3]> : vector<5xf8E4M3FNUZ>
  %4 = arith.constant dense<[1.0e-5, -57344.0, 3.3]> : vector<3xf8E5M2FNUZ>
  %5 = arith.constant dense<[30.0, 0.001, -1.0]> : vector<3xf8E4M3B11FNUZ>
  %6 = arith.constant dense<[1.0, 1.5, 3.0, 0.25, 1000.0]> : vector<5xf8E8M0FNU>
  return
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x040000000100000002000000"
    }
  }
#-}
