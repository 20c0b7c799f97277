// Finds the tensors of a file's networks among the inputs and outputs that were compiled.
#pragma once

#include "formats/vnnlib/Header.h"
#include "formats/vnnlib/Property.h"

namespace approx::runtime::vnnlib {

/// One for each declared tensor, in the file's order. If the model was not compiled for these
/// networks, the error gives the command that does so for the file at `path`.
std::vector<Variable> placeTensors(std::span<const DeclaredNetwork> networks,
                                   const Description &model, std::string_view path);

} // namespace approx::runtime::vnnlib
