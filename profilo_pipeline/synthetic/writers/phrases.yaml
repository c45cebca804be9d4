# Lists other than `labels` are dealt out to the splits by position (wording.py), so only ever add to their ends.
# `{a|b}` picks one; `<name>` is filled from the run.
labels:
  loader: [Data loading, DataLoader wait, Waiting for data, Input pipeline, next(batch)]
  copy: [H2D copies, Memcpy time, Host-to-device transfers, CPU to GPU copy, Upload to device]
  recompute: [Recompute, Activation recomputation, Checkpoint overhead, Repeated forward]
  launch: [Launch overhead, Gaps between kernels, Kernel launch time, Dispatch gaps]
  sync: [Host sync, aten::item, Blocking calls, hipStreamSynchronize]
  allocator: [hipMalloc and hipFree, Allocator time, cudaMalloc, Time in allocations]
  pointwise: [Elementwise kernels, Time in pointwise ops, Elementwise share, add/mul/gelu kernels]
  attention: [Attention, SDPA time, Time in attention, Softmax and bmm]
  all_reduce: [All-reduce, RCCL time, Communication, Gradient sync, Collectives]
  overlap: [Overlap with compute, Communication overlap]
  busy: [GPU busy, GPU utilization, gpu_util]
  kernel_time: [Mean kernel time, Avg kernel duration, Typical kernel]
  matrix: [MFMA utilization, Matrix core usage, Tensor core utilization]
  mfu: [MFU]
  fp32: [FP32 share, Time in FP32 GEMMs, float32 kernels]
  step: [Step time, Iteration time]
  first_step: [First step, First call, Cold run]
  later_step: [Later steps, Second call, Warm run]
  ranks: [Compute per rank, Time before the all-reduce by rank]
  batch: [Batch size, Batch]
  clock: [GPU clock, SCLK, Clock]
  heat: [Temperature, Junction temp]
  memory: [VRAM used, Memory usage]
  kv_cache: [KV cache usage, KV cache]
  waiting: [Waiting requests, Queue length]
  shape: [GEMM shape, Largest matmul]
  gemm_rate: [GEMM throughput, Matmul rate]
  bandwidth: [HBM bandwidth, Memory BW, Achieved bandwidth, DRAM throughput]
  memory_busy: [MemUnitBusy, Memory busy, Stalled on memory]
  compute_busy: [VALUBusy, Compute utilization, ALU utilization]
  refetch: [Bytes read over bytes needed, Fetched against ideal]
  l2: [L2 hit rate, L2 cache hits]
  occupancy: [Occupancy, Wavefront occupancy, Achieved occupancy]
  vgprs: [VGPRs, Registers per thread]
  spills: [VGPR spills, Spilled registers]
  scratch: [Scratch, Scratch size]
  lds: [LDS per workgroup, Shared memory per block]
  conflicts: [LDS bank conflicts, Bank conflict rate]
  workgroups: [Workgroups, Blocks]
  loads: [Load efficiency, Coalesced accesses, Global load efficiency]
  lanes: [VALUUtilization, Active threads, Lane utilization, Warp efficiency]
  atomics: [Time in atomics, Atomic stalls, Atomic operations]
  kernel_ms: [Duration, Time per launch]
sentences:
  - "<label> is <value>."
  - "<label> {sits at|stays at|is around} <value>."
  - "The profiler {says|reports|shows} <label> <value>."
  - "I {see|get|measure} <label> of <value>."
  - "<label> comes out at <value>."
  - "For <label> it prints <value>."
  - "<label> reads <value> here."
  - "{Also|And|Note}: <label> <value>."
  - "It shows <value> for <label>."
  - "<label> was <value> in the last run."
  - "Measured <label> = <value>."
  - "<label> is {roughly|about|only} <value>."
  - "According to the profile, <label> is <value>."
  - "We get <label> ~<value>."
  - "My <label> is <value>."
  - "<label> turns out to be <value>."
openings:
  - "Running <work> on {an|one|our} <gpu>."
  - "<gpu>, ROCm 6.<0-4>."
  - "I ported <work> from {an|our} <other_gpu> to the <gpu>."
  - "We are profiling <work> on a <gpu> node."
  - "Setup: <gpu>, Ubuntu 22.04, {the official container|built from source}."
  - "<work> is slower than I {expected|hoped}."
  - "New to {ROCm|GPU programming|profiling}, so bear with me."
  - "{Hi all|Hello}, I have a performance problem with <work>."
  - "This is on a <other_gpu>, CUDA 12.<1-8>."
  - "A colleague's <work> landed on my desk."
  - "Trying to speed up <work>."
  - "On the cluster's <gpu> partition."
  - "I have spent two days on <work> now."
  - "Benchmarking <work> before we buy more cards."
  - "Same code as last month, <gpu>."
  - "Performance question about <work>."
comparisons:
  - "The <other_gpu> {does|runs} it in <good_time>, the <gpu> needs <time>."
  - "It is <slowdown>x slower than on {an|our} <other_gpu>."
  - "<time> here against <good_time> on a <other_gpu>."
  - "On paper the <gpu> should beat the <other_gpu>, but it does not."
  - "Our old <other_gpu> is about as fast."
  - "I expected <good_time> going by the <other_gpu>, and get <time>."
  - "Compared with a <other_gpu> we lose a factor of <slowdown>."
  - "<gpu>: <time>, <other_gpu>: <good_time>."
  - "The <other_gpu> is <slowdown> times faster on the same input."
  - "Moving from the <other_gpu> made it slower, not faster."
  - "A <other_gpu> gets <good_time>."
  - "The published <other_gpu> result is <good_time>."
  - "We budgeted <good_time> from the <other_gpu> runs."
  - "Next to the <other_gpu> it is disappointing."
  - "It takes <time>, while the <other_gpu> takes <good_time>."
  - "Why would a <other_gpu> be <slowdown>x faster?"
asks:
  - "Why is this slow?"
  - "Is this normal?"
  - "Any ideas?"
  - "What should I change?"
  - "Where do I start?"
  - "Am I missing something?"
  - "What limits it?"
  - "How can I speed this up?"
  - "Is this expected?"
  - "What is going on?"
  - "Any advice appreciated."
  - "Can this be improved?"
  - "What am I doing wrong?"
  - "Is there a known cause?"
  - "What is the bottleneck?"
  - "Thanks in advance."
