// One product on Blackwell's tensor cores, written in the nvvm dialect.
llvm.func @product(%d: i32, %a: i64, %b: i64, %shape: i32) attributes {nvvm.kernel} {
  %sums = llvm.inttoptr %d : i32 to !llvm.ptr<6>
  %keep = llvm.mlir.constant(true) : i1
  nvvm.tcgen05.mma %sums, %a, %b, %shape, %keep {kind = #nvvm.tcgen05_mma_kind<tf32>, ctaGroup = #nvvm.cta_group<cta_1>}
    : (!llvm.ptr<6>, i64, i64, i32, i1)
  llvm.return
}
