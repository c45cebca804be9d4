#include <hip/hip_runtime_api.h>

// Blocks once in 32 iterations; the others only add to the queue.
bool converged(const float* residual_on_gpu, int iteration, float tolerance) {
  float residual;
  if (iteration % 32 != 31) return false;
  return hipMemcpy(&residual, residual_on_gpu, sizeof residual, hipMemcpyDeviceToHost) == hipSuccess && residual < tolerance;
}
