// One 16-byte load a lane instead of four 4-byte ones. n4 counts float4s; finish any tail separately.
__global__ void scale(const float4* __restrict__ in, float4* __restrict__ out, float a, size_t n4) {
  for (size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x; i < n4; i += size_t(gridDim.x) * blockDim.x) {
    float4 v = in[i];
    v.x *= a; v.y *= a; v.z *= a; v.w *= a;
    out[i] = v;
  }
}
