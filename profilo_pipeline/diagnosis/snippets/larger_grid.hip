// Size the grid by the problem, not by a constant:
//   scale<<<dim3((cols + 255) / 256, rows), 256>>>(matrix, factors, cols);
// Both loops of the serial code become dimensions of the grid.
__global__ void scale(float* matrix, const float* factors, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  if (col < cols) matrix[size_t(row) * cols + col] *= factors[row];
}
