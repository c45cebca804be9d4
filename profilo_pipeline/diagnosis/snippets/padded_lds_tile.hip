// Rows of 33 words put a column's elements in different banks. For 32 x 32 workgroups, and n a multiple of 32.
__global__ void transpose(const float* __restrict__ in, float* __restrict__ out, size_t n) {
  __shared__ float tile[32][32 + 1];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 32 + threadIdx.y) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
