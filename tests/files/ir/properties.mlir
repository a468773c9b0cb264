// What other tools, and earlier releases of MLIR, write.
// RUN: mlir-opt %s > %t
// RUN: laneflow opt %s | mlir-opt | diff - %t
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - %t
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - %t

func.func @properties(%i: i32, %n: index, %block: !xegpu.tensor_desc<16xf32>) {
  // `mlir-opt` drops a name that is no property, so it must stay among the properties.
  "llvm.udiv"(%i, %i) <{exact}> : (i32, i32) -> i32
  xegpu.prefetch_nd %block <{mode = "vc"}> : !xegpu.tensor_desc<16xf32>
  "arith.constant"() <{value = 1 : i32, other = 2}> : () -> i32
  "llvm.add"(%i, %i) <{overflowFlags = #llvm.overflow<nsw>}> : (i32, i32) -> i32
  "llvm.add"(%i, %i) <{overflowFlags = 3 : i8}> : (i32, i32) -> i32
  "llvm.add"(%i, %i) {overflowFlags = #llvm.overflow<nuw>} : (i32, i32) -> i32
  "memref.alloc"() : () -> memref<4xf32>
  affine.min affine_map<(i)[n] -> (i, n)>(%n, %n)
  return
}

func.func @spellings(%p: !llvm<ptr<1>>, %m: !gpu.mma_matrix<16 x 8 x f16,"AOp">)
    -> (!llvm.ptr<1>, !gpu.mma_matrix<16x8xf16, "AOp">) attributes {wide = array<i128: 1>} {
  llvm.intr.experimental.noalias.scope.decl <id = distinct[0]<>, domain = <id = distinct[1]<>>>
  ub.poison : !xegpu.tensor_desc<16xf32, #xegpu.block_tdesc_attr<memory_space = #xegpu<memory_space slm>>>
  return %p, %m : !llvm.ptr<1>, !gpu.mma_matrix<16x8xf16, "AOp">
}

llvm.func @recursive(!llvm.struct<"list", (i32, struct<"list">)>)
