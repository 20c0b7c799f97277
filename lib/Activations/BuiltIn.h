#pragma once

#include "approx/Activations/Activation.h"

namespace approx {

void addLeakyRelu(ActivationTable &table);
void addRelu(ActivationTable &table);

} // namespace approx
