// threadIdx.x runs along the contiguous dimension, so a wave reads one unbroken stretch of memory.
__global__ void add(const float* __restrict__ a, float* __restrict__ b, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) b[size_t(row) * cols + col] += a[size_t(row) * cols + col];
}
