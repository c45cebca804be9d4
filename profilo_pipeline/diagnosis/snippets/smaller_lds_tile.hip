// 4 KiB of `x` at a time instead of all of it. `matrix` is column-major.
constexpr int TILE = 1024;
__global__ void multiply(const float* matrix, const float* x, float* y, int rows, int cols) {
  __shared__ float tile[TILE];
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0.0f;
  for (int first = 0; first < cols; first += TILE) {
    int count = cols - first < TILE ? cols - first : TILE;
    for (int k = threadIdx.x; k < count; k += blockDim.x) tile[k] = x[first + k];
    __syncthreads();
    for (int k = 0; k < count && row < rows; ++k) sum += matrix[size_t(first + k) * rows + row] * tile[k];
    __syncthreads();
  }
  if (row < rows) y[row] = sum;
}
