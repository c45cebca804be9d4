// Each work-item produces TILE results along the strided direction, and loads each input once, not three times.
constexpr int TILE = 8;
__global__ void smooth(const float* __restrict__ in, float* __restrict__ out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = 1 + blockIdx.y * TILE;
  if (x >= width || y >= height - 1) return;
  float above = in[size_t(y - 1) * width + x], here = in[size_t(y) * width + x];
  for (int row = y; row < y + TILE && row < height - 1; ++row) {
    float below = in[size_t(row + 1) * width + x];
    out[size_t(row) * width + x] = above + here + below;
    above = here, here = below;
  }
}
