/* Runs the analyses of a compiled module. No function exits, prints or throws, and any number of
 * threads may use one verifier at once. Callbacks run on the thread that made the call. */
#ifndef APPROX_APPROX_H
#define APPROX_APPROX_H

#include "approx/bounds.h"
#include "approx/core.h"
#include "approx/jacobian.h"
#include "approx/probability.h"
#include "approx/radius.h"
#include "approx/segment.h"
#include "approx/verify.h"

#endif
