memory_bandwidth:
  title: Memory traffic sets the pace
  cause: The kernel waits on memory, and its accesses are too many or too narrow to use the bandwidth there is.
  metrics: [memory_busy, bandwidth, compute_busy, l2_hit]
  fixes:
    widen:
      title: Make fewer, wider accesses
      snippet: wide_loads.hip
      caveat: Needs 16-byte aligned buffers. Where values are read many times, keep them in registers or LDS instead.
  next_step: Confirm with `rocprofv3 --output-format csv --pmc MemUnitBusy VALUBusy -- ./app`; the first should be high and the second low.

uncoalesced_access:
  title: Accesses move more bytes than they use
  cause: Neighbouring lanes touch addresses that are far apart, so most of each cache line is fetched and thrown away.
  metrics: [load_efficiency, l2_hit, bandwidth]
  fixes:
    coalesce:
      title: Let neighbouring lanes read neighbouring addresses
      snippet: coalesced_rows.hip
      caveat: If the data layout forces the stride, transpose through LDS or store a structure of arrays.
  next_step: Hold FETCH_SIZE (`rocprofv3 --output-format csv --pmc FETCH_SIZE -- ./app`, in KiB) against the bytes that the algorithm needs.

register_pressure:
  title: Registers limit the kernel
  cause: The kernel needs so many registers that few waves fit on a SIMD to hide latency, or that values spill to memory.
  metrics: [vgprs, spills, scratch, occupancy]
  fixes:
    bound:
      title: Declare the workgroup size and keep fewer values live
      snippet: launch_bounds.hip
      caveat: A budget that is too tight makes the compiler spill, which costs more than low occupancy does.
  next_step: Compile with `-Rpass-analysis=kernel-resource-usage` before and after, and check both occupancy and spills.

divergence:
  title: Lanes of a wave take different paths
  cause: A wave runs every path that any of its lanes takes, with the other lanes switched off.
  metrics: [active_lanes, divergent_branches]
  fixes:
    regroup:
      title: Give each wave items that take the same path
      snippet: uniform_branches.hip
      caveat: Sorting costs time, so it pays where the order can be reused. A workgroup size that is no multiple of 64 idles lanes too.
  next_step: After the change, `rocprofv3 --output-format csv --pmc VALUUtilization -- ./app` should read near 100.

atomic_contention:
  title: Atomics queue up
  cause: Atomic updates to the same address run one after another, however many lanes issue them.
  metrics: [atomics]
  fixes:
    reduce:
      title: Reduce within the workgroup, then issue one atomic
      snippet: workgroup_reduction.hip
      caveat: Changes the order of floating-point sums. It does not help if the atomics already go to different addresses.
  next_step: Time the kernel with a plain store in place of the atomic; the result is wrong, but the difference is the cost.

fp32_no_matrix_cores:
  title: Matrix work runs in FP32
  cause: GEMMs and convolutions run in FP32, at a small fraction of the rate that the matrix cores reach in BF16.
  metrics: [fp32_share, matrix_busy]
  fixes:
    autocast:
      title: Run the forward pass under BF16 autocast
      snippet: autocast.py
      caveat: BF16 keeps 8 bits of precision, so compare the loss or the outputs. GPUs without BF16 need FP16 and a GradScaler.
  next_step: Profile again; the GEMM operators' input types should read BFloat16.

gemm_misalignment:
  title: GEMM dimensions are misaligned
  cause: Rows that do not start on 16-byte boundaries force the library onto kernels with narrow loads and ragged tiles.
  metrics: [misaligned_gemm, gemm_efficiency, matrix_busy]
  fixes:
    pad:
      title: Round the dimensions up
      snippet: pad_linear.py
      caveat: Pad weights once, not in each step. Slice padded logits off before a softmax.
  next_step: Time one `torch.mm` of the padded shape beside the present one before you change the model.

checkpoint_recompute:
  title: Activation checkpointing repeats the forward pass
  cause: Checkpointed layers drop their activations and compute them again during backward.
  metrics: [recompute]
  fixes:
    selective:
      title: Checkpoint only as many layers as memory requires
      snippet: selective_checkpoint.py
      caveat: Each layer that is no longer checkpointed holds its activations, so this needs free memory.
  next_step: Hold `torch.cuda.max_memory_allocated()` against the GPU's memory to see how many layers can keep their activations.

dataloader_stall:
  title: The GPU waits for data
  cause: Batches are prepared more slowly than the GPU consumes them, or not ahead of time at all.
  metrics: [loader_wait, gpu_busy, cpu_busy]
  fixes:
    workers:
      title: Load batches ahead in more worker processes
      snippet: loader_workers.py
      caveat: Workers need free CPU cores and memory. If the cores are all busy, preprocess once and cache the result.
  next_step: Time some steps on one cached batch; that is the speed to expect from a loader that keeps up.

host_device_transfer:
  title: Copies between host and GPU hold up the work
  cause: The GPU computes nothing while data crosses the bus.
  metrics: [transfers, pcie_busy]
  fixes:
    overlap:
      title: Copy the next batch from pinned memory while this one computes
      snippet: overlap_copies.py
      caveat: Better still, leave on the GPU whatever is copied more than once. Pinned memory cannot be swapped out.
  next_step: Profile again; copies should lie beside kernels on another stream.

launch_overhead:
  title: The host cannot launch kernels fast enough
  cause: Kernels end sooner than the host can issue the next ones, so the GPU idles between them.
  metrics: [launch_gaps, mean_kernel_time, gpu_busy]
  fixes:
    graph:
      title: Capture the step as a graph and replay it
      snippet: graph_replay.py
      caveat: Needs fixed shapes and no synchronisation within the step. Outside PyTorch, use hipStreamBeginCapture and hipGraphLaunch.
  next_step: Time the step without the profiler too; tracing slows each launch, with_stack=True most of all, and widens these gaps.

collective_overhead:
  title: Communication is not hidden behind compute
  cause: The GPU spends time in collectives, moving data or waiting for other ranks, with no compute beside them.
  metrics: [collectives, communication_overlap]
  fixes:
    accumulate:
      title: All-reduce less often and in BF16
      snippet: fewer_all_reduces.py
      caveat: For data parallelism; accumulating enlarges the effective batch. With tensor parallelism, use fewer ranks a model.
  next_step: Trace every rank. A collective includes waiting for the slowest one, which no change to communication will mend.

healthy:
  title: Near the hardware's ceiling
  cause: The measured work runs near what this hardware can reach.
  metrics: [gemm_efficiency, bandwidth, matrix_busy, compute_busy, gemm_share, gpu_busy]
  fixes:
    none:
      title: Nothing cheap to win
      caveat: Only less work can be much faster, through lower precision, fusion or another algorithm.
  next_step: Keep this profile as the baseline for later changes.

insufficient_evidence:
  title: Cannot tell from this input
  cause: Nothing that was measured accounts for the time.
  metrics: [other_idle, gpu_busy, gemm_share, gemm_efficiency, bandwidth, occupancy, matrix_busy, compute_busy, mean_kernel_time]
  fixes:
    trace:
      title: Record a timeline
      snippet: record_trace.sh
    counters:
      title: Read the hardware counters of the slowest kernels
      snippet: record_counters.sh
      caveat: Reading counters serialises the kernels, so keep the run short.
  next_step: Give the new output to `profilo diagnose`.
