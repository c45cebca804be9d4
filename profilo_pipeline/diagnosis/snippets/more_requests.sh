# Finds what the server can take; then let your client keep as many requests in flight.
for clients in 8 32 128; do
  vllm bench serve --model "$MODEL" --dataset-name random --max-concurrency "$clients" --num-prompts $((clients * 4))
done
