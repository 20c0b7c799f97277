include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Weights_Dialect : Dialect {
  let name = "weights";
  let cppNamespace = "::approx::weights";
  let summary = "Tables whose numbers are not spelled out";
  let description = [{
    Each of these attributes stands wherever a table of floats can. `scaled` and `transposed` let a
    network's weights be stored once: `Table` reads through them, and a verifier packs them when a
    program first needs them.

    The other three have no numbers until a verifier is linked. Code is generated from them, so it
    cannot depend on the weights, and it serves every network of the same structure.
  }];
  let useDefaultAttributePrinterParser = 1;
}

class Weights_Table<string name, string word, dag fields>
    : AttrDef<Weights_Dialect, name, [ElementsAttrInterface]> {
  let mnemonic = word;
  let parameters = !con((ins AttributeSelfTypeParameter<"", "::mlir::ShapedType">:$type), fields);
}

def Weights_ScaledAttr : Weights_Table<"Scaled", "scaled",
    (ins "::mlir::ElementsAttr":$source, OptionalParameter<"::mlir::ElementsAttr">:$rows,
         OptionalParameter<"::mlir::ElementsAttr">:$columns)> {
  let summary = "Matrices whose rows and columns each have a factor";
  let description = [{
    Entry [m][i][j] is `(source[m][i][j] * rows[m][i]) * columns[m][j]`, with each product rounded
    to f64. A missing factor is 1. This is how f32 weights stay f32 under a BatchNormalization.

    ```mlir
    #weights.scaled<source = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>,
                    columns = dense<[[0.1, 0.3]]> : tensor<1x2xf64>> : tensor<1x1x2xf64>
    ```
  }];
  let assemblyFormat = "`<` struct($source, $rows, $columns) `>`";
  let genVerifyDecl = 1;
}

def Weights_TransposedAttr : Weights_Table<"Transposed", "transposed",
                                           (ins "::mlir::ElementsAttr":$source)> {
  let summary = "The transpose of each of some matrices, which may be scaled";
  let description = [{
    ```mlir
    #weights.transposed<dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>> : tensor<1x2x1xf32>
    ```
  }];
  let assemblyFormat = "`<` $source `>`";
  let genVerifyDecl = 1;
}

def Weights_ParameterAttr : Weights_Table<"Parameter", "parameter",
                                          (ins "int64_t":$index, "bool":$fits_float32,
                                               DefaultValuedParameter<"bool", "false">:$whole)> {
  let summary = "A table that has been taken out of its network";
  let description = [{
    `fits_float32` and `whole` are all that is known of its numbers: see `fitsFloat32` and
    `isWhole`. For the source of scaled matrices, they are about the products.

    ```mlir
    #weights.parameter<3, fits_float32 = true> : tensor<1x50x50xf32>
    ```
  }];
  let assemblyFormat = "`<` $index `,` struct($fits_float32, $whole) `>`";
}

def Weights_DualNormsAttr : Weights_Table<"DualNorms", "dual_norms",
                                          (ins "::mlir::Attribute":$term, "bool":$euclidean)> {
  let summary = "What `net::dualNorms` will give for a term of parameters";
  let description = [{
    ```mlir
    #weights.dual_norms<#first_layer, euclidean = true> : tensor<1x50xf64>
    ```
  }];
  let assemblyFormat = "`<` $term `,` struct($euclidean) `>`";
}

def Weights_GainAttr : Weights_Table<"Gain", "gain", (ins "::mlir::Attribute":$term)> {
  let summary = "What `gainOf` will give for a term of parameters";
  let description = [{
    ```mlir
    #weights.gain<#first_layer> : tensor<1x1xf64>
    ```
  }];
  let assemblyFormat = "`<` $term `>`";
}
