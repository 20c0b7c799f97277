#pragma once

#include "approx/Activations/Activation.h"

namespace approx {

void addAbs(ActivationTable &table);
void addClip(ActivationTable &table);
void addLeakyRelu(ActivationTable &table);
void addRelu(ActivationTable &table);

} // namespace approx
