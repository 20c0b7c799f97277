// A dump from any stage resumes, and what it then computes is what the dump says.

// DEFINE: %{stage} =
// DEFINE: %{dump} = approx-opt %s --emit=mlir --stage=%{stage} -o %t.mlir
// DEFINE: %{later} = --analyses=segment
// DEFINE: %{resume} = approx-opt %t.mlir %{later} --emit=verifier -o %t \
// DEFINE:   && %t eval --input 3 --json > %t.json \
// DEFINE:   && %t segment --from 0 --to 4 --above 3.2 --json >> %t.json \
// DEFINE:   && FileCheck %s < %t.json

// REDEFINE: %{stage} = net
// RUN: %{dump} && %{resume}
// REDEFINE: %{stage} = approx
// REDEFINE: %{later} =
// RUN: %{dump} --analyses=segment && %{resume}
// REDEFINE: %{stage} = kernel
// RUN: %{dump} --analyses=segment && %{resume}

// 2 x + 0.5 exceeds 3.2 from t = 0.3375 on.
// CHECK: "output":[6.5]
// CHECK: "lower":[0.66249{{[0-9]*}}],"upper":[0.66250{{[0-9]*}}]

// One scalar op is edited in each program, so that it subtracts the bias: 2 x - 0.5.
// RUN: sed -E '/kernel.lookup/,/arith.addf %%arg0/ s/arith.addf %%arg0/arith.subf %%arg0/' %t.mlir > %t.edited
// RUN: mv %t.edited %t.mlir
// RUN: %{resume} --check-prefix=EDITED

// EDITED: "output":[5.5]
// EDITED: "lower":[0.53749{{[0-9]*}}],"upper":[0.53750{{[0-9]*}}]

!one = tensor<1x1xf64>
#twice = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<2.0> : tensor<1x1x1xf32>>

func.func @network(%x: !one) -> !one {
  %y = net.linear %x [#twice] {bias = dense<0.5> : !one} : (!one) -> !one
  %z = net.activation <"relu"> %y : !one
  return %z : !one
}
