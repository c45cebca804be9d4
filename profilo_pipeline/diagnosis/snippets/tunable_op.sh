# Once, to time the candidates and write tunableop_results*.csv:
PYTORCH_TUNABLEOP_ENABLED=1 python app.py
# From then on:
PYTORCH_TUNABLEOP_ENABLED=1 PYTORCH_TUNABLEOP_TUNING=0 python app.py
