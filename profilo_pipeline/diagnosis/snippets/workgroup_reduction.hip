// Launch with 256 work-items a workgroup: one global atomic each, instead of one an element.
__global__ void sum(const float* __restrict__ in, float* total, size_t n) {
  __shared__ float partial[256];
  float mine = 0.0f;
  for (size_t i = blockIdx.x * size_t(256) + threadIdx.x; i < n; i += size_t(gridDim.x) * 256) mine += in[i];
  partial[threadIdx.x] = mine;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
