#include <hip/hip_runtime_api.h>

// `pinned` comes from hipHostMalloc. Copy into one of two buffers while the kernels read the other.
hipError_t prefetch(void* buffer, const void* pinned, size_t bytes, hipStream_t copier, hipEvent_t copied) {
  hipError_t status = hipMemcpyAsync(buffer, pinned, bytes, hipMemcpyHostToDevice, copier);
  // Before the first kernel that reads `buffer`: hipStreamWaitEvent(compute, copied, 0).
  return status != hipSuccess ? status : hipEventRecord(copied, copier);
}
