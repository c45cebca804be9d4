load_from:
  - python_module: profilo_pipeline.definitions
