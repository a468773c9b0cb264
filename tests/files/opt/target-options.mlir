// The options of the targets mean what they do to mlir-opt: quoted, in braces, repeated or empty.
// RUN: same() { diff <(laneflow opt %s "$@" | mlir-opt) <(mlir-opt %s "$@"); }; \
// RUN: same -xevm-attach-target -nvvm-attach-target && \
// RUN: same -xevm-attach-target='cmd-options="-a -b" l=x l=y,z O=1 module=^first$ triple=spirv64' && \
// RUN: same --nvvm-attach-target='ptxas-cmd-options={-v --x=1} features=+ptx80 fast=true ftz l={a,b} chip=sm_90' && \
// RUN: same -pass-pipeline='builtin.module(nvvm-attach-target{O=2 chip=sm_50 fast=false features= module= })'

gpu.module @first {}
gpu.module @second {}
