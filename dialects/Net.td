include "NetBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Net_Value : ConfinedType<2DTensorOf<[F64]>, [HasStaticShapePred], "sites x channels of f64",
                             "::mlir::RankedTensorType">;

class Net_Op<string mnemonic, list<Trait> traits = []>
    : Op<Net_Dialect, mnemonic, !listconcat([Pure], traits)>;

def Net_LinearOp : Net_Op<"linear"> {
  let summary = "Sum one linear map of each input, and a bias";
  let description = [{
    `bias` is f64 and [sites][channels], or [1][channels] when all sites share it; without one
    it is zero. The real bias is within `bias_radius`, shaped likewise, of the stored one.

    ```mlir
    %sum = net.linear %x, %skip [#convolution, #identity] {bias = dense<0.5> : tensor<1x8xf64>}
        : (tensor<16x4xf64>, tensor<16x8xf64>) -> tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Variadic<Net_Value>:$inputs, Net_Terms:$terms,
                       OptionalAttr<ElementsAttr>:$bias, OptionalAttr<ElementsAttr>:$bias_radius);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$inputs $terms attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Net_ActivationOp : Net_Op<"activation", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Apply a scalar function to each neuron";
  let description = [{
    ```mlir
    %y = net.activation <"relu"> %x : tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, Net_ActivationAttr:$function);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$function $input attr-dict `:` type($input)";
}

def Net_ProductOp : Net_Op<"product"> {
  let summary = "Sum products of the neurons of two values";
  let description = [{
    Neuron `n` of the result is the sum over `k` of `a[left[n][k]] * b[right[n][k]]`, where neurons
    are counted in row-major order. A pair of -1 is left out. No other pair occurs twice, and no row
    of a table names a neuron twice. So this is `Mul` with its broadcasting, and a matrix product of
    two variables. With `slack`, each term may be off by that share of its size.

    ```mlir
    %dot = net.product %a, %b {left = dense<[[0, 1]]> : tensor<1x2xi32>,
                               right = dense<[[0, 1]]> : tensor<1x2xi32>}
        : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x1xf64>
    ```
  }];
  let arguments = (ins Net_Value:$a, Net_Value:$b, ElementsAttr:$left, ElementsAttr:$right,
                       OptionalAttr<Net_Slack>:$slack);
  let results = (outs Net_Value:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$a, "::mlir::Value":$b,
                                 "::mlir::ElementsAttr":$left, "::mlir::ElementsAttr":$right),
                            [{ build($_builder, $_state, type, a, b, left, right, nullptr); }]>];
  let assemblyFormat = "$a `,` $b attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Net_LogSumExpOp : Net_Op<"log_sum_exp"> {
  let summary = "The logarithm of the sum of exponentials, for each group of neurons";
  let description = [{
    Row `n` of `groups` lists the scores of the result's neuron `n`, and is filled up with -1. Each
    score is in exactly one group.

    ```mlir
    %total = net.log_sum_exp %scores {groups = dense<[[0, 1, 2]]> : tensor<1x3xi32>}
        : (tensor<1x3xf64>) -> tensor<1x1xf64>
    ```
  }];
  let arguments = (ins Net_Value:$scores, ElementsAttr:$groups);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$scores attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Net_LogSoftmaxOp : Net_Op<"log_softmax", [AllTypesMatch<["scores", "result"]>]> {
  let summary = "Each score less the `net.log_sum_exp` of its group";
  let description = [{
    `totals` is that op, on the same scores. A softmax is the activation `exp` of the result. The
    difference is linear, but as a `net.linear` its box would count each score twice.

    ```mlir
    %y = net.log_softmax %scores less %total : tensor<1x3xf64>, tensor<1x1xf64>
    ```
  }];
  let arguments = (ins Net_Value:$scores, Net_Value:$totals);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$scores `less` $totals attr-dict `:` type($scores) `,` type($totals)";
  let extraClassDeclaration = "::mlir::ElementsAttr getGroups();";
  let hasVerifier = 1;
}

def Net_DifferenceOp : Net_Op<"difference",
    [AllTypesMatch<["first", "second", "a", "b", "change", "result"]>]> {
  let summary = "An activation of one value less the same activation of another";
  let description = [{
    The result is `first - second`, which are one `net.activation` of `a` and of `b`. `change` must
    be `a - b`. Where that is small, so is the result, however wide the bounds of `a` and `b` are.
    `--net-pair` makes this op, for the programs that bound a region.

    ```mlir
    %gap = net.difference %first, %second of %a, %b by %change : tensor<1x8xf64>
    ```
  }];
  let arguments = (ins Net_Value:$first, Net_Value:$second, Net_Value:$a, Net_Value:$b,
                       Net_Value:$change);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$first `,` $second `of` $a `,` $b `by` $change attr-dict `:` type($result)";
  let extraClassDeclaration = "ActivationAttr getFunction();";
  let hasVerifier = 1;
}

def Net_GivenOp : Net_Op<"given"> {
  let summary = "Some of the partial derivatives of a product or a log-sum-exp";
  let description = [{
    `--net-differentiate` multiplies by them. Like the slopes of `net.scale`, they are bounded in
    the query's argument `derivatives`, from `place` on.

    ```mlir
    %b = net.given {place = 256} : tensor<16x8xf64>
    ```
  }];
  let arguments = (ins I64Attr:$place);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Net_ScaleOp : Net_Op<"scale", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Multiply each neuron by some slope of an activation";
  let description = [{
    `--net-differentiate` puts one for each activation. The slopes are not known while compiling:
    a query bounds them in its argument `derivatives`, from `place` on.
    `sparse` is a hint that many are zero.

    ```mlir
    %dx = net.scale %dy {place = 256, sparse} : tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, I64Attr:$place, UnitAttr:$sparse);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Net_ReorderOp : Net_Op<"reorder"> {
  let summary = "Arrange the same neurons as other sites and channels";
  let description = [{
    In row-major order, neuron `i` of the result is neuron `order[i]` of the input. `order` is
    a permutation. `--net-layout` leaves a reorder only on a network's argument and before its
    return, where it costs nothing.

    ```mlir
    %pixels = net.reorder %planes {order = dense<[0, 2, 1, 3]> : tensor<4xi32>}
        : tensor<1x4xf64> -> tensor<2x2xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, ElementsAttr:$order);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
}
