// RUN: { echo 'func.func @f(%%v0: i64) {'; for i in $(seq 3000); do \
// RUN:   echo "%%v$i = arith.addi %%v$((i - 1)), %%v$((i / 2)) : i64"; done; echo 'return }'; } > %t
// RUN: laneflow explain %t --value %%v3000 > %t.out && test $(wc -l < %t.out) -lt 80 && FileCheck %s < %t.out
// CHECK: %v3000: any
// CHECK: ... and 2 more
