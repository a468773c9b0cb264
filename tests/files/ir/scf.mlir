// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

func.func @parallel(%a: index, %b: index, %f: f32, %t: tensor<4xf32>) {
  scf.parallel (%i, %j) = (%a, %a) to (%b, %b) step (%b, %b) {
  }
  // CHECK: init (%{{.*}}, %{{.*}}) -> (f32, index) {
  %0:2 = scf.parallel (%i) = (%a) to (%b) step (%b) init (%f, %a) -> (f32, index) {
    scf.reduce(%f, %i : f32, index) {
    ^bb0(%x: f32, %y: f32):
      scf.reduce.return %x : f32
    }, {
    ^bb0(%x: index, %y: index):
      scf.reduce.return %y : index
    }
  }
  // CHECK: scf.forall (%{{.*}}, %{{.*}}) in (4, %{{.*}}) {
  scf.forall (%i, %j) = (0, 0) to (4, %b) step (1, 1) {
  } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  %1 = scf.forall (%i) = (%a) to (8) step (2) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
    }
  }
  return
}

func.func @switch(%a: index) {
  // CHECK: case 2 {
  // CHECK-NEXT: scf.yield
  scf.index_switch %a
  case 2 {
    scf.yield
  }
  default {
  }
  return
}
