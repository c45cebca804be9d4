"""The prompt, the answer's schema and its grounding. Training, benchmark and serving all come through here."""
