# Shell, in which $out is the tool's folder and $PROFILO_RANK the rank. tools.py says when each key runs.
pytorch-trace:
  profiler: pytorch
  rank: export PROFILO_PYTORCH_TRACE=$out
pytorch-stats:
  profiler: pytorch
  rank: export PROFILO_PYTORCH_STATS=$out
rocprofv3-stats:
  profiler: rocprofv3-stats
  rank: >-
    wrapper=(rocprofv3 --kernel-trace --memory-copy-trace --stats --output-format csv -d "$out/$PROFILO_RANK" --)
rocprofv3-counters:
  profiler: rocprofv3-counters
  # A pass a line: each holds what the hardware can count at once.
  before: >-
    printf 'pmc: %s\n' FETCH_SIZE WRITE_SIZE 'TCC_HIT_sum TCC_MISS_sum' 'VALUBusy VALUUtilization'
    'SQ_INSTS_LDS SQ_LDS_BANK_CONFLICT' >"$folder/counters.txt"
  replay: wrapper=(rocprofv3 -i "$folder/counters.txt" --output-format csv -d "$out" --)
rocprof-compute:
  profiler: rocprof-compute
  # Its option for the output folder differs between releases, and its default does not.
  replay: wrapper=(rocprof-compute profile --name profilo --no-roof --)
  after: mv "$work"/workloads/profilo/* "$out"
rocprof-sys:
  profiler: rocprof-sys
  rank: wrapper=(rocprof-sys-sample -PTDH -o "$out/$PROFILO_RANK" --)
omnistat:
  needs_slurm: true
  before: |-
    export OMNISTAT_VICTORIA_DATADIR=$out/data
    omnistat-usermode --start --interval 1
  after: |-
    omnistat-usermode --stopexporters
    omnistat-query --job "$SLURM_JOB_ID" --interval 1 --export "$out" >"$out/report.txt"
    omnistat-usermode --stopserver
rccl-info:
  rank: |-
    mkdir -p "$out/$PROFILO_RANK"
    export NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,COLL NCCL_DEBUG_FILE=$out/$PROFILO_RANK/rccl-coll.%h.%p.txt
amd-smi:
  node: amd-smi monitor -p -t -u -m -v -w 1 --csv >"$out/monitor.$NODE_RANK.csv" &
