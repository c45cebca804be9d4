# As before, but without --enforce-eager:
vllm serve "$MODEL"
