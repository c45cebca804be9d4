// Fully unrolled, every index is a constant, and `window` needs no scratch memory.
__global__ void pick(const float* __restrict__ in, const int* which, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float window[8], chosen = 0.0f;
#pragma unroll
  for (int k = 0; k < 8; ++k) window[k] = in[i + k];
#pragma unroll
  for (int k = 0; k < 8; ++k) chosen = k == which[i] ? window[k] : chosen;  // not window[which[i]]
  out[i] = chosen;
}
