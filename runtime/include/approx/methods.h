/* The norms and methods that both kinds of library take. */
#ifndef APPROX_METHODS_H
#define APPROX_METHODS_H

enum approx_norm { APPROX_NORM_INF = 0, APPROX_NORM_1 = 1, APPROX_NORM_2 = 2 };

enum approx_method {
  APPROX_METHOD_AUTO = 0,
  APPROX_METHOD_IBP = 1,
  APPROX_METHOD_ZONOTOPE = 2,
  APPROX_METHOD_FORWARD = 3,
  APPROX_METHOD_FAST_LIN = 4,
  APPROX_METHOD_CROWN = 5,
  APPROX_METHOD_ALPHA_CROWN = 6,
  /* These bound derivatives, for approx_jacobian, approx_lipschitz and approx_radius. */
  APPROX_METHOD_FAST_LIP = 7,
  APPROX_METHOD_RECURJAC = 8,
  APPROX_METHOD_RECURJAC_F0 = 9,
  APPROX_METHOD_RECURJAC_F1 = 10,
  APPROX_METHOD_LINEAR = 11,
  APPROX_METHOD_CROWN_IBP = 12, /* It bounds outputs, as the first six do. */
  /* For approx_bounds and approx_radius: searches for the true answer, over boxes only. Queries
   * finish out of order, and `progress` counts them before their turn to be delivered. */
  APPROX_METHOD_COMPLETE = 100
};

#endif
