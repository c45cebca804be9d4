# One entry a device as software sees it: an MI250 or MI250X is one of its two dies.
#
# peak_tflops: dense matrix peaks, never the sparsity figures. Sources: ROCm's gpu-arch-specs and AMD's
#   "matrix cores on CDNA" post. The MI350X figures and the MI300A bandwidth are unconfirmed.
# achievable_gbs: the BabelStream copy pass marks in AMD's system acceptance guide.
# achievable_tflops: AMD's "measuring max-achievable FLOPs" post; MI355X from stas00/ml-engineering.
# Where nothing was measured, gpus.py derives a ceiling from the peak.
- name: MI210
  arch: gfx90a
  compute_units: 104
  memory_gb: 64
  peak_gbs: 1600
  achievable_gbs: 1230
  peak_tflops: {fp64: 45.3, fp32: 45.3, fp16: 181, bf16: 181}
- name: MI250
  arch: gfx90a
  compute_units: 104
  memory_gb: 64
  peak_gbs: 1600
  achievable_gbs: 1200
  peak_tflops: {fp64: 45.3, fp32: 45.3, fp16: 181, bf16: 181}
- name: MI250X
  arch: gfx90a
  compute_units: 110
  memory_gb: 64
  peak_gbs: 1600
  achievable_gbs: 1200
  peak_tflops: {fp64: 47.9, fp32: 47.9, fp16: 191.5, bf16: 191.5}
- name: MI300A
  arch: gfx942
  compute_units: 228
  memory_gb: 128
  peak_gbs: 5300
  achievable_gbs: 2900
  peak_tflops: {fp64: 122.6, fp32: 122.6, fp16: 981, bf16: 981, fp8: 1961}
- name: MI300X
  arch: gfx942
  compute_units: 304
  memory_gb: 192
  peak_gbs: 5300
  achievable_gbs: 4180
  peak_tflops: {fp64: 163.4, fp32: 163.4, fp16: 1307, bf16: 1307, fp8: 2615}
  achievable_tflops: {fp16: 654, bf16: 708, fp8: 1273}
- name: MI325X
  arch: gfx942
  compute_units: 304
  memory_gb: 256
  peak_gbs: 6000
  peak_tflops: {fp64: 163.4, fp32: 163.4, fp16: 1307, bf16: 1307, fp8: 2615}
  achievable_tflops: {fp16: 794, bf16: 843, fp8: 1519}
- name: MI350X
  arch: gfx950
  compute_units: 256
  memory_gb: 288
  peak_gbs: 8000
  peak_tflops: {fp64: 72.1, fp32: 144.2, fp16: 2307, bf16: 2307, fp8: 4614}
- name: MI355X
  arch: gfx950
  compute_units: 256
  memory_gb: 288
  peak_gbs: 8000
  peak_tflops: {fp64: 78.6, fp32: 157.3, fp16: 2517, bf16: 2517, fp8: 5033}
  achievable_tflops: {bf16: 1565}
