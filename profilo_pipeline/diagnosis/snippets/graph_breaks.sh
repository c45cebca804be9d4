TORCH_LOGS=graph_breaks,recompiles python app.py
