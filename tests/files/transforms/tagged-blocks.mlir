// A block whose address is taken stays a block, even if nothing leads to it.
// RUN: laneflow opt %s --canonicalize --sccp --remove-dead-values --symbol-dce > %t
// RUN: FileCheck %s < %t
// RUN: mlir-translate --mlir-to-llvmir %t | llvm-as -o %t.bc

// CHECK-LABEL: @follows_the_entry(
// CHECK: llvm.br ^bb1
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: llvm.blocktag
llvm.func @follows_the_entry() -> !llvm.ptr {
  %here = llvm.blockaddress <function = @follows_the_entry, tag = <id = 7>> : !llvm.ptr
  llvm.br ^marked
^marked:
  llvm.blocktag <id = 7>
  llvm.return %here : !llvm.ptr
}

// CHECK-LABEL: @never_entered(
// CHECK: llvm.blocktag
// CHECK-NEXT: llvm.unreachable
llvm.func @never_entered(%p: !llvm.ptr) -> !llvm.ptr {
  %here = llvm.blockaddress <function = @never_entered, tag = <id = 1>> : !llvm.ptr
  %never = llvm.mlir.constant(false) : i1
  llvm.cond_br %never, ^marked, ^end
^marked:
  llvm.blocktag <id = 1>
  llvm.store %here, %p : !llvm.ptr, !llvm.ptr
  llvm.br ^end
^end:
  llvm.return %here : !llvm.ptr
}
