// RUN: laneflow analyze %s --analysis scopes | FileCheck %s
// RUN: laneflow explain %s --value %%carried --analysis scopes | FileCheck %s --check-prefix=WHY
// RUN: laneflow opt %s --ensure-debug-info-scope-on-llvm-func --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=OPT
// An op with no location is in the nearest scope that holds those of its operands.

// WHY: %carried
// WHY: %b
// WHY: has a location of its own
llvm.func @f(%x: i32, %again: i1) {
  %a = llvm.add %x, %x : i32 loc("a.py":2:1)
  %b = llvm.add %x, %x : i32 loc("b.py":3:1)
  %c = llvm.add %x, %x : i32 loc(callsite("c.py":4:1 at "b.py":5:2))
  %c2 = llvm.add %x, %x : i32 loc(callsite("c.py":6:1 at "b.py":5:2))
  %d = llvm.add %x, %x : i32 loc(callsite("c.py":4:1 at "b.py":7:2))
  // CHECK: %with_parameter: b.py{{$}}
  // OPT: llvm.mul {{.*}} loc("kept"(fused<#llvm.di_lexical_block_file<{{.*}}"b.py" in "">, discriminator = 0>>["b.py":0:0]))
  %with_parameter = llvm.mul %b, %x : i32 loc("kept")
  // CHECK: %one_call: c.py, inlined at b.py:5:2{{$}}
  // OPT-NEXT: llvm.mul {{.*}} loc(callsite(fused<{{.*}}>["c.py":0:0] at fused<{{.*}}>["b.py":5:2]))
  %one_call = llvm.mul %c, %c2 : i32 loc(unknown)
  // CHECK: %two_calls: b.py{{$}}
  %two_calls = llvm.mul %c, %d : i32 loc(unknown)
  // CHECK: %two_files: function{{$}}
  // OPT: llvm.sub {{.*}} loc("a.py":0:0)
  %two_files = llvm.sub %a, %b : i32 loc(unknown)
  llvm.br ^loop(%b : i32)
^loop(%carried: i32):
  // CHECK: %next: b.py{{$}}
  // OPT: llvm.xor {{.*}}["b.py":0:0])
  %next = llvm.xor %carried, %x : i32 loc(unknown)
  llvm.cond_br %again, ^loop(%next : i32), ^end
^end:
  llvm.return
} loc("a.py":1:1)
