// At most 256 work-items a workgroup, and at least 4 waves a SIMD: a budget of 128 registers.
__global__ void __launch_bounds__(256, 4) smooth(const float* __restrict__ in, float* __restrict__ out, int taps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0.0f;  // 0.0f, not 0.0: a double takes two registers
#pragma unroll 4     // a full unroll keeps every load live at once
  for (int tap = 0; tap < taps; ++tap) sum += in[i + tap];
  out[i] = sum / taps;
}
