// Without a bound the compiler plans for 1024 work-items a workgroup, which leaves each 128 registers.
__global__ void __launch_bounds__(256) step(float* state, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) state[i] = 0.5f * state[i] + 1.0f;  // your kernel's body
}
