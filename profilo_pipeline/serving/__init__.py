"""Model servers, their client, deployment.json and the choice of engine."""
