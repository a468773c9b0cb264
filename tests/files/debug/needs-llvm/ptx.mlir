// RUN: laneflow compile %S/../two-files.mlir --target sm_80 -g -o %t && FileCheck %s < %t
// `ptxas` takes nothing but ASCII.
// RUN: LC_ALL=C not grep '[^[:print:][:space:]]' %t
// RUN: laneflow compile %S/../two-files.mlir --target sm_80 | not grep -E '\.(loc|file)\b'
// The input's own compile unit asks for all debug information, which would switch off the optimizer.
// RUN: laneflow compile %S/../attributes.mlir --target sm_80 | FileCheck %s --check-prefix=FULL

// CHECK: .target sm_80{{$}}
// CHECK: .loc [[A:[0-9]]] 12 9
// CHECK: .loc [[B:[0-9]]] 41 5
// CHECK-NOT: .loc [[A]]
// CHECK: mma.sync
// CHECK: .loc [[Q:[0-9]]] 7 3
// CHECK-NEXT: mul.
// CHECK: .loc [[A]] 15 5
// CHECK: st.global
// CHECK-DAG: .file [[A]] "app/a.py"
// CHECK-DAG: .file [[B]] "lib/b.py"
// CHECK-DAG: .file [[Q]] "lib/q\042x\\\303\251\346\240\270.py"

// FULL: .target sm_80{{$}}
// FULL: .loc 1 10 1
// FULL: .file 1 "/src/list.c"
