// The ops of the `approx` dialect for products and softmax. Points and boxes have rules of their
// own. Every other domain takes such a layer as a linear one, with the query's own weights.
// Back-substitution has closer planes for a product that has one pair for each neuron.

def Approx_PointOrBox : AnyTypeOf<[Approx_PointType, Approx_BoxType]>;

def Approx_ProductOp : Approx_TypedOp<"product", "$a `,` $b"> {
  let summary = "The image of two points or two boxes under a `net.product`";
  let description = [{
    Each product of two intervals lies between the products of their ends.

    ```mlir
    %y = approx.product %a, %b {left = #left, right = #right}
        : (!approx.box<1x2xf32>, !approx.box<1x2xf32>) -> !approx.box<1x1xf32>
    ```
  }];
  let arguments = (ins Approx_PointOrBox:$a, Approx_PointOrBox:$b, ElementsAttr:$left,
                       ElementsAttr:$right, OptionalAttr<Net_Slack>:$slack);
  let results = (outs Approx_PointOrBox:$result);
}

def Approx_LogSumExpOp : Approx_TypedOp<"log_sum_exp", "$scores"> {
  let summary = "The image of a point or a box under a `net.log_sum_exp`";
  let description = [{
    ```mlir
    %total = approx.log_sum_exp %scores {groups = #groups}
        : (!approx.box<1x3xf32>) -> !approx.box<1x1xf32>
    ```
  }];
  let arguments = (ins Approx_PointOrBox:$scores, ElementsAttr:$groups);
  let results = (outs Approx_PointOrBox:$result);
}

def Approx_LogSoftmaxOp
    : Approx_TypedOp<"log_softmax", "$scores", [Pure, AllTypesMatch<["scores", "result"]>]> {
  let summary = "The image of a point or a box under a `net.log_softmax`";
  let description = [{
    The box is exact: each bound is attained with the neuron at one end and its rivals at the other.

    ```mlir
    %y = approx.log_softmax %scores {groups = #groups}
        : (!approx.box<1x3xf32>) -> !approx.box<1x3xf32>
    ```
  }];
  let arguments = (ins Approx_PointOrBox:$scores, ElementsAttr:$groups);
  let results = (outs Approx_PointOrBox:$result);
}

def Approx_LineariseProductOp : Approx_TypedOp<"linearise_product", "$a `,` $b"> {
  let summary = "A linear layer that a `net.product` stays close to, over two boxes";
  let description = [{
    Throughout the boxes, the product less its partial derivatives' terms, with these weights, lies
    in `remainder`. The weights for each factor are the centres of the other.

    ```mlir
    %on_a, %on_b, %remainder = approx.linearise_product %a, %b {left = #left, right = #right}
        : (!approx.box<1x2xf32>, !approx.box<1x2xf32>)
        -> (!approx.weights<1x2xf32>, !approx.weights<1x2xf32>, !approx.box<1x1xf32>)
    ```
  }];
  let arguments = (ins Approx_BoxType:$a, Approx_BoxType:$b, ElementsAttr:$left,
                       ElementsAttr:$right, OptionalAttr<Net_Slack>:$slack);
  let results = (outs Approx_WeightsType:$on_a, Approx_WeightsType:$on_b,
                      Approx_BoxType:$remainder);
}

def Approx_LineariseLogSumExpOp : Approx_TypedOp<"linearise_log_sum_exp", "$scores"> {
  let summary = "A linear layer that a `net.log_sum_exp` stays close to, over a box";
  let description = [{
    As `approx.linearise_product`. The weights are the softmax at a point within the box.

    ```mlir
    %shares, %remainder = approx.linearise_log_sum_exp %scores {groups = #groups}
        : (!approx.box<1x3xf32>) -> (!approx.weights<1x3xf32>, !approx.box<1x1xf32>)
    ```
  }];
  let arguments = (ins Approx_BoxType:$scores, ElementsAttr:$groups);
  let results = (outs Approx_WeightsType:$shares, Approx_BoxType:$remainder);
}

def Approx_RelaxProductOp : Approx_TypedOp<"relax_product", "$a `,` $b"> {
  let summary = "Planes that enclose the products of two boxes, neuron by neuron";
  let description = [{
    Each side has two, and any blend of them is one too. `depth` is as for `approx.relax`.

    ```mlir
    %planes = approx.relax_product %a, %b {depth = 0}
        : (!approx.box<1x8xf32>, !approx.box<1x8xf32>) -> !approx.planes<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$a, Approx_BoxType:$b, I64Attr:$depth);
  let results = (outs Approx_PlanesType:$result);
}

def Approx_SubstituteProductOp : Approx_StepOp<"substitute_product", "$form `by` $planes"> {
  let summary = "Carry a form through a product: each coefficient's sign picks a plane";
  let description = [{
    ```mlir
    %on_a, %on_b = approx.substitute_product %form by %planes
        : (!approx.form<1x8xf32>, !approx.planes<1x8xf32>)
        -> (!approx.form<1x8xf32>, !approx.form<1x8xf32>)
    ```
  }];
  let arguments = (ins Approx_FormType:$form, Approx_PlanesType:$planes);
  let results = (outs Approx_FormType:$on_a, Approx_FormType:$on_b);
}
