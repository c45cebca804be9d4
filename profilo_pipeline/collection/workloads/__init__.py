"""The bundled workloads. They run inside jobs, perhaps in an image with little besides torch."""
