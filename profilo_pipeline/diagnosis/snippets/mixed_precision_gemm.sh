# With your own sizes. In the code, this is hipblasGemmEx or hipblasLtMatmul with the same types.
hipblaslt-bench -m 4096 -n 4096 -k 4096 --a_type bf16_r --b_type bf16_r --c_type f32_r --d_type f32_r --compute_type f32_r
