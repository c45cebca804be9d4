job:
  id: 4711
  user: ada
  timestamp: 1770000000
  cluster: lab
  partition: gpu
  num-nodes: 1
  num-gpus-per-node: 8
  nodes: [n1]
  runner:
  tools: [rocprofv3-stats,omnistat,omnihub-monitor]
  gpu-arch: gfx942
