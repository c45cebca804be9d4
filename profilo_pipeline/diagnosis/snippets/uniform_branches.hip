// `order` lists the items sorted by kind, so nearly every wave sees one kind and runs one path.
__global__ void update(const int* order, const int* kind, float* value, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int item = order[i];
  if (kind[item] == 0) value[item] = value[item] * value[item];
  else value[item] = 1.0f / value[item];
}
