// RUN: laneflow opt --split-input-file --verify-diagnostics %s
// RUN: sed 's/{{redefinition/{{something else/' %s > %t
// RUN: not laneflow opt --split-input-file --verify-diagnostics %t 2>&1 >/dev/null \
// RUN:   | FileCheck %s
// RUN: grep -v expected- %s | laneflow opt --split-input-file --verify-diagnostics=only-expected

// CHECK: error: unexpected error: redefinition of symbol
// CHECK: error: expected error "something else of symbol" was not produced

// expected-note @+1 {{first defined here}}
func.func private @f()
func.func private @f() // expected-error {{redefinition of symbol}}

// -----

func.func private @g()
// expected-note @above {{first defined here}}
// expected-error @below {{redefinition}}
// expected-error-re @below {{of {{sym[a-z]+}} `@g`}}
func.func private @g()
